"""Hindsight's order for what it holds, with the built-in index for what it can't know."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import zip_longest

from msgspec import structs

from sentinel.recall.search.index import Index
from sentinel.recall.search.questions import question_in
from sentinel.recall.search.terms import identifier_terms, named_id_terms, own_id_term
from sentinel.recall.search.types import Filter, Hit, Query
from sentinel.text.words import WORD

# Hindsight cuts a query at 500 tokens, and its embedding model may stop at half of that.
_LONGEST_QUERY = 1_000
_KEPT_ENDING = 300
_LONGEST_LOOK_UP = 200
_SMALLEST_STEP = 0.0001


def query_for(text: str) -> str | None:
    """What to ask Hindsight, which would cut a long text's end off and refuses one of no words."""
    if len(text) > _LONGEST_QUERY:
        text = question_in(text) or text
    if len(text) > _LONGEST_QUERY:
        text = f"{text[: _LONGEST_QUERY - _KEPT_ENDING]} {text[-_KEPT_ENDING:]}"
    return text if WORD.search(text) else None


@dataclass(frozen=True)
class Proposals:
    """`memory_ids` is Hindsight's answer to `text`; `unheld` are serials that it may lack."""

    text: str
    memory_ids: Sequence[str]
    unheld: Collection[int]

    def rank(
        self, index: Index, query: Query, only: Filter, k: int, /, *, by_clause: bool
    ) -> list[Hit]:
        def best(count: int, **narrower: Collection[str] | Collection[int]) -> list[Hit]:
            return index.search(
                query, structs.replace(only, **narrower), count, by_clause=by_clause
            )

        own = best(k)
        if only.standing == "missed":
            return own
        place = {memory_id: at for at, memory_id in enumerate(self.memory_ids)}
        proposed = sorted(best(len(place), memory_ids=place), key=lambda hit: place[hit.memory_id])
        held = [hit for hit in proposed if hit.serial not in self.unheld]
        if by_clause:
            return _in_turns(own, held, k)
        fresh = best(k, serials=self.unheld) if self.unheld else []
        hits = merge(fresh, _descending(held), key=lambda hit: -hit.similarity)
        look_up = self.text if len(self.text) <= _LONGEST_LOOK_UP else ""
        named = named_id_terms(look_up)
        is_exact = not query.is_readable or bool(identifier_terms(look_up))
        # Hindsight splits `CS24-021` into words, doesn't split Chinese, and can't search ids.
        leading = [
            hit
            for at, hit in enumerate(own)
            if own_id_term(hit.memory_id) in named or (is_exact and at == 0 and hit.related)
        ]
        distinct = {hit.serial: hit for hit in (*leading, *hits, *own)}
        return _descending(list(distinct.values())[:k])


def _in_turns(own: list[Hit], proposed: list[Hit], k: int) -> list[Hit]:
    """Each side picks a memory in turn, since Hindsight's chunks are too coarse to find a rule."""
    picks = (hit for turn in zip_longest(own, proposed) for hit in turn if hit)
    hits = {hit.serial: hit for hit in (*proposed, *own)}
    chosen = list(dict.fromkeys(hit.serial for hit in picks))[:k]
    return sorted((hits[serial] for serial in chosen), key=lambda hit: -hit.similarity)


def _descending(hits: list[Hit]) -> list[Hit]:
    """No hit claims more than its own similarity, nor as much as the one ranked above it."""
    lowered: list[Hit] = []
    for hit in hits:
        if lowered and hit.similarity > (most := lowered[-1].similarity - _SMALLEST_STEP):
            hit = structs.replace(hit, similarity=max(round(most, 4), 0.0))
        lowered.append(hit)
    return lowered
