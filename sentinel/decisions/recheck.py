"""Whether what an answer was made from still holds when the answer is logged."""

from dataclasses import dataclass

from sentinel.decisions.attempts import log_attempts, without_text
from sentinel.decisions.context import DecisionContext
from sentinel.ledger.journal import Change
from sentinel.schemas.decision import Decision


@dataclass(frozen=True, kw_only=True)
class Rechecked:
    """A context's memories as they stand at commit, since the model may have taken minutes."""

    still_holds: bool
    any_erased: bool
    # What a reader must hold to see the decision.
    scopes: list[str]


async def recheck_and_log_attempts(change: Change, context: DecisionContext) -> Rechecked:
    """Log the calls to the model, under the scopes of what they held and without erased text."""
    rechecked = await _recheck(change, context)
    attempts = context.attempts
    if rechecked.any_erased:
        attempts = [without_text(attempt) for attempt in attempts]
    # The earlier answer in a follow-up's prompt may repeat what it was shown.
    earlier = context.followed.history if context.followed else []
    memory_ids = [one.id for one in context.ever_shown] + [one.id for one in earlier]
    await log_attempts(
        change, context.request.id, attempts, rechecked.scopes, list(dict.fromkeys(memory_ids))
    )
    return rechecked


async def _recheck(change: Change, context: DecisionContext) -> Rechecked:
    """Read again, under the namespace's lock, every memory that the context used."""
    versions = {(one.id, one.version) for one in [*context.ever_shown, *context.history.missed]}
    rows = await change.rows(
        # The subqueries hide the arrays' sizes, without which each call would be planned afresh.
        """SELECT found.*
           FROM unnest((SELECT $2::text[]), (SELECT $3::integer[])) AS seen (id, version), LATERAL (
               SELECT id, scopes, stands_until FROM memories
               WHERE namespace = $1 AND id = seen.id AND version = seen.version
                 AND erased_at IS NULL LIMIT 1
           ) AS found""",
        [memory_id for memory_id, _ in versions],
        [version for _, version in versions],
    )
    request, followed = context.request, context.followed
    any_erased = len(rows) < len(versions) or bool(followed and await _is_erased(change, followed))
    shown_ids = {memory.id for memory in context.ever_shown}
    any_lapsed = not request.question.is_about_the_past and any(
        row["id"] in shown_ids and row["stands_until"] and row["stands_until"] <= change.now
        for row in rows
    )
    if ruling := context.prior.ruling:
        any_lapsed = any_lapsed or not await ruling.still_stands(change, change.now)
    memory_scopes = {scope for row in rows for scope in row["scopes"]}
    scopes = memory_scopes | request.caller.named_scopes | context.prior.scopes
    return Rechecked(
        still_holds=not (any_erased or any_lapsed) and request.caller.holds(memory_scopes),
        any_erased=any_erased,
        scopes=sorted(scopes.union(followed.scopes if followed else ())),
    )


async def _is_erased(change: Change, decision: Decision) -> bool:
    sql = "SELECT erased_at IS NOT NULL FROM decisions WHERE namespace = $1 AND id = $2"
    return not decision.erased and bool(await change.value(sql, decision.id))
