"""Reading what a decision rests on: always clauses of source memories, never another decision."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from sentinel.db.database import Row, Transaction
from sentinel.decisions.clauses import Ground, SplitText, grounds_of
from sentinel.memory.rows import status_sql
from sentinel.schemas.decision import Answer

# For a row of decision_memories joined to one of memories.
GROUND_ENDS_AT = "CASE WHEN is_historic THEN least(retracted_at, erased_at) ELSE stands_until END"
_GROUNDS = """
    decision_memories AS ground JOIN memories
      ON memories.namespace = $1 AND memories.id = memory_id AND memories.version = ground_version
    WHERE ground.namespace = $1 AND part = 'ground'
"""
# For a row of decisions: when its end date comes, or the first of its grounds stops standing.
END_OF_GROUNDS = f"""least(valid_until, (
    SELECT min({GROUND_ENDS_AT}) FROM {_GROUNDS} AND ground.decision_id = decisions.id))"""
_STATUS = f"""CASE WHEN coalesce(erased_at, retracted_at) IS NULL AND replaced_at IS NOT NULL
    THEN 'changed' ELSE {status_sql("{0}")} END AS status"""
_READ = f"""
    SELECT ground.decision_id, memory_id, ground.version, span_start, span_end, ground_version,
           is_historic, {GROUND_ENDS_AT} AS ends_at, {_STATUS.format("$3")}
    FROM {_GROUNDS} AND ground.decision_id = ANY($2)
    ORDER BY memory_id, ground.version, span_start
"""
# The subqueries hide the arrays' sizes, without which each call would be planned afresh.
_OF_VERSIONS = """
    SELECT found.*
    FROM unnest((SELECT $2::text[]), (SELECT $3::integer[])) AS wanted (id, version), LATERAL (
        SELECT id, version, {} FROM memories
        WHERE namespace = $1 AND id = wanted.id AND version = wanted.version LIMIT 1
    ) AS found
"""
_ENDS = _OF_VERSIONS.format(
    f"decision_id, stands_until, least(retracted_at, erased_at) AS gone_at, {_STATUS.format('$4')}"
)

Version = tuple[str, int]


@dataclass(frozen=True)
class TrackedGround:
    """A ground, with the latest version that keeps it and the time when that stops standing.

    A `historic` one is a past question's, which only retraction or erasure takes away.
    `status` is that version's, or "changed" where a later one has dropped the clause.
    """

    ground: Ground
    ground_version: int
    ends_at: datetime | None
    historic: bool = False
    status: str = "active"

    def stands(self, now: datetime) -> bool:
        return self.ends_at is None or self.ends_at > now

    @property
    def fate(self) -> str:
        """What became of one that no longer stands, as a sentence."""
        verb = "has" if self.status in ("changed", "expired") else "was"
        return f"{self.ground.memory_id} {verb} {self.status}."


def first_end(grounds: Iterable[TrackedGround], *others: datetime | None) -> datetime | None:
    return min(filter(None, [*(one.ends_at for one in grounds), *others]), default=None)


def what_gave_way(grounds: Iterable[TrackedGround], now: datetime) -> dict[str, str]:
    """Return a sentence for each memory that no longer bears a decision."""
    return {one.ground.memory_id: one.fate for one in grounds if not one.stands(now)}


async def read_grounds(
    transaction: Transaction, decision_ids: Collection[str], now: datetime
) -> dict[str, list[TrackedGround]]:
    found: dict[str, list[TrackedGround]] = {one: [] for one in decision_ids}
    for row in await transaction.rows(_READ, list(found), now):
        ground = Ground(row["memory_id"], row["version"], row["span_start"], row["span_end"])
        found[row["decision_id"]].append(
            TrackedGround(
                ground, row["ground_version"], row["ends_at"], row["is_historic"], row["status"]
            )
        )
    return found


async def grounds_of_answer(
    transaction: Transaction, answer: Answer, now: datetime
) -> list[TrackedGround]:
    """Return what an answer rests on. Where it cites a decision, that is the decision's clauses."""
    cited = grounds_of(answer)
    if not cited:
        return []
    versions = {(one.memory_id, one.version) for one in cited}
    by_version = await _ends_of(transaction, versions, now)
    grounds = {}
    for ground in cited:
        row = by_version[ground.memory_id, ground.version]
        if not row["decision_id"]:
            tracked = TrackedGround(
                ground, ground.version, row["stands_until"], status=row["status"]
            )
            if answer.options.is_about_the_past and not tracked.stands(now):
                tracked = replace(tracked, ends_at=row["gone_at"], historic=True)
            grounds[ground] = tracked
    inherited = await grounds_behind(
        transaction, [row["decision_id"] for row in by_version.values()], now
    )
    return list(({one.ground: one for one in inherited} | grounds).values())


async def grounds_behind(
    transaction: Transaction, decision_ids: Iterable[str | None], now: datetime
) -> list[TrackedGround]:
    """Return the clauses that still bear these decisions."""
    cited = {one for one in decision_ids if one}
    found = await read_grounds(transaction, cited, now) if cited else {}
    return [one for grounds in found.values() for one in grounds if one.stands(now)]


async def with_fresh_ends(
    transaction: Transaction, grounds: Collection[TrackedGround], now: datetime
) -> list[TrackedGround]:
    """Return grounds that were read earlier, with their ends as they are now."""
    if not grounds:
        return []
    versions = {(one.ground.memory_id, one.ground_version) for one in grounds}
    by_version = await _ends_of(transaction, versions, now)
    return [
        replace(one, ends_at=row["gone_at" if one.historic else "stands_until"])
        for one in grounds
        for row in [by_version[one.ground.memory_id, one.ground_version]]
    ]


async def read_documents(
    transaction: Transaction, versions: Collection[Version]
) -> dict[Version, SplitText]:
    if not versions:
        return {}
    rows = await transaction.rows(_OF_VERSIONS.format("text"), *zip(*versions, strict=True))
    return {(row["id"], row["version"]): SplitText(row["text"]) for row in rows}


async def _ends_of(
    transaction: Transaction, versions: Collection[Version], now: datetime
) -> dict[Version, Row]:
    rows = await transaction.rows(_ENDS, *zip(*versions, strict=True), now)
    return {(row["id"], row["version"]): row for row in rows}
