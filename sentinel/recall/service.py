"""Finding the memories that bear on a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec import structs

from sentinel.db.database import Database, Row
from sentinel.db.scopes import in_scope
from sentinel.ledger.journal import UnknownNamespaceError
from sentinel.memory.entities import entities_of
from sentinel.memory.rows import memory_columns, memory_from
from sentinel.memory.time_travel import Standing, serials_in_force
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.engine import Engine
from sentinel.recall.indexes import Indexes, Position
from sentinel.recall.profiles import depth
from sentinel.recall.search.types import Filter, Hit, Query
from sentinel.recall.selection import Matches, history_of, keeps_a_place_for_policy, top
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import Clock
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.telemetry.stages import stage
from sentinel.text.clauses import Clause, clauses_overlapping, split_clauses
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory

MOST_UNREVIEWED = 2
MOST_MISSED = 3

_HITS = f"""
    SELECT epoch, memory_clock, found.* FROM namespaces LEFT JOIN (
        SELECT serial, {memory_columns("$2")} FROM memories
        WHERE namespace = $1 AND serial = ANY($3) AND erased_at IS NULL
          AND {in_scope("$4")}
    ) AS found ON true WHERE name = $1
"""


@dataclass(frozen=True)
class History:
    """`missed` is expired policy with no successor that would otherwise be in `memories`."""

    memories: list[Any]
    missed: list[Recalled]
    query: Query
    # The memory and clause that the model's searches rank first, without the question.
    best_for_searches: tuple[str, Clause] | None = None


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

    async def search(self, caller: Caller, text: str, options: RecallOptions) -> list[Recalled]:
        """The best matches, however weak."""
        caller.require("asker", "reviewer", "auditor")
        _, found = await self._find(caller, text, options, {"live": depth(options)}, floor=False)
        results = top(found["live"], options)
        for memory in results:
            memory.entities = entities_of(memory)
        return results

    async def history(
        self,
        caller: Caller,
        text: str,
        options: RecallOptions,
        searches: Sequence[str] = (),
        *,
        opening: bool = False,
    ) -> History:
        """Only what is really related."""
        wanted: dict[Standing, int] = {"evidence": depth(options), "unreviewed": MOST_UNREVIEWED}
        query, found = await self._find(
            caller,
            " ".join([text, *searches]),
            options,
            {**wanted, "missed": MOST_MISSED},
            floor=True,
        )
        memories, missed = history_of(
            found["evidence"].related, found["unreviewed"].related, found["missed"].related, options
        )
        return History(list(map(_excerpted, memories)), missed, query)

    async def _find(
        self,
        caller: Caller,
        text: str,
        options: RecallOptions,
        wanted: Mapping[Standing, int],
        *,
        floor: bool,
    ) -> tuple[Query, dict[Standing, Matches]]:
        caller = caller.narrowed(options.scopes)
        with stage("recall"):
            encoding = self._encoding.query(text)
            ranking = await self._engine.ranking(caller, text, options)
            kept = self._indexes.of(caller.namespace)
            if kept.is_known_stale:
                await self._indexes.catch_up(caller.namespace, kept)
            query = await encoding
            # The query that fetches the hits also says whether the index was behind. If it was,
            # one more pass is enough: it then holds every write made before this request.
            for is_last_pass in (False, True):
                now = self._clock()
                filters = await self._filters(caller, options, wanted, now)
                async with kept.lock:
                    searched = kept.position
                    hits = {
                        standing: ranking(kept.index, query, only, wanted[standing])
                        for standing, only in filters.items()
                    }
                    if only := _for_a_policy(filters, hits, options):
                        best = ranking(kept.index, query, only, 1)
                        listed = {hit.serial for hit in hits["evidence"]}
                        hits["evidence"] += [hit for hit in best if hit.serial not in listed]
                if floor:
                    hits = {key: [hit for hit in some if hit.related] for key, some in hits.items()}
                serials = [hit.serial for some in hits.values() for hit in some]
                position, rows = await self._fetch(caller, serials, options.known_at or now)
                if is_last_pass or position == searched:
                    break
                await self._indexes.catch_up(caller.namespace, kept, position)
            return query, {key: _recalled(hits.get(key, []), rows) for key in wanted}

    async def _filters(
        self, caller: Caller, options: RecallOptions, wanted: Mapping[Standing, int], now: datetime
    ) -> dict[Standing, Filter]:
        base = Filter(
            now=now.timestamp(),
            scopes=None if caller.scope_limit is None else caller.scopes,
            tags=options.tags or (),
            tags_match=options.tags_match,
            categories=options.categories or (),
        )
        if not options.is_about_the_past:
            return {standing: structs.replace(base, standing=standing) for standing in wanted}
        async with self._database.transaction(caller.namespace) as transaction:
            in_force = await serials_in_force(transaction, options, now)
        return {
            standing: structs.replace(base, standing="any", serials=in_force[standing])
            for standing in wanted.keys() & in_force.keys()
        }

    async def _fetch(
        self, caller: Caller, serials: list[int], now: datetime
    ) -> tuple[Position, dict[int, Row]]:
        rows = await self._database.read(caller.namespace, _HITS, now, serials, caller.scope_limit)
        if not rows:
            raise UnknownNamespaceError(caller.namespace)
        position = Position(rows[0]["epoch"], rows[0]["memory_clock"])
        return position, {row["serial"]: row for row in rows}


def _for_a_policy(
    filters: Mapping[Standing, Filter], hits: Mapping[Standing, list[Hit]], options: RecallOptions
) -> Filter | None:
    """The filter for one more search, where the best policy may have been crowded out."""
    related = [hit.category for hit in hits.get("evidence", ()) if hit.related]
    is_crowded = len(related) >= options.top_k and "policy" not in related
    if is_crowded and keeps_a_place_for_policy(options):
        return structs.replace(filters["evidence"], categories=["policy"])
    return None


def _recalled(hits: list[Hit], rows: dict[int, Row]) -> Matches:
    found = Matches([], [])
    for hit in hits:
        if row := rows.get(hit.serial):
            excerpt, similarity = row["text"][hit.start : hit.end], round(hit.similarity, 4)
            memory = memory_from(row, Recalled, similarity=similarity, excerpt=excerpt)
            (found.related if hit.related else found.others).append(memory)
    return found


def _excerpted(memory: Recalled) -> ExcerptedMemory:
    clauses = split_clauses(memory.text, memory.title)
    start = memory.text.find(memory.excerpt)
    matched = clauses_overlapping(clauses, start, start + len(memory.excerpt))
    matches = [ClauseMatch(clause=clause, similarity=memory.similarity) for clause in matched]
    return ExcerptedMemory(**structs.asdict(memory), matches=matches, clauses=clauses)
