"""What recall asks of an engine. An engine only ranks: PostgreSQL says who may see what."""

from typing import NamedTuple, Protocol

from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter, Hit, Query
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import RecallOptions


class Ranking(Protocol):
    def __call__(
        self, index: Index, query: Query, only: Filter, k: int, /, *, by_clause: bool
    ) -> list[Hit]:
        """The best k that pass the filter. A search `by_clause` leaves out the unrelated."""


class Probe(NamedTuple):
    name: str
    warnings: list[str]


class Engine(Protocol):
    async def ranking(self, caller: Caller, text: str, options: RecallOptions) -> Ranking:
        """Do the slow part. What it returns picks the best that pass a filter, at once."""

    async def tend(self) -> None:
        """Called with each sweep, to queue whatever keeps the engine in step with PostgreSQL."""

    async def probe(self) -> Probe:
        """Raises an UnavailableError that says why, if the engine can't be used."""

    async def aclose(self) -> None: ...


class BuiltInEngine:
    async def ranking(self, caller: Caller, text: str, options: RecallOptions) -> Ranking:
        return Index.search

    async def tend(self) -> None:
        pass

    async def probe(self) -> Probe:
        return Probe("built-in", [])

    async def aclose(self) -> None:
        pass
