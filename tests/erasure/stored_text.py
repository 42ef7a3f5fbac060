"""What erasure does with each stored text column, and with the JSON that some of them hold.

`ERASED` can hold people's words, or what is derived from them, and erasure reaches it. `KEPT` holds
only ids, scopes, names of keys and people, fixed words, salts and digests. A decision's own records
are classified in sentinel/erasure/fields.py, which erasure works from.
"""

from sentinel.audits.shapes import CheckStanding, RunRecord, TrendPoint
from sentinel.erasure.report import ErasedDecision, ErasedMemory, Erasure
from sentinel.imports.report import ImportNote, ImportResult, Readership, Replaced
from sentinel.imports.source import Skipped
from sentinel.schemas.attempt import Attempt, Message
from sentinel.schemas.decision import Answer
from sentinel.schemas.namespace import NamespaceSettings
from sentinel.schemas.review import GivenFeedback, Review

JSON_COLUMNS = {
    "audit_runs.run": RunRecord,
    "audit_runs.standing": CheckStanding,
    "audit_runs.trend_point": TrendPoint,
    "decisions.answer": Answer,
    "erasures.report": Erasure,
    "feedback.feedback": GivenFeedback,
    "model_attempts.attempt": Attempt,
    "namespaces.settings": NamespaceSettings,
    "reviews.review": Review,
    "uploads.result": ImportResult,
}

ERASED = {
    "audit_findings": "claim severity evidence",
    "decision_terms": "term",
    "decisions": "incident_id governance_flags matter queue_matter question_key",
    "idempotency_keys": "request_hash",
    "imported_records": "status claims file_digest",
    "memories": "text title tags context source incident_id retraction_reason query_hash"
    " content_hash retention_key",
    "memory_encodings": "encoded",
    "queue_entries": "matter",
    "rankings": "label",
    "tallies": "label",
    "uploads": "name content options error document_names",
    Attempt: "reply detail",
    Message: "content",
    ImportNote: "where note",
    # It is never stored, and is read from the memories each time.
    ImportResult: "titles",
    Skipped: "where reason",
}

KEPT = {
    "audit_findings": "run_id finding_id check_id memory_id risk_level first_seen_audit supersedes"
    " digest salt",
    "audit_runs": "id series target scopes salt",
    "credentials": "id kind secret_hash name roles scopes parent_id",
    "decision_memories": "decision_id memory_id part",
    "decision_terms": "field decision_id",
    "decisions": "id salt kind asked_by asked_via risk_level scopes review_status reopened_because"
    " retention_reason memory_id assignee audience asker_scopes follows copied_from joined_id"
    " withheld standing_outcome standing_risk last_verdict ruling_id disclosure overruled",
    "erasures": "id record_id",
    "events": "kind subject actor detail digest hash",
    "feedback": "decision_id salt",
    "hindsight_banks": "bank",
    "hindsight_documents": "memory_id",
    "idempotency_keys": "key_hash holder receipt",
    # These digests stay so that no import brings an erased record back.
    "imported_records": "memory_id importer scopes source_scopes file folders register name"
    " text_digest body_digest",
    "memories": "id category risk_level written_scopes supersedes decision_id review_status salt"
    " scopes expiry_notice superseded_by audience",
    "memory_encodings": "encoder",
    "model_attempts": "decision_id scopes memory_ids salt",
    "namespaces": "name head_hash",
    "pgqueuer": "status entrypoint dedupe_key payload headers",
    "queue_entries": "variant scope_key review_status assignee first_id",
    "rankings": "measure scope_key scopes",
    "reviews": "decision_id salt",
    "signed_in_reviewers": "name roles scopes",
    "tallies": "measure scope_key scopes",
    "uploads": "id uploaded_by writer_scopes writer_roles status",
    "webhook_deliveries": "id webhook_id status last_error",
    "webhooks": "id url events format secret",
    "wording_terms": "decision_id",
    Attempt: "model prompt_version",
    CheckStanding: "check_id audit_id",
    ErasedDecision: "id",
    ErasedMemory: "id",
    Erasure: "id record_id erased_by warnings masked_decisions other_decisions restated_memories"
    " audit_runs reopened discarded_uploads similar_memories mentioned_in unfinished_imports",
    ImportResult: "added changed withdrawn restored restricted scheduled starts gone reopened",
    Readership: "scopes",
    Replaced: "old new",
    RunRecord: "id target recorded_by model scopes tags previous_audit checks_run checks_skipped"
    " check_prefixes",
    TrendPoint: "audit_id",
}
