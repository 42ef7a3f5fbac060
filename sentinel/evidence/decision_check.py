"""A decision's row against its sealed answer, and against the events that have moved it since."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

import msgspec
from msgspec import structs

from sentinel.decisions.grounds import END_OF_GROUNDS
from sentinel.decisions.life_cycle import (
    UPHELD,
    DecisionEvent,
    DecisionState,
    Logged,
    Reopened,
    Reviewed,
    advance,
)
from sentinel.decisions.rows import DECISION_COLUMNS, StoredDecision, stored_from
from sentinel.decisions.store.decisions import ANSWER_COLUMNS
from sentinel.evidence.findings import Problem
from sentinel.evidence.ground_check import GROUND_COLUMNS, faults_in_grounds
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
from sentinel.retention.identity import question_key
from sentinel.retention.rule import can_be_precedent
from sentinel.schemas.caller import REVIEWERS_ONLY, SERVER_KEYS, personal_audience
from sentinel.schemas.decision import Answer
from sentinel.schemas.fields import AWAITING_REVIEW

_MADE = "FROM memories WHERE namespace = $1 AND decision_id = decisions.id"
_OTHER = "FROM decisions AS other WHERE namespace = $1 AND id = decisions."
_ROWS = f"""
    SELECT id AS subject, *, {digest_sql("answer")} AS digest, {END_OF_GROUNDS} AS true_end,
        {DECISION_COLUMNS}, {GROUND_COLUMNS},
        (SELECT matter {_OTHER}joined_id) AS joined_matter,
        (SELECT scopes {_OTHER}ruling_id) AS ruling_scopes,
        ARRAY(SELECT DISTINCT id {_MADE}) AS made_ids,
        EXISTS(SELECT {_MADE} AND NOT scopes @> decisions.scopes) AS made_is_wider,
        ARRAY(SELECT DISTINCT (review_status = 'pending', audience) {_MADE}) AS made_audiences,
        ARRAY(SELECT grounds_end_at {_MADE}
              AND coalesce(replaced_at, retracted_at, erased_at) IS NULL) AS made_ends
    FROM decisions WHERE namespace = $1
"""
_EVENT_TYPES = {one.kind: one for one in get_args(DecisionEvent)}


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
    stored = stored_from(row, seals[0].at)
    answer, logged = stored.answer, msgspec.convert(seals[0].detail, Logged)
    state, events = _replay(decision.events, stored)
    key = _true_key(row, answer, was_redacted=len(seals) > 1)
    yield from differences(
        record,
        seals[0].number,
        row,
        **{name: getattr(answer, name) for name in ANSWER_COLUMNS},
        **structs.asdict(state),
        is_trial=answer.trial,
        verified_citations=len(answer.citations),
        rejected_citations=len(answer.rejected_citations),
        question_key=key,
        # A paraphrase has the matter of the decision that it joined, unless that has been erased.
        matter=(row["joined_matter"] or row["matter"]) if key and logged.joined else key,
        joined_id=logged.joined,
        copied_from=logged.ruling,
    )
    faults = [
        *_faults_in_access(row, answer, logged, events),
        *faults_in_grounds(row, stored, events),
        *_faults_in_ends(row, state, decision.latest),
    ]
    for detail in faults:
        yield altered(record, seals[0].number, detail)


def _replay(
    entries: list[Entry], stored: StoredDecision
) -> tuple[DecisionState, list[DecisionEvent]]:
    """Return the state that a decision's events leave, and those events."""
    state, events = DecisionState(), []
    for entry in entries:
        if kind := _EVENT_TYPES.get(entry.kind):
            is_older = kind is Reviewed and "retention" not in entry.detail
            detail = _older_verdict(entry, state, stored) if is_older else entry.detail
            events.append(event := msgspec.convert(detail, kind))
            state = advance(state, event, entry.at)
            if isinstance(event, Reopened) and event.since is None:
                state = structs.replace(
                    state, awaiting_since=stored.state.awaiting_since or entry.at
                )
    standing = stored.standing
    # These follow the sealed words, which for a repeat are its ruling's.
    stands = {"standing_outcome": standing.outcome, "standing_risk": standing.risk_level}
    return structs.replace(state, **stands), events


