"""Making a bank match PostgreSQL's present state. Safe to stop at any point and run again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import structlog

from sentinel.db.database import Database, Row
from sentinel.recall.hindsight import plan
from sentinel.recall.hindsight.client import Client, HindsightError, NotThereError
from sentinel.schemas.clock import Clock

_log = structlog.get_logger()


class Banks:
    def __init__(self, client: Client, database: Database, clock: Clock) -> None:
        self.client = client
        self._database = database
        self._clock = clock
        # Each process sets a bank up once, so that one made with other settings gets today's.
        self._set_up: set[str] = set()

    def turn(self, namespace: str) -> AbstractAsyncContextManager[bool]:
        """True for one process at a time, so that a slow retain can't pass a later deletion."""
        return self._database.turn(f"bank {namespace}")

    @asynccontextmanager
    async def _awaited_turn(self, namespace: str) -> AsyncIterator[None]:
        while True:
            async with self.turn(namespace) as is_mine:
                if is_mine:
                    yield
                    return
            await asyncio.sleep(0.2)

    async def synced(self, namespace: str) -> AsyncIterator[tuple[int, int]]:
        """Compares every document and finishes. Each step gives those settled and those left."""
        async with self._awaited_turn(namespace):
            async for settled in self.steps(namespace, thoroughly=True):
                async with self._database.transaction(namespace) as transaction:
                    left = await plan.waiting(transaction)
                yield settled, left

    async def sync(self, namespace: str) -> int:
        """As `synced`, all at once. Gives the number of memories that Hindsight refused."""
        lefts = [left async for _, left in self.synced(namespace)]
        return lefts[-1] if lefts else 0

    async def delete(self, namespace: str) -> bool:
        """False if the namespace has no bank."""
        async with self._awaited_turn(namespace):
            async with self._database.transaction(namespace) as transaction:
                bank = await plan.bank_name(transaction)
            if bank is not None:
                await self.client.delete_bank(bank)
                async with self._database.transaction(namespace) as transaction:
                    await plan.drop(transaction)
            return bank is not None

    async def steps(self, namespace: str, *, thoroughly: bool = False) -> AsyncIterator[int]:
        """Run it on your turn. Each step gives the number of documents that it settled."""
        async with self._database.transaction(namespace) as transaction:
            state = await plan.bank_of(transaction)
        if state is None:
            return
        bank = state["bank"]
        await self._check(namespace, state, thoroughly=thoroughly)
        refused: list[str] = []
        while True:
            async with self._database.transaction(namespace) as transaction:
                if not await plan.catch_up(transaction, bank, self._clock()):
                    break
                leaving, arriving = await plan.next_work(transaction, refused)
            if not (leaving or arriving):
                return
            for memory_id in leaving:
                await self.client.delete(bank, memory_id)
            retained = await self._retain(namespace, bank, arriving) if arriving else []
            async with self._database.transaction(namespace) as transaction:
                await plan.settle(transaction, leaving, retained)
            refused += {one["id"] for one in arriving} - {one["id"] for one in retained}
            yield len(leaving) + len(retained)
        # The namespace was erased meanwhile, and our last call may have made its bank again.
        await self.client.delete_bank(bank)

    async def _check(self, namespace: str, state: Row, *, thoroughly: bool) -> None:
        """Finds what was lost from the bank, or landed in it late, by a count where that tells."""
        bank = state["bank"]
        is_new = bank not in self._set_up
        if is_new:
            await self.client.probe()
        try:
            is_plausible = state["fewest"] <= await self.client.count(bank) <= state["most"]
        except NotThereError:
            is_plausible = False
        if thoroughly or state["is_doubted"] or not is_plausible:
            for warning in (await self.client.probe()).warnings:
                _log.warning("hindsight_keeps_text", advice=warning)
            await self.client.set_up(bank)
            held = await self.client.serials(bank)
            async with self._database.transaction(namespace) as transaction:
                await plan.compare(transaction, bank, held)
        elif is_new:
            await self.client.set_up(bank)
        self._set_up.add(bank)

    async def _retain(self, namespace: str, bank: str, versions: list[Row]) -> list[Row]:
        """Those that Hindsight took. One that it refuses doesn't hold up the rest."""
        async with self._database.transaction(namespace) as transaction:
            doubted_until = await plan.doubt(transaction, bank)
        if doubted_until is None:
            return []
        try:
            await self.client.retain(bank, versions)
        except HindsightError as error:
            if not error.is_refusal:
                raise
            # Raises in its turn if the fault is the server's and not the memory's.
            await self.client.count(bank)
            taken = []
        else:
            taken = versions
        async with self._database.transaction(namespace) as transaction:
            await plan.restore_doubt(transaction, bank, doubted_until)
        if not taken and len(versions) > 1:
            return [one for each in versions for one in await self._retain(namespace, bank, [each])]
        if not taken:
            await self._set_aside(namespace, bank, versions[0]["id"])
        return taken

    async def _set_aside(self, namespace: str, bank: str, memory_id: str) -> None:
        """The built-in index ranks it until a later job succeeds. An older version mustn't stay."""
        _log.warning("hindsight_refused", namespace=namespace, memory_id=memory_id)
        await self.client.delete(bank, memory_id)
        async with self._database.transaction(namespace) as transaction:
            await plan.note_refusal(transaction, memory_id)
