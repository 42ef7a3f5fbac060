"""A memory's versions against what its events say has happened to them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sentinel.db.database import Row
from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import (
    Entry,
    Fields,
    RecordKind,
    Subject,
    altered,
    check_seal,
    differences,
)
from sentinel.ledger.chain import salted_digest
from sentinel.memory.versions import Written

_ROWS = """
    SELECT id AS subject, *,
        ARRAY(SELECT (at, expires_at) FROM reaffirmations
              WHERE namespace = $1 AND serial = own.serial) AS reaffirmations,
        ARRAY(SELECT id FROM memories
              WHERE namespace = $1 AND supersedes = own.id AND replaced_at IS NULL
                AND retracted_at IS NULL AND (withdrawn_at < starts_at) IS NOT TRUE) AS successors,
        ARRAY(SELECT (occurred_at, recorded_at) FROM memories
              WHERE namespace = $1 AND id = own.superseded_by ORDER BY version) AS successor_dates
    FROM memories AS own WHERE namespace = $1
"""


@dataclass
class _Story:
    """What the events say of one version."""

    sealed: Entry
    erased_at: datetime | None = None
    withdrawn_at: datetime | None = None
    retraction: Entry | None = None
    reaffirmations: dict[datetime, datetime] = field(default_factory=dict)


def _slim(row: Row) -> Fields:
    written = Written(**{name: row[name] for name in Written.__struct_fields__})
    digest = salted_digest(row["salt"] or "", written.sealed_text())
    return {**row, "text": None, "digest": digest}


def _check(memory: Subject) -> Iterator[Problem]:
    stories = _stories(memory.events)
    rows = {row["version"]: row for row in memory.rows}
    times = {event.at for event in memory.events}
    later_scopes: set[str] = set()
    for version in sorted(stories.keys() | rows.keys(), reverse=True):
        record = f"memory {memory.id} version {version}"
        story, row = stories.get(version), rows.get(version)
        broken = list(check_seal(record, story.sealed if story else None, row))
        yield from broken
        if story and row and not broken:
            later_scopes.update(row["written_scopes"])
            yield from _check_state(record, story, row, rows)
            yield from _check_scopes(record, story, row, later_scopes)
            if row["replaced_at"] is None:
                yield from _check_successor(record, row)
            elif row["replaced_at"] not in times:
                yield altered(record, story.sealed.number, "No event replaced it at that time.")
    if stories and stories.keys() == rows.keys():
        yield from _check_current(memory.id, stories, rows)


def _stories(events: list[Entry]) -> dict[int, _Story]:
    stories: dict[int, _Story] = {}
    for event in events:
        if event.kind == "memory.written":
            stories[event.detail["version"]] = _Story(event)
        elif event.kind == "memory.erased":
            story = stories[event.detail["version"]]
            story.sealed, story.erased_at = event, event.at
        elif event.kind == "memory.reaffirmed" and (expires_at := event.time("expires_at")):
            stories[event.detail["version"]].reaffirmations[event.at] = expires_at
        elif event.kind == "memory.withdrawn":
            stories[event.detail["version"]].withdrawn_at = event.at
        elif event.kind == "memory.retracted":
            # A person retracts a whole memory, with a reason; a rejection, a decision's versions.
            for story in stories.values() if event.digest else [stories[event.detail["version"]]]:
                story.retraction = story.retraction or event
    return stories


def _check_state(
    record: str, story: _Story, row: Fields, rows: dict[int, Fields]
) -> Iterator[Problem]:
    retraction, reason = story.retraction, row["retraction_reason"]
    if retraction and retraction.digest and not story.erased_at:
        salt = rows[retraction.detail["version"]]["salt"]
        is_true_reason = salted_digest(salt, reason or "") == retraction.digest
    else:
        is_true_reason = reason is None
    yield from differences(
        record,
        story.sealed.number,
        {**row, "reaffirmations": dict(row["reaffirmations"]), "retraction_reason": is_true_reason},
        erased_at=story.erased_at,
        withdrawn_at=story.withdrawn_at,
        retracted_at=retraction.at if retraction else None,
        retraction_reason=True,
        reaffirmations=story.reaffirmations,
        expires_at=next(reversed(story.reaffirmations.values()), row["written_expires_at"]),
        grounds_end_at=row["grounds_end_at"] if row["decision_id"] else None,
    )


def _check_scopes(
    record: str, story: _Story, row: Fields, later_scopes: set[str]
) -> Iterator[Problem]:
    """A decision's memory also gains the scopes that its decision does, which is checked there."""
    scopes = set(row["scopes"])
    if not (scopes >= set(row["written_scopes"]) if row["decision_id"] else scopes == later_scopes):
        yield altered(record, story.sealed.number, "Its scopes aren't those it was written with.")


def _check_successor(record: str, row: Fields) -> Iterator[Problem]:
    dates = row["successor_dates"]
    if not dates:
        starts = {None}
    elif dates[-1][0]:
        starts = {dates[-1][0]}
    else:
        # An undated version keeps the start that an earlier one gave.
        starts = {occurred_at or recorded_at for occurred_at, recorded_at in dates}
    claimed = [row["superseded_by"]] if row["superseded_by"] else []
    if claimed != row["successors"] or row["superseded_from"] not in starts:
        # With no event, it is listed after the successor, which may be what was edited.
        yield altered(record, None, "Its supersession isn't what was written.")


def _check_current(
    memory_id: str, stories: dict[int, _Story], rows: dict[int, Fields]
) -> Iterator[Problem]:
    last = max(stories)
    standing = [at for at, story in stories.items() if not (story.retraction or story.erased_at)]
    current = [version for version, row in rows.items() if row["replaced_at"] is None]
    # With none standing, a decision's memory stays at whichever version stood last.
    fallback = current[0] if current and rows[last]["decision_id"] else last
    if current != [expected := max(standing, default=fallback)]:
        detail = f"Version {expected} should be its current one."
        yield altered(f"memory {memory_id}", stories[last].sealed.number, detail)


MEMORIES = RecordKind(
    name="memory", event_kinds=("memory.%",), rows=_ROWS, check=_check, slim=_slim
)
