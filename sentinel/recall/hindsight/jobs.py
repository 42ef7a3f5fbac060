"""What the jobs do. `banks` is None on a server that doesn't use Hindsight."""

import time
from typing import TYPE_CHECKING

import structlog

from sentinel.db.database import Database
from sentinel.db.jobs import LONGEST_RETRY_SECONDS, RetryLaterError
from sentinel.recall.hindsight import plan

if TYPE_CHECKING:
    from sentinel.recall.hindsight.sync import Banks

# After this long a job goes to the back of the queue, so one import can't hold up an erasure.
TURN_SECONDS = 10
_log = structlog.get_logger()


async def sync_for_a_while(
    banks: "Banks | None", database: Database, namespace: str, planned_clock: int
) -> None:
    if banks is None:
        async with database.transaction(namespace) as transaction:
            if await plan.bank_name(transaction):
                raise _left_for_another_server()
        return
    async with banks.turn(namespace) as is_mine:
        if is_mine:
            deadline = time.monotonic() + TURN_SECONDS
            async for settled in banks.steps(namespace):
                if settled and time.monotonic() > deadline:
                    raise RetryLaterError(0)
            return
    # Whoever has the turn finishes what it has planned.
    async with database.transaction(namespace) as transaction:
        if await plan.planned_clock(transaction) == planned_clock:
            raise RetryLaterError(1)


async def delete_bank(banks: "Banks | None", bank: str, repeat_until: float) -> None:
    """Repeats while a write that was under way may still land, since that makes the bank again."""
    if banks is None:
        raise _left_for_another_server()
    await banks.client.delete_bank(bank)
    if time.time() < repeat_until:
        raise RetryLaterError(LONGEST_RETRY_SECONDS)


def _left_for_another_server() -> RetryLaterError:
    _log.warning("bank_out_of_reach", advice="A bank awaits a server with SENTINEL_HINDSIGHT_URL.")
    return RetryLaterError(LONGEST_RETRY_SECONDS)
