"""The clauses that a verdict will rest on: what was cited, as it reads now."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from sentinel.db.database import Row
from sentinel.db.scopes import in_scope
from sentinel.decisions.clauses import WHOLE_TEXT, Ground, SplitText, meaning_of, span_of
from sentinel.decisions.grounds import TrackedGround, Version, grounds_behind, read_documents
from sentinel.decisions.log import Log
from sentinel.decisions.rows import StoredDecision
from sentinel.errors import InvalidInputError
from sentinel.memory.rows import status_sql
from sentinel.schemas.caller import Caller
from sentinel.schemas.review import CorrectionCitation, RulingClause
from sentinel.text.clauses import Clause

_CURRENT = f"""
    SELECT id, version, title, occurred_at, scopes, stands_until, decision_id,
           {status_sql("$3")} AS status
    FROM memories WHERE namespace = $1 AND id = ANY($2) AND replaced_at IS NULL
"""


class ChangedClause(Struct, kw_only=True):
    """A cited clause that no longer stands. `now` is what has taken its place, if anything has."""

    memory_id: str
    because: str
    was: str
    now: str | None


@dataclass
class RulingBasis:
    """What a verdict given now would rest on. `is_partial` if a cited clause has no successor."""

    grounds: dict[Ground, TrackedGround] = field(default_factory=dict)
    clauses: dict[Ground, RulingClause] = field(default_factory=dict)
    changes: list[ChangedClause] = field(default_factory=list)
    is_partial: bool = False
    # The retained decisions that a correction quotes.
    quoted: set[Version] = field(default_factory=set)

    def add(self, memory: Row, version: int, clause: Clause | None, *, historic: bool) -> None:
        """Rest on a clause of a memory, or on the whole of it."""
        ground = Ground(memory["id"], version, *(span_of(clause) if clause else WHOLE_TEXT))
        ends_at = None if historic else memory["stands_until"]
        self.grounds[ground] = TrackedGround(ground, version, ends_at, historic)
        if clause:
            self.clauses[ground] = RulingClause(
                **ground._asdict(),
                quote=clause.stored,
                occurred_at=memory["occurred_at"],
                title=memory["title"] or clause.title,
                heading=clause.heading,
                lead_in=clause.lead_in,
                clause=clause.text,
            )


async def basis_of(
    log: Log,
    grounds: Collection[TrackedGround],
    *,
    about_the_past: bool,
    basis: RulingBasis | None = None,
) -> RulingBasis:
    """Follow each ground to the version in force, where a reviewer now reads it."""
    basis = basis or RulingBasis()
    if not grounds:
        return basis
    rows = await log.rows(_CURRENT, {one.ground.memory_id for one in grounds}, log.now)
    current = {row["id"]: row for row in rows}
    versions = {(row["id"], row["version"]) for row in rows if row["status"] == "active"}
    versions |= {(one.ground.memory_id, one.ground.version) for one in grounds}
    if about_the_past:
        versions |= {(one.ground.memory_id, one.ground_version) for one in grounds}
    documents = await read_documents(log, versions)

    def follow_all() -> None:
        for one in grounds:
            memory, stands = current[one.ground.memory_id], one.stands(log.now)
            _follow(basis, one, memory, documents, stands=stands, about_the_past=about_the_past)

    await asyncio.to_thread(follow_all)
    return basis


def _follow(
    basis: RulingBasis,
    tracked: TrackedGround,
    memory: Row,
    documents: Mapping[Version, SplitText],
    *,
    stands: bool,
    about_the_past: bool,
) -> None:
    ground = tracked.ground
    cited = documents[ground.memory_id, ground.version]
    clauses: Sequence[Clause | None] = [None]
    if ground.span != WHOLE_TEXT:
        clauses = cited.clauses_in(ground.span) or [None]
    is_in_force = memory["status"] == "active" and not tracked.historic
    is_history = about_the_past and tracked.status not in ("retracted", "erased")
    for clause in clauses:
        successor, is_sure = None, True
        if is_in_force:
            if clause:
                latest = documents[ground.memory_id, memory["version"]]
                successor, is_sure = latest.successor_of(cited, clause)
            if successor or not clause:
                basis.add(memory, memory["version"], successor, historic=False)
        elif is_history:
            kept = documents[ground.memory_id, tracked.ground_version]
            basis.add(
                memory, tracked.ground_version, clause and kept.same_as(clause), historic=True
            )
        basis.is_partial |= not (is_sure and (is_in_force or is_history))
        if stands:
            continue
        was, now = clause.statement if clause else "", successor.statement if successor else None
        if clause and successor and meaning_of(clause) == meaning_of(successor):
            lost, gained = latest.changes_beside(cited, clause)
            if not (lost or gained):
                continue
            was, now = " ".join([was, *lost]), " ".join([was, *gained])
        basis.changes.append(
            ChangedClause(memory_id=ground.memory_id, because=tracked.fate, was=was, now=now)
        )


async def basis_of_citations(
    log: Log, reviewer: Caller, decision: StoredDecision, citations: Sequence[CorrectionCitation]
) -> RulingBasis:
    """Find a reviewer's own citations. One of a ruling stands for that ruling's clauses."""
    rows = await log.rows(
        f"{_CURRENT} AND audience IS NULL AND {in_scope('$4')}",
        *({one.memory_id for one in citations}, log.now, reviewer.scope_limit),
    )
    current = {row["id"]: row for row in rows}
    documents = await read_documents(log, [(row["id"], row["version"]) for row in rows])
    basis, rulings = RulingBasis(), []
    for place, citation in enumerate(citations):
        named, memory = f"correction.citations[{place}]", current.get(citation.memory_id)
        if memory is None or memory["status"] != "active":
            raise InvalidInputError(f"{named}.memory_id: Must be a memory that is in force")
        if not set(memory["scopes"]) <= set(decision.scopes):
            raise InvalidInputError(
                f"{named}.memory_id: Has a scope that this decision lacks, so the quote would "
                "reach people who may not read it"
            )
        document = documents[memory["id"], memory["version"]]
        clauses = await asyncio.to_thread(document.clauses_quoted, citation.quote)
        if not clauses:
            raise InvalidInputError(f"{named}.quote: {citation.memory_id} doesn't hold these words")
        if memory["decision_id"]:
            basis.quoted.add((memory["id"], memory["version"]))
            rulings.append(memory["decision_id"])
        for clause in () if memory["decision_id"] else clauses:
            basis.add(memory, memory["version"], clause, historic=False)
    inherited = await grounds_behind(log, rulings, log.now)
    return await basis_of(log, inherited, about_the_past=False, basis=basis)
