"""Finding the memories, and the clauses in them, that bear on a question."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from msgspec import structs

from sentinel.db.database import Database, Row
from sentinel.db.scopes import in_audience, in_scope
from sentinel.ledger.journal import UnknownNamespaceError
from sentinel.memory.rows import memory_columns
from sentinel.memory.time_travel import Standing, serials_in_force
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.engine import Engine, Ranking
from sentinel.recall.indexes import Indexes, Position
from sentinel.recall.profiles import depth
from sentinel.recall.results import excerpted, is_whole, recalled
from sentinel.recall.search.index import Index
from sentinel.recall.search.questions import combined
from sentinel.recall.search.types import Filter, Hit, Query
from sentinel.recall.selection import history_of, keeps_a_place_for_policy, top
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import Clock
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.telemetry.stages import stage
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ExcerptedMemory

MOST_UNREVIEWED = 2
MOST_MISSED = 3
_IN_A_HISTORY: tuple[Standing, ...] = ("evidence", "unreviewed", "missed")

Filters = Mapping[Standing, Filter]
Hits = dict[str, list[Hit]]

_TEXT = "CASE WHEN serial = ANY($6) THEN '' ELSE text END"
_HITS = f"""
    SELECT epoch, memory_clock, found.* FROM namespaces LEFT JOIN (
        SELECT serial, {memory_columns("$2", text=_TEXT)}
        FROM memories WHERE namespace = $1 AND serial = ANY($3) AND erased_at IS NULL
          AND {in_scope("$4")} AND {in_audience("$5")}
    ) AS found ON true WHERE name = $1
