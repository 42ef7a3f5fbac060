"""A decision's row against its sealed answer, and against the events that have moved it since."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sentinel.decisions.validity import END_OF_GROUNDS
from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import (
    Entry,
    Fields,
    RecordKind,
    Subject,
    altered,
    check_seal,
    differences,
    digest_sql,
)
from sentinel.retention.identity import matter_hash
from sentinel.retention.rule import Disposition, can_be_precedent
from sentinel.schemas import codec
from sentinel.schemas.decision import Answer
from sentinel.schemas.fields import AWAITING_REVIEW
from sentinel.schemas.review import Review

_MADE = "FROM memories WHERE namespace = $1 AND decision_id = decisions.id"
# Without COLLATE, the look-up of an event by a decision's id couldn't use the index of subjects.
_ROWS = f"""
    SELECT id AS subject, *, {digest_sql("answer")} AS digest, {END_OF_GROUNDS} AS true_end,
        (SELECT review FROM reviews WHERE namespace = $1 AND decision_id = decisions.id
                                      AND revision = review_revision) AS review,
        (SELECT matter FROM decisions AS earlier WHERE namespace = $1 AND id = (
            SELECT substring(detail FROM '"joined":"([^"]+)"') FROM events
            WHERE namespace = $1 AND subject = decisions.id COLLATE "default"
              AND kind = 'decision.logged' LIMIT 1)
        ) AS joined_matter,
        ARRAY(SELECT (memory_id, version, part, ground_version, (
                  SELECT scopes <@ decisions.scopes FROM memories
                  WHERE namespace = $1 AND id = seen.memory_id AND version = seen.version))
              FROM decision_memories AS seen
              WHERE namespace = $1 AND decision_id = decisions.id) AS seen,
        ARRAY(SELECT DISTINCT id {_MADE}) AS made_ids,
        EXISTS(SELECT {_MADE} AND NOT scopes @> decisions.scopes) AS made_is_wider,
        ARRAY(SELECT grounds_end_at {_MADE}
              AND coalesce(replaced_at, retracted_at, erased_at) IS NULL) AS made_ends
    FROM decisions WHERE namespace = $1
"""
_REPEATED_COLUMNS = (
    *("id", "kind", "asked_at", "asked_by", "asked_via"),
    *("incident_id", "risk_level", "governance_flags"),
)


def _check(decision: Subject) -> Iterator[Problem]:
    record = f"decision {decision.id}"
    seals = [
        event
        for event in decision.events
        if event.kind == "decision.logged" or event.detail.get("record") == "answer"
    ]
    row = decision.rows[0] if decision.rows else None
    broken = list(check_seal(record, seals[-1] if seals else None, row))
    yield from broken
    if broken or row is None:
        return
    logged, answer = seals[0], codec.decode(row["answer"], Answer)
    standing = _standing(decision.events, answer)
    correction = codec.decode(row["review"], Review).correction if row["review"] else None
    yield from differences(
        record,
        logged.number,
        {**row, "memory_id": [row["memory_id"]] if row["memory_id"] else []},
        **{name: getattr(answer, name) for name in _REPEATED_COLUMNS},
        **standing,
        verified_citations=len(answer.citations),
        rejected_citations=len(answer.rejected_citations),
        matter=_true_matter(row, answer, logged),
        memory_id=row["made_ids"],
        corrected_risk=correction.risk_level if correction else None,
    )
    for detail in _other_faults(row, answer, logged, decision.latest):
        yield altered(record, logged.number, detail)


def _true_matter(row: Fields, answer: Answer, logged: Entry) -> str | None:
    is_forgotten = row["erased_at"] and row["matter"] is None
    if is_forgotten or answer.kind != "decision" or not can_be_precedent(answer):
        return None
    own = matter_hash(answer.question, answer.facts)
    # A paraphrase has the matter of the decision that it joined, unless that has been erased.
    return (row["joined_matter"] or row["matter"] or own) if logged.detail.get("joined") else own


def _standing(events: list[Entry], answer: Answer) -> dict[str, Any]:
    """The columns that events move, as the events leave them."""
    state: dict[str, Any] = {"review_status": "not_required", "review_revision": 0}
    state |= dict.fromkeys(("reopened_because", "valid_until", "erased_at", "awaiting_since"))
    for event in events:
        detail = event.detail
        if event.kind == "decision.logged":
            state["retention_reason"] = detail["retention"]
        elif event.kind == "decision.flagged":
            state |= {"review_status": "pending", "awaiting_since": event.at}
        elif event.kind == "decision.reopened":
            state |= {"review_status": "reopened", "reopened_because": detail["because"]}
            state.pop("awaiting_since", None)
        elif event.kind == "decision.erased":
            state["erased_at"] = state["erased_at"] or event.at
        elif event.kind == "decision.reviewed":
            is_kept = can_be_precedent(answer) and not state["erased_at"]
            upheld = "reviewed" if is_kept else "low_signal"
            state |= {
                "review_status": detail["status"],
                "review_revision": detail["revision"],
                "valid_until": event.time("valid_until"),
                "retention_reason": "rejected" if detail["status"] == "rejected" else upheld,
                "reopened_because": None,
                "awaiting_since": None,
            }
    return state


def _other_faults(
    row: Fields, answer: Answer, logged: Entry, latest: datetime | None
) -> Iterator[str]:
    holds_all_seen = all(is_bound is not False for *_, is_bound in row["seen"])
    if not (holds_all_seen and set(row["scopes"]) >= set(logged.detail["scopes"])):
        yield "It has lost a scope that it was logged with, or that a memory it saw has."
    if row["made_is_wider"]:
        yield "Its memory has lost one of its scopes."
    if not _saw_as_answered(row, answer):
        yield "The list of memories that it saw differs from its sealed history."
    if row["review_status"] in AWAITING_REVIEW and row["awaiting_since"] is None:
        yield "It awaits review, but has no time from which it has waited."
    is_retained = Disposition(row["review_status"], row["retention_reason"]).is_retained
    if is_retained and _outlasts(row["grounds_end_at"], row["true_end"], latest):
        yield "It is marked to stand for longer than the memories that it rests on."
    if any(_outlasts(end, row["grounds_end_at"], latest) for end in row["made_ends"]):
        yield "Its memory is marked to stand for longer than it does."


def _saw_as_answered(row: Fields, answer: Answer) -> bool:
    cited = {citation.memory_id for citation in answer.citations}
    expected = {
        (entry.id, entry.version, "cited" if entry.id in cited else "shown")
        for entry in answer.history
    }
    expected |= {
        (warning.memory_id or "", 0, "missed")
        for warning in answer.warnings
        if warning.code == "policy_expired"
    }
    found = {(one, 0 if part == "missed" else at, part) for one, at, part, *_ in row["seen"]}
    # A verdict moves a decision's grounds to the versions that its reviewer saw.
    return found == expected and (
        row["review_revision"] > 0
        or all(ground == at for _, at, part, ground, _ in row["seen"] if part == "cited")
    )


def _outlasts(end: datetime | None, true_end: datetime | None, latest: datetime | None) -> bool:
    """An end learned late is stored as the time of learning it, which no event postdates."""
    return true_end is not None and (end is None or end > max(true_end, latest or true_end))


DECISIONS = RecordKind(name="decision", event_kinds=("decision.%",), rows=_ROWS, check=_check)