def _older_verdict(entry: Entry, state: DecisionState, stored: StoredDecision) -> dict[str, object]:
    """Complete a verdict's event from before format 0009, with what the upgrade gave its row."""
    is_kept = can_be_precedent(stored.answer) and not state.erased_at
    upheld = "reviewed" if is_kept else "low_signal"
    detail = entry.detail | {
        "retention": upheld if entry.detail["status"] in UPHELD else "rejected"
    }
    given, end = entry.time("valid_until"), stored.state.valid_until
    if end and (given is None or end < given):
        detail["ends_at"] = end
    if stored.ruled and stored.ruled.state.reviewed_at == entry.at:
        detail |= {"ruling": stored.ruled.id, "disclosure": stored.state.disclosure}
    return detail


def _true_key(row: Fields, answer: Answer, *, was_redacted: bool) -> str | None:
    is_forgotten = was_redacted and row["question_key"] is None
    if is_forgotten or answer.kind != "decision" or not can_be_precedent(answer):
        return None
    return question_key(answer)


def _faults_in_access(
    row: Fields, answer: Answer, logged: Logged, events: list[DecisionEvent]
) -> Iterator[str]:
    scopes, audience = set(row["scopes"]), row["audience"]
    if row["saw_a_scope_it_lacks"] or not scopes >= {*logged.scopes, *(row["ruling_scopes"] or ())}:
        yield "It has lost a scope that it was logged with, or that a memory it saw has."
    if row["made_is_wider"]:
        yield "Its memory has lost one of its scopes."
    if logged.asker_scopes not in (None, row["asker_scopes"]):
        yield "Its asker's scopes aren't those that it was logged with."

    is_personal = bool(answer.asked_via or logged.personal)
    if logged.personal is None and audience != SERVER_KEYS:
        is_personal = True  # The upgrade kept it to its asker.
    if audience != (
        personal_audience(answer.asked_by, answer.asked_via) if is_personal else SERVER_KEYS
    ):
        yield "It is marked as someone else's than its asker's."
    was_shared = any(isinstance(one, Reviewed) and one.shared for one in events)
    for is_pending, of_memory in row["made_audiences"]:
        may_be_open = not is_pending and (was_shared or not is_personal)
        if of_memory not in (audience, REVIEWERS_ONLY) and not (of_memory is None and may_be_open):
            yield "Its memory can be read by people who may not read it."
    if row["memory_id"] not in (row["made_ids"] or [None]):
        yield "It names another memory than its own."


def _faults_in_ends(row: Fields, state: DecisionState, latest: datetime | None) -> Iterator[str]:
    if state.review_status in AWAITING_REVIEW and row["awaiting_since"] is None:
        yield "It awaits review, but has no time from which it has waited."
    is_watched = state.review_status in UPHELD or state.retention_reason in ("high_risk", "flagged")
    if (
        is_watched
        and not state.ruling_id
        and _outlasts(row["grounds_end_at"], row["true_end"], latest)
    ):
        yield "It is marked to stand for longer than the memories that it rests on."
    if any(_outlasts(end, row["grounds_end_at"], latest) for end in row["made_ends"]):
        yield "Its memory is marked to stand for longer than it does."


def _outlasts(end: datetime | None, true_end: datetime | None, latest: datetime | None) -> bool:
    """Say whether a stored end is too late. One learned late is the time of learning it."""
    return true_end is not None and (end is None or end > max(true_end, latest or true_end))


DECISIONS = RecordKind(name="decision", event_kinds=("decision.%",), rows=_ROWS, check=_check)
