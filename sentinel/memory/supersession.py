"""One memory taking another's place. Links are checked on the state that a batch leaves."""

from collections.abc import Collection, Mapping

from sentinel.db.database import Row
from sentinel.errors import InvalidInputError, SentinelError
from sentinel.ledger.journal import Change
from sentinel.memory import store
from sentinel.memory.drafts import RefusedMemoriesError
from sentinel.memory.versions import NewVersion
from sentinel.schemas.caller import Caller

HAS_A_SUCCESSOR = "already has a successor"
_LATER_LINKS = """
    WITH RECURSIVE chain (id, superseded_by) AS (
        SELECT id, superseded_by FROM memories
        WHERE namespace = $1 AND replaced_at IS NULL AND id = ANY($2)
        UNION
        SELECT later.id, later.superseded_by FROM chain, LATERAL (
            SELECT id, superseded_by FROM memories
            WHERE namespace = $1 AND replaced_at IS NULL AND id = chain.superseded_by LIMIT 1
        ) AS later
    )
    SELECT id, superseded_by FROM chain
"""


async def link_successors(
    change: Change, caller: Caller, versions: Mapping[int, NewVersion]
) -> None:
    """Check and make the links of versions just appended, each by its position in the batch."""
    successors = {at: new for at, new in versions.items() if new.written.supersedes}
    for new in successors.values():
        if new.previous and new.previous["supersedes"] not in (None, new.written.supersedes):
            await store.unlink_successors(change, {new.written.id: new.previous["supersedes"]})
    related = {new.written.supersedes for new in successors.values()}
    related |= {new.previous["superseded_by"] for new in versions.values() if new.previous}
    if not (related_ids := [one for one in related if one]):
        return
    current = await store.current_versions(change, related_ids)
    refusals: dict[int, SentinelError] = {}
    linked: set[str | None] = set()
    for at, new in successors.items():
        target = current.get(new.written.supersedes or "")
        is_taken = new.written.supersedes in linked
        if cause := bad_link(
            caller, new.written.id, new.written.written_scopes, target, taken=is_taken
        ):
            refusals[at] = InvalidInputError(f"supersedes: {new.written.supersedes!r} {cause}")
        else:
            linked.add(new.written.supersedes)
            await store.link_successor(change, new.written)
    looped = await _in_cycles(change, [new.written.id for new in successors.values()])
    for at, new in versions.items():
        successor = current.get(new.previous["superseded_by"]) if new.previous else None
        if new.written.id in looped:
            refusals[at] = InvalidInputError("supersedes: That would make a cycle")
        elif successor and not set(successor["scopes"]) <= set(new.written.written_scopes):
            refusals[at] = InvalidInputError(
                "scopes: More people could then read this memory than its successor"
            )
    if refusals:
        raise RefusedMemoriesError(refusals)


def bad_link(
    caller: Caller, memory_id: str, scopes: list[str], target: Row | None, *, taken: bool
) -> str | None:
    """Say why a memory with these scopes can't supersede `target`, if it can't."""
    is_kept = target is not None and target["superseded_by"] == memory_id
    if target is None or not (is_kept or caller.holds(target["scopes"])):
        return "is not a memory here"
    if target["decision_id"]:
        return "is a retained decision; only a review changes it"
    if taken or not (is_kept or target["superseded_by"] is None):
        return HAS_A_SUCCESSOR
    if not (set(scopes) <= set(target["scopes"]) or (is_kept and target["erased_at"])):
        return "can be read by people who couldn't read this successor; give both the same scopes"
    return None


async def _in_cycles(change: Change, memory_ids: Collection[str]) -> set[str]:
    later = {row["id"]: row["superseded_by"] for row in await change.rows(_LATER_LINKS, memory_ids)}
    looped: set[str] = set()
    for start in memory_ids:
        walked, step = [], start
        while step in later:
            walked.append(step)
            step = later.pop(step)
        if step == start:
            looped.update(walked)
    return looped
