"""Do a request once, however often it is sent.

The first to arrive holds a lease while it works, and writes its receipt in the transaction that
makes its change. So a crash leaves both or neither, and a repeat takes over when the lease ends.
"""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from sentinel.db.database import Database, Transaction
from sentinel.errors import InvalidInputError, SentinelError, UnavailableError
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller

T = TypeVar("T")

KEPT_FOR = timedelta(hours=24)
LEASE = timedelta(seconds=10)
LONGEST_POLL_SECONDS = 0.25

# Whatever a receipt's form, an id in it is a whole run of these characters.
_BETWEEN_IDS = r"[^A-Za-z0-9._:()-]+"
_ROW = "namespace = $1 AND key_hash = $2"
_STILL_HELD = f"{_ROW} AND holder = $3 AND receipt IS NULL"
_TAKE = """
    INSERT INTO idempotency_keys AS kept
        (namespace, key_hash, holder, request_hash, held_until, expires_at)
    VALUES ($1, $2, $3, $4, now() + $5, now() + $6)
    ON CONFLICT (namespace, key_hash) DO UPDATE
    SET holder = $3, request_hash = $4, held_until = now() + $5, expires_at = now() + $6,
        receipt = NULL
    WHERE kept.expires_at <= now() OR (kept.receipt IS NULL AND kept.held_until <= now())
    -- A lease lost in a crash is harmless, so it needn't wait for the disk.
    RETURNING set_config('synchronous_commit', 'off', true)
"""
_RELEASE = f"""
    WITH released AS (DELETE FROM idempotency_keys WHERE {_STILL_HELD})
    SELECT holder <> $3 OR receipt IS NOT NULL FROM idempotency_keys WHERE {_ROW}
"""


class _LeaseLostError(Exception):
    pass


class IdempotencyReceipt:
    """Records a request's result in the feature's transaction, so that a retry can replay it.

    This base class serves a request with no key, and records nothing.
    """

    async def record(self, transaction: Transaction, result: str) -> None:
        pass


UNKEYED = IdempotencyReceipt()


class _Lease(IdempotencyReceipt):
    def __init__(self, database: Database, caller: Caller, key: str, request: bytes) -> None:
        self._database = database
        self._namespace = caller.namespace
        owner = (caller.key_id, caller.name if caller.is_end_user else None)
        self._key_hash = hashlib.sha256(codec.encode([*owner, key])).digest()
        self._request_hash = hashlib.sha256(self._key_hash + request).digest()
        self._held = (self._key_hash, secrets.token_hex(8))

    async def record(self, transaction: Transaction, result: str) -> None:
        sql = f"UPDATE idempotency_keys SET receipt = $4 WHERE {_STILL_HELD} RETURNING true"
        if not await transaction.value(sql, *self._held, result):
            raise _LeaseLostError

    async def take_or_wait(self) -> str | None:
        """Return the first request's receipt, or None once this request holds the lease."""
        pause_seconds = 0.01
        while True:
            async with self._database.transaction(self._namespace) as transaction:
                if await transaction.value(_TAKE, *self._held, self._request_hash, LEASE, KEPT_FOR):
                    return None
                sql = f"SELECT request_hash, receipt FROM idempotency_keys WHERE {_ROW}"
                first = await transaction.row(sql, self._key_hash)
            # Erasure blanks the hash of a request that held erased text.
            if first and first["request_hash"] not in (self._request_hash, b""):
                raise InvalidInputError("Idempotency-Key: Already used for a different request")
            if first and first["receipt"] is not None:
                return str(first["receipt"])
            await asyncio.sleep(pause_seconds)
            pause_seconds = min(pause_seconds * 2, LONGEST_POLL_SECONDS)

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(LEASE.total_seconds() / 3)
            sql = f"UPDATE idempotency_keys SET held_until = now() + $4 WHERE {_STILL_HELD}"
            await self._try(sql, LEASE)

    async def release(self) -> bool:
        """Give up the lease. Return True if the request is done or in other hands."""
        return bool(await self._try(_RELEASE))

    async def _try(self, sql: str, *arguments: object) -> object:
        with suppress(UnavailableError):
            async with self._database.transaction(self._namespace) as transaction:
                return await transaction.value(sql, *self._held, *arguments)
        return None


async def once(
    database: Database,
    caller: Caller,
    key: str,
    request: bytes,
    perform: Callable[[IdempotencyReceipt], Awaitable[T]],
    replay: Callable[[str], Awaitable[T]],
) -> T:
    lease = _Lease(database, caller, key, request)
    while (receipt := await lease.take_or_wait()) is None:
        renewing = asyncio.create_task(lease.keep_renewing())
        try:
            return await perform(lease)
        except _LeaseLostError:
            continue
        except BaseException as error:
            # A refusal may be of this request's own effect, made by a repeat that took over.
            if not (await lease.release() and isinstance(error, SentinelError)):
                raise
        finally:
            renewing.cancel()
    return await replay(receipt)


async def forget_old_keys(transaction: Transaction) -> None:
    await transaction.run(
        "DELETE FROM idempotency_keys WHERE namespace = $1 AND expires_at <= now()"
    )


async def forget_request_hashes(transaction: Transaction, ids: Collection[str]) -> None:
    """Blank the hash of each request whose receipt names one of these records.

    A hash of erased text could confirm a guess at it.
    """
    await transaction.run(
        """UPDATE idempotency_keys SET request_hash = ''
           WHERE namespace = $1 AND regexp_split_to_array(receipt, $2) && $3""",
        *(_BETWEEN_IDS, list(ids)),
    )
