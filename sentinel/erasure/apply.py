"""Carry out a plan. What is left of each record is sealed again under a new salt, so it stays
tamper-evident, while the old digest can no longer confirm a guess at the text."""

from sentinel.audits.erasing import erase_finding_words
from sentinel.decisions.erasing import Records, Rewrite, blank_attempts, rewrite_records
from sentinel.erasure.plan import Plan, batches
from sentinel.ledger.journal import Change
from sentinel.memory.store import erase_versions


async def carry_out(change: Change, plan: Plan) -> None:
    for versions in batches(sorted(plan.versions)):
        await erase_versions(change, versions)
    await erase_finding_words(change, plan.memory_ids)
    for redactions in batches(plan.redactions.values()):
        rewrites = [
            Rewrite(
                Records(**vars(one.before)),
                Records(**vars(one.after)),
                one.cause if one.erases else None,
            )
            for one in redactions
        ]
        await rewrite_records(change, rewrites)
    for attempts in batches(plan.attempts):
        await blank_attempts(change, attempts)
    await _forget_request_hashes(change, plan)


async def _forget_request_hashes(change: Change, plan: Plan) -> None:
    """A receipt is a list of ids, plain or in JSON."""
    await change.run(
        """UPDATE idempotency_keys SET request_hash = ''
           WHERE namespace = $1 AND regexp_split_to_array(receipt, '[" ]') && $2""",
        [*plan.memory_ids, *(one for one, it in plan.redactions.items() if it.after != it.before)],
    )