"""


@dataclass(frozen=True)
class History:
    """`missed` is expired policy with no successor that would otherwise be in `memories`."""

    memories: list[ExcerptedMemory]
    missed: list[ExcerptedMemory]
    query: Query
    # The memory and clause that the model's searches rank first, without the question.
    best_for_searches: tuple[str, Clause] | None = None
    # While the index is being upgraded: how many memories were searched by their words alone.
    not_yet_indexed: int = 0


class _Request(NamedTuple):
    caller: Caller
    text: str
    options: RecallOptions
    audiences: list[str] | None
    standings: Sequence[Standing]
    # A history is more work than a recall, so it is ranked on a thread. It loads no long text.
    is_for_a_history: bool


class _Found(NamedTuple):
    """Only hits that PostgreSQL has confirmed, each with its row."""

    hits: dict[str, list[tuple[Hit, Row]]]
    not_yet_indexed: int


class Recall:
    def __init__(
        self,
        database: Database,
        encoding: EmbeddingPool,
        indexes: Indexes,
        engine: Engine,
        clock: Clock,
    ) -> None:
        self._database = database
        self._encoding = encoding
        self._indexes = indexes
        self._engine = engine
        self._clock = clock

    async def search(
        self, caller: Caller, text: str, options: RecallOptions, *, related_only: bool = False
    ) -> list[Recalled]:
        """The best matches, however weak, or with `related_only` those above the floor."""
        caller.require("asker", "reviewer", "auditor")
        caller = caller.narrowed(options.scopes)
        request = _Request(
            caller, text, options, caller.audience_limit, ["live"], is_for_a_history=False
        )
        with stage("recall"):
            ranking, (query,) = await self._prepare(request, [text])

            def rank(filters: Filters, index: Index) -> Hits:
                return {
                    "live": ranking(index, query, filters["live"], depth(options), by_clause=False)
                }

            found = (await self._find(request, rank)).hits["live"]
        related = [recalled(hit, row) for hit, row in found if hit.related]
        others = [recalled(hit, row) for hit, row in found if not (hit.related or related_only)]
        return top(related, others, options)

    async def history(
        self,
        caller: Caller,
        text: str,
        options: RecallOptions,
        searches: Sequence[str] = (),
        *,
        opening: bool = False,
    ) -> History:
        """The related memories with their best clauses, ranked by the question and the searches.

        With `opening`, each also has its first clauses.
        """
        caller, texts = caller.narrowed(options.scopes), [text, *searches]
        request = _Request(
            caller,
            " ".join(texts),
            options,
            caller.history_audiences,
            _IN_A_HISTORY,
            is_for_a_history=True,
        )
        with stage("recall"):
            ranking, queries = await self._prepare(request, texts)
            found = await self._find(request, partial(_rank_history, ranking, queries, options))
            return await asyncio.to_thread(
                _history_from, found, queries[0], options, opening=opening
            )

    async def _prepare(self, request: _Request, texts: list[str]) -> tuple[Ranking, list[Query]]:
        """Ask the engine and catch the index up, while the texts are embedded."""
        embedding = [asyncio.ensure_future(self._encoding.query(text)) for text in texts]
        try:
            ranking = await self._engine.ranking(request.caller, request.text, request.options)
            kept = self._indexes.of(request.caller.namespace)
            if kept.is_known_stale:
                await self._indexes.catch_up(request.caller.namespace, kept)
            return ranking, [await each for each in embedding]
        finally:
            for each in embedding:
                each.cancel()

    async def _find(self, request: _Request, rank: Callable[[Filters, Index], Hits]) -> _Found:
        namespace = request.caller.namespace
        kept = self._indexes.of(namespace)
        # The query that fetches the hits also says whether the index was behind. If it was,
        # one more pass is enough: it then holds every write made before this request.
        for is_last_pass in (False, True):
            now, waiting = self._clock(), 0
            filters = await self._filters(request, now)
            if kept.index.unencoded:
                waiting = await self._indexes.encode_first(
                    namespace, kept, filters.values(), request.text
                )
            searched, hits = await kept.read(
                partial(rank, filters), on_a_thread=request.is_for_a_history
            )
            position, rows = await self._fetch(request, hits, request.options.known_at or now)
            if is_last_pass or position == searched:
                break
            await self._indexes.catch_up(namespace, kept, position)
        confirmed = {
            name: [(hit, rows[hit.serial]) for hit in some if hit.serial in rows]
            for name, some in hits.items()
        }
        return _Found(confirmed, waiting)

    async def _filters(self, request: _Request, now: datetime) -> Filters:
        caller, options = request.caller, request.options
        base = Filter(
            now=now.timestamp(),
            scopes=None if caller.scope_limit is None else caller.scopes,
            audiences=request.audiences,
            tags=options.tags or (),
            tags_match=options.tags_match,
            categories=options.categories or (),
        )
        if not options.is_about_the_past:
            return {each: structs.replace(base, standing=each) for each in request.standings}
        async with self._database.transaction(caller.namespace) as transaction:
            in_force = await serials_in_force(transaction, options, now)
        return {
            each: structs.replace(base, standing="any", serials=in_force[each])
            for each in request.standings
            if each in in_force
        }

    async def _fetch(
        self, request: _Request, hits: Hits, now: datetime
    ) -> tuple[Position, dict[int, Row]]:
        caller, every = request.caller, [hit for some in hits.values() for hit in some]
        unread = [hit for hit in every if request.is_for_a_history and not is_whole(hit)]
        rows = await self._database.read(
            *(caller.namespace, _HITS, now, [hit.serial for hit in every]),
            *(caller.scope_limit, request.audiences, [hit.serial for hit in unread]),
        )
        if not rows:
            raise UnknownNamespaceError(caller.namespace)
        position = Position(rows[0]["epoch"], rows[0]["memory_clock"])
        return position, {row["serial"]: row for row in rows}


def _rank_history(
    ranking: Ranking, queries: list[Query], options: RecallOptions, filters: Filters, index: Index
) -> Hits:
    """The candidates for a history by standing, and the best for the model's searches alone."""
    query, *searches = queries
    hits: Hits = {}
    if searches:
        together = combined(searches)
        hits["searches"] = index.search(together, filters["evidence"], 1, by_clause=True)
        query = combined([query, together])
    wanted = {"evidence": depth(options), "unreviewed": MOST_UNREVIEWED, "missed": MOST_MISSED}
    for standing, only in filters.items():
        hits[standing] = ranking(index, query, only, wanted[standing], by_clause=True)
        if standing != "evidence":
            hits[standing] = [hit for hit in hits[standing] if hit.related]
    evidence = hits["evidence"]
    is_crowded = len(evidence) >= options.top_k and all(
        hit.category != "policy" for hit in evidence
    )
    if is_crowded and keeps_a_place_for_policy(options):
        policies = structs.replace(filters["evidence"], categories=["policy"])
        evidence += ranking(index, query, policies, 1, by_clause=True)
    return hits


def _history_from(found: _Found, query: Query, options: RecallOptions, *, opening: bool) -> History:
    evidence, unreviewed, expired = (
        [excerpted(hit, row, opening=opening) for hit, row in found.hits.get(standing, ())]
        for standing in _IN_A_HISTORY
    )
    memories, missed = history_of(evidence, unreviewed, expired, options)
    best = (
        (hit.memory_id, hit.clauses.open().clause(hit.matches[0][0]))
        for hit, _ in found.hits.get("searches", ())
    )
    return History(memories, missed, query, next(best, None), found.not_yet_indexed)
