"""How BM25, exact identifiers and the cosine become one score."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.blob import COUNT_STEPS
from sentinel.recall.search.postings import Postings
from sentinel.recall.search.relatedness import is_related
from sentinel.recall.search.types import Query

Scores = NDArray[np.float32]

_K1 = 2.5
# A short query asks about a topic, which a fuller memory covers better. A long one describes a
# case, and a long memory shares its words by chance. Settings slide between the two.
_SHORT_AND_LONG_QUERY_TERMS = (10, 30)
_B = (0.5, 0.8)
_FULLNESS_POWER = (0.1, 0.0)
_BRIEF_AND_FULL_CHARACTERS = (500, 2_000)

_MOST_QUERY_TERMS = 32
# Counted as if present, so that a namespace of three memories has sane term weights.
_UNSEEN_PASSAGES = 20
_COSINE_WEIGHT = 1.0
_UNREADABLE_COSINE_WEIGHT = 0.1
_IDENTIFIER_BONUS = 0.5
_OWN_ID_BONUS = 2.0
# A name with this share of a query's weight is what it is about, wherever a passage mentions it.
_SUBJECT_SHARE = 0.15


def fullness(characters: NDArray[Any]) -> NDArray[Any]:
    """The logarithm of a memory's size against a full one's; 0 at most."""
    brief, full = _BRIEF_AND_FULL_CHARACTERS
    logarithm: NDArray[Any] = np.log(np.clip(characters, brief, full) / full)
    return logarithm


def similarity(score: float) -> float:
    return math.tanh(score / 1.5)


class Scorer:
    """One query against one state of an index. No score depends on the search's filter."""

    def __init__(self, query: Query, postings: Postings, lengths: Scores, held: int) -> None:
        self.query = query
        self._held = held
        position = len(query.terms), _SHORT_AND_LONG_QUERY_TERMS
        b = float(np.interp(*position, _B))
        self._fullness_power = float(np.interp(*position, _FULLNESS_POWER))

        frequencies = postings.frequencies(query.terms)
        weights = query.weights * np.log((held + _UNSEEN_PASSAGES) / (frequencies + 0.5))
        # At unit length, the best match scores about 1 for a query of any size.
        weights = (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)
        kept = np.argsort(-weights * (frequencies > 0), kind="stable")[:_MOST_QUERY_TERMS]
        self._weights, self._is_identifier = weights[kept], query.is_identifier[kept]
        is_subject = query.is_name[kept] & (self._weights**2 >= _SUBJECT_SHARE)
        self._is_telling = self._is_identifier | is_subject
        self._rows, counts = postings.find(query.terms[kept])
        frequencies = frequencies[kept]
        self._ends = np.cumsum(frequencies)

        mean_length = float(lengths.sum()) / held or 1
        gains = lengths.take(self._rows)
        gains *= COUNT_STEPS * _K1 * b / mean_length
        gains += COUNT_STEPS * _K1 * (1 - b)
        gains += counts
        np.divide(counts, gains, out=gains)
        for at in np.flatnonzero(self._is_identifier):
            gains[self._ends[at] - frequencies[at] : self._ends[at]] += _IDENTIFIER_BONUS
        gains *= np.repeat(self._weights, frequencies)
        self.lexical: Scores = np.zeros(len(lengths), np.float32)
        np.add.at(self.lexical, self._rows, gains)

        self._named_rows, _ = postings.find(query.named_ids)
        self.lexical[self._named_rows] += _OWN_ID_BONUS

    def fuse(self, lexical: Scores, cosines: Scores, fullness: Scores) -> Scores:
        weight = _COSINE_WEIGHT if self.query.is_readable else _UNREADABLE_COSINE_WEIGHT
        scores = lexical + weight * self._above_chance(cosines)
        if self._fullness_power:
            scores *= np.exp(self._fullness_power * fullness)
        return scores

    def related(self, rows: NDArray[np.intp], cosines: Scores) -> NDArray[np.bool_]:
        is_asked = np.zeros(len(self.lexical), np.bool_)
        is_asked[rows] = True
        found = np.flatnonzero(is_asked.take(self._rows))
        terms = np.searchsorted(self._ends, found, "right")
        holds = rows[:, None] == self._rows[found]
        is_named = (rows[:, None] == self._named_rows).any(axis=1)
        is_exact: NDArray[np.bool_] = is_named | holds @ self._is_telling[terms]
        return is_exact | is_related(
            closeness=self._above_chance(cosines) if self.query.is_readable else None,
            shared_terms=holds.sum(axis=1),
            shared_weight=holds @ self._weights[terms] ** 2,
            passages=self._held,
        )

    def _above_chance(self, cosines: Scores) -> Scores:
        chance = self.query.chance_cosine
        return np.maximum((cosines - chance) / (1 - chance), np.float32(0))
