"""What recall asks of an engine. An engine only ranks: PostgreSQL says who may see what."""

from collections.abc import Callable
from typing import Protocol

from sentinel.memory.search.index import Index
from sentinel.memory.search.types import Filter, Hit, Query
from sentinel.models.caller import Caller
from sentinel.models.recall import RecallOptions

Ranking = Callable[[Index, Query, Filter, int], list[Hit]]


class Engine(Protocol):
    async def ranking(self, caller: Caller, text: str, options: RecallOptions) -> Ranking:
        """Do the slow part. What it returns picks the best that pass a filter, at once."""

    async def tend(self) -> None:
        """Called with each sweep, to queue whatever keeps the engine in step with PostgreSQL."""

    async def probe(self) -> str:
        """The engine's name and version, or an UnavailableError that says why it can't be used."""

    async def aclose(self) -> None: ...


class BuiltInEngine:
    async def ranking(self, caller: Caller, text: str, options: RecallOptions) -> Ranking:
        return Index.search

    async def tend(self) -> None:
        pass

    async def probe(self) -> str:
        return "built-in"

    async def aclose(self) -> None:
        pass
