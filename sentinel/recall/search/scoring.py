"""How BM25, exact identifiers and the cosine become the score of a passage, and of a clause."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.blob import COUNT_MASK, COUNT_STEPS, TITLE_SHIFT
from sentinel.recall.search.columns import Rows
from sentinel.recall.search.relatedness import MARGIN_OF_THE_SUBJECT, above_floor
from sentinel.recall.search.statistics import Statistics
from sentinel.recall.search.tables import GAIN_STEPS, ClauseTable, PassageTable, TermSet
from sentinel.recall.search.types import Query
from sentinel.recall.search.vectors import Floats, unit

_K1 = 2.5
# A short query asks about a topic, which a title names and a fuller memory covers better. A long
# one describes a case, shares common words by chance, and is like a memory of its own size.
# Each of these pairs slides from the one kind of query to the other.
_SHORT_AND_LONG_QUERY_TERMS = (10, 30)
_B = (0.85, 1.0)
_RARITY_POWER = (1.0, 1.9)
_TITLE_WEIGHT = (1.1, 0.0)
_FULLNESS_WEIGHT = (0.24, -0.08)
_COSINE_WEIGHT = (1.8, 1.5)
_IDENTIFIER_BONUS = (1.5, 0.7)
_NAME_BONUS = (0.35, 0.0)
# A name with this share of a query's weight is what it is about, wherever a passage mentions it.
_SUBJECT_SHARE = (0.05, 0.1)

_BRIEF_AND_FULL_CHARACTERS = (500, 2_000)
_UNREADABLE_COSINE_WEIGHT = 0.1
_OWN_ID_BONUS = 4.0

_CLAUSE_TERM_WEIGHT = 0.17
_USUAL_CLAUSE_TERMS = 16
_PASSAGE_SHARE = 0.2
_RULE_WEIGHT = 0.3
# A heading says where to look, and the clause under it what holds.
_HEADING_PENALTY = 0.15

# The first pass, which only picks the passages to score, keeps to these.
_EXACT_PASSAGES = 10_000
_MOST_FIRST_PASS_TERMS = 32
_MOST_FIRST_PASS_POSTINGS = 60_000


def similarity(scores: Floats) -> Floats:
    """Scores on the scale of 0 to 1 that callers see."""
    return np.tanh(np.maximum(scores, 0) / 1.5)


class PassageScores(NamedTuple):
    """An item for each passage."""

    # For ranking memories as wholes.
    scores: Floats
    # Without regard to the memory's size and title, for a clause to build on.
    plain: Floats
    # For an identifier or an id that the query names.
    bonuses: Floats
    cosines: Floats
    shared_terms: Rows
    shared_weight: Floats
    names_the_subject: NDArray[np.bool_]

    def only(self, places: Rows) -> "PassageScores":
        return PassageScores._make(column[places] for column in self)


class Scorer:
    """One reader's query against one state of an index. No other filter changes a score."""

    def __init__(
        self, query: Query, passages: PassageTable, clauses: ClauseTable, statistics: Statistics
    ) -> None:
        self.query, self._passages, self._clauses = query, passages, clauses
        self._statistics = statistics
        asked = query.terms
        listed = sorted(asked.weights.keys() | asked.named_ids)
        self._terms = TermSet(np.array(listed, np.uint32))
        short, long = _SHORT_AND_LONG_QUERY_TERMS
        self._length = min(max((len(asked.weights) - short) / (long - short), 0), 1)
        self._frequencies = passages.frequencies(self._terms.terms, statistics)
        weights = np.array([asked.weights.get(term, 0) for term in listed], np.float32)
        rarities = statistics.rarities(self._frequencies) ** self._slide(_RARITY_POWER)
        # At unit length, the best match scores about 1 for a query of any size.
        self._weights = unit(weights * rarities)
        is_identifier, is_name, is_id = (
            np.array([term in kind for term in listed], np.bool_)
            for kind in (asked.identifiers, asked.names, asked.named_ids)
        )
        is_subject = is_name & (self._weights**2 >= self._slide(_SUBJECT_SHARE))
        self._is_telling = is_identifier | is_id | is_subject
        self._bonuses = self._slide(_IDENTIFIER_BONUS) * self._weights * is_identifier
        self._bonuses += _OWN_ID_BONUS * is_id
        self._name_bonuses = self._slide(_NAME_BONUS) * self._weights * is_subject
        readability = 1 if query.is_readable else _UNREADABLE_COSINE_WEIGHT
        self._cosine_weight = query.cosine_scale * readability

    @cached_property
    def rough(self) -> Floats:
        """A quick score for every passage, from the query's vector and its most telling terms."""
        passages = self._passages
        direction = unit(self.query.vector - self._statistics.centre)
        if len(passages.slots.values) <= _EXACT_PASSAGES:
            scores: Floats = passages.vectors.cosines(direction[None])[0]
        else:
            scores = passages.sketches.rough_cosines(direction)
        scores *= np.float32(self._cosine_weight)
        for postings in (passages.postings, passages.private_postings):
            sizes = postings.frequencies(self._terms.terms)
            counts = self._frequencies if postings is passages.postings else sizes
            held = counts.nonzero()[0]
            held = held[np.argsort(-(self._weights + self._bonuses)[held])][:_MOST_FIRST_PASS_TERMS]
            held = held[counts[held].cumsum() - counts[held] < _MOST_FIRST_PASS_POSTINGS]
            if len(held):
                rows, steps = postings.find(self._terms.terms[held])
                gains = steps * np.repeat(self._weights[held] / GAIN_STEPS, sizes[held])
                if self._bonuses[held].any():
                    gains += np.repeat(self._bonuses[held], sizes[held])
                np.add.at(scores, rows, gains)
        return scores

    def passages(self, rows: Rows) -> PassageScores:
        """Scores from every term of the query."""
        table = self._passages
        found = table.terms.find(rows, self._terms)

        def by_row(values: NDArray[np.floating | np.bool_]) -> Floats:
            return np.bincount(found.rows, values, len(rows)).astype(np.float32)

        packed, weights = table.counts.values.take(found.places), self._weights.take(found.terms)
        counts, b = packed & COUNT_MASK, self._slide(_B)
        mean_length = self._statistics.mean_length
        norms = COUNT_STEPS * _K1 * (1.01 - b + b / mean_length * table.lengths.values[rows])
        bonuses = by_row(self._bonuses.take(found.terms))
        lexical = by_row(weights * counts / (counts + norms.take(found.rows))) + bonuses
        cosines, apart = self._cosines(rows)
        brief, full = _BRIEF_AND_FULL_CHARACTERS
        fullness = np.log(table.characters.values[rows].clip(brief, full) / full)
        scores = lexical + apart * (self._cosine_weight * self._slide(_COSINE_WEIGHT))
        scores += by_row(weights * (packed >> TITLE_SHIFT)) * (self._slide(_TITLE_WEIGHT) / 255)
        scores += by_row(self._name_bonuses.take(found.terms))
        scores *= np.exp(self._slide(_FULLNESS_WEIGHT) * fullness)
        return PassageScores(
            scores=scores,
            plain=lexical + apart * self._cosine_weight,
            bonuses=bonuses,
            cosines=cosines,
            shared_terms=np.bincount(found.rows, minlength=len(rows)),
            shared_weight=by_row(weights * weights),
            names_the_subject=by_row(self._is_telling.take(found.terms)) > 0,
        )

    def clauses(
        self, rows: Rows, of_passages: PassageScores, parents: Rows
    ) -> tuple[Floats, Floats]:
        """Each clause's score and cosine. `parents` are the places of their passages."""
        table, query = self._clauses, self.query
        cosines, as_a_rule = table.vectors.cosines(
            np.stack([query.vector, query.rule_direction]), rows
        )
        found = table.terms.find(rows, self._terms)
        shared = np.bincount(found.rows, self._weights.take(found.terms), len(rows))
        lexical = shared / (0.75 + 0.25 * found.sizes / _USUAL_CLAUSE_TERMS)
        scores = self._cosine_weight * (cosines + _RULE_WEIGHT * as_a_rule)
        scores += _CLAUSE_TERM_WEIGHT * lexical
        scores += (_PASSAGE_SHARE * of_passages.plain + of_passages.bonuses).take(parents)
        scores -= _HEADING_PENALTY * table.is_heading.values.take(rows)
        return scores, cosines

    def relatedness(self, scores: PassageScores, best_cosines: Floats) -> Floats:
        """How far each passage is above the floor, given the cosine of its closest clause."""
        closeness = np.maximum(scores.cosines, best_cosines) * np.float32(self.query.cosine_scale)
        margins = above_floor(
            closeness=closeness if self.query.is_readable else None,
            shared_terms=scores.shared_terms,
            shared_weight=scores.shared_weight,
            passages=self._statistics.passages,
        )
        return np.where(
            scores.names_the_subject, np.maximum(margins, MARGIN_OF_THE_SUBJECT), margins
        )

    def _cosines(self, rows: Rows) -> tuple[Floats, Floats]:
        """The plain cosines, and those measured from the centre of the namespace."""
        vector = self.query.vector
        centre = np.zeros_like(vector) + self._statistics.centre
        cosines, to_centre = self._passages.vectors.cosines(np.stack([vector, centre]), rows)
        square, shared = float(centre @ centre), float(centre @ vector)
        lengths = np.sqrt(np.maximum(1 + square - 2 * to_centre, 0.01))
        lengths *= math.sqrt(max(1 + square - 2 * shared, 0.01))
        return cosines, (cosines - to_centre + (square - shared)) / lengths

    def _slide(self, setting: tuple[float, float]) -> float:
        return setting[0] + (setting[1] - setting[0]) * self._length
