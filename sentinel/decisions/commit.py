"""Log a decision, retain it if the rule says so, and open its review, in one transaction."""

from sentinel.decisions.context import DecisionContext, Rechecked
from sentinel.decisions.decision_memory import retainer_for
from sentinel.decisions.store import decision_of
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.recall.search.encoder import Encoder
from sentinel.retention.rule import HELD, Disposition, can_be_precedent
from sentinel.retention.sentence import retained_text
from sentinel.schemas import codec
from sentinel.schemas.decision import Answer, Decision
from sentinel.schemas.review import Review

_INSERT = """
    WITH logged AS (
        INSERT INTO decisions (
            namespace, id, answer, salt, kind, asked_at, asked_by, asked_via, incident_id,
            risk_level, governance_flags, verified_citations, rejected_citations, matter, scopes,
            review_status, awaiting_since, retention_reason, memory_id, grounds_end_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18,
                $19, $20)
    ), worded AS (
        INSERT INTO decision_wordings (namespace, decision_id, gist, wording, terms)
        SELECT $1, $2, $24, $25, $26 WHERE $14::text IS NOT NULL
    )
    INSERT INTO decision_memories (namespace, decision_id, memory_id, version, part, ground_version)
    SELECT $1, $2, id, version, part, CASE WHEN part = 'cited' THEN version END
    FROM unnest($21::text[], $22::integer[], $23::text[]) AS seen (id, version, part)
"""


async def commit_decision(
    change: Change,
    briefing: DecisionContext,
    rechecked: Rechecked,
    answer: Answer,
    outcome: Disposition,
    encoder: Encoder,
) -> Decision:
    review = Review(status=outcome.review_status)
    cited = {citation.memory_id for citation in answer.citations}
    grounds_end_at = min(
        (rechecked.ends[one] for one in cited & rechecked.ends.keys()), default=None
    )

    memory_id = None
    if outcome.is_retained:
        retainer = await retainer_for(change, answer, rechecked.scopes)
        if retainer.is_taken_by_a_review:
            outcome = HELD
        else:
            memory_id = retainer.memory_id
            # The question's own vector says what this is about, and costs no second embedding.
            text = retained_text(answer, review)
            encoded = encoder.encode_like(briefing.history.query, memory_id, text)
            await retainer.retain(review, grounds_end_at, encoder.name, encoded)

    text = codec.encode(answer).decode()
    sealed = seal(text)
    is_pending = review.status == "pending"
    counts_as_assessed = answer.kind == "decision" and can_be_precedent(answer)
    matter, wording = briefing.matter, briefing.matter.wording
    parts = ["cited" if memory.id in cited else "shown" for memory in briefing.shown]
    await change.run(
        _INSERT,
        *(answer.id, text, sealed.salt, answer.kind, answer.asked_at, answer.asked_by),
        *(answer.asked_via, answer.incident_id, answer.risk_level, answer.governance_flags),
        *(len(answer.citations), len(answer.rejected_citations)),
        matter.name if counts_as_assessed else None,
        *(rechecked.scopes, review.status, change.now if is_pending else None),
        *(outcome.reason, memory_id, grounds_end_at),
        [memory.id for memory in briefing.seen],
        [memory.version for memory in briefing.seen],
        parts + ["missed"] * len(briefing.history.missed),
        *(wording.gist, wording.exact, codec.encode(wording.terms).decode()),
    )
    change.record(
        "decision.logged",
        answer.id,
        sealed.digest,
        risk_level=answer.risk_level,
        scopes=rechecked.scopes,
        retention=outcome.reason,
        **({"joined": matter.joined} if counts_as_assessed and matter.joined else {}),
    )
    if is_pending:
        change.record("decision.flagged", answer.id, risk_level=answer.risk_level)
    return decision_of(answer, rechecked.scopes, outcome, memory_id, review)
