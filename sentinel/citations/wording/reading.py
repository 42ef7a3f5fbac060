"""A text's terms, indexed so that another text can be lined up with them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from sentinel.citations.dates import Calendar, Day
from sentinel.citations.wording.lexicon import Meaning
from sentinel.citations.wording.stance import MOST_SCOPE, mark_stance
from sentinel.citations.wording.terms import Term, read_sentences
from sentinel.text.identifiers import parts_of, pieces_of

Key = TypeVar("Key")

_NEARBY = 6
_LONGEST_SLOT = 4
# With this many neighbours in common, by `same_slot`, one place was copied from the other.
COPIED_SLOT = 5
_LONGEST_ACRONYM = 6
# Enough for any sentence, and a bound on the work that one repeated word can cause.
MOST_CANDIDATES = 30


class Reading:
    """Nothing is read until it is asked for: most claims never need the wider evidence."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def terms(self) -> list[Term]:
        terms: list[Term] = []
        for sentence in read_sentences(self._text):
            for term in sentence:
                term.at = len(terms)
                terms.append(term)
            sentence[0].opens_sentence = True
            mark_stance(sentence)
        return terms

    @cached_property
    def content(self) -> list[Term]:
        return [term for term in self.terms if term.is_content]

    @cached_property
    def by_key(self) -> dict[str, list[Term]]:
        return _grouped((term.key, term) for term in self.content)

    @cached_property
    def by_kind(self) -> dict[str, list[Term]]:
        return _grouped((term.kind, term) for term in self.content)

    @cached_property
    def by_meaning(self) -> dict[Meaning, list[Term]]:
        return _grouped((term.meaning, term) for term in self.terms)

    def phrase_of(self, term: Term) -> list[Term]:
        return [one for one in self._within_reach(term) if one.phrase == term.phrase]

    def clause_of(self, term: Term) -> list[Term]:
        return [one for one in self._within_reach(term) if one.clause == term.clause]

    def _within_reach(self, term: Term) -> list[Term]:
        return self.terms[max(0, term.at - MOST_SCOPE) : term.at + MOST_SCOPE]

    def beside(self, term: Term, step: int) -> Term | None:
        """The term so many places on, if it is in the same text."""
        at = term.at + step
        return self.terms[at] if 0 <= at < len(self.terms) else None

    def nearby(self, term: Term) -> dict[str, float]:
        """The keys around a term. The closer, the more they weigh."""
        weights: dict[str, float] = {}
        for other in self.terms[max(0, term.at - _NEARBY) : term.at + _NEARBY + 1]:
            if other.is_content and other is not term:
                weight = (1 if other.clause == term.clause else 0.3) / abs(
                    other.at - term.at
                ) ** 0.5
                weights[other.key] = max(weight, weights.get(other.key, 0))
        return weights

    @cached_property
    def calendar(self) -> Calendar:
        calendar = Calendar()
        for term in self.content:
            calendar.add(term.days)
            if term.quantity and not term.quantity.dimension and term.text.isdecimal():
                calendar.add((Day(int(term.text), None, None),))
        return calendar

    @cached_property
    def labels(self) -> set[tuple[str, ...]]:
        """Identifiers, their pieces, and each bare number with the word before it ("SOC 2")."""
        labels: set[tuple[str, ...]] = set()
        for previous, term in zip([None, *self.terms], self.terms, strict=False):
            if term.kind == "identifier":
                labels.update(pieces_of(parts_of(term.text)))
            if previous and term.text[0].isdigit():
                labels.add(parts_of(f"{previous.text} {term.text}"))
        return labels

    @cached_property
    def has_conditions(self) -> bool:
        return any(term.is_exception or term.word in ("only", "solely") for term in self.terms)

    @cached_property
    def runs_of_four(self) -> set[tuple[tuple[str, bool] | None, ...]]:
        keys = [None, *((term.key, term.is_opposite) for term in self.terms), None]
        return {tuple(keys[at : at + 4]) for at in range(len(keys) - 3)}

    @cached_property
    def acronyms(self) -> set[str]:
        return {term.text.removesuffix("s").casefold() for term in self.content if term.is_acronym}

    @cached_property
    def spelled_out(self) -> dict[str, list[Term]]:
        """Each run of words, under the acronym that it would make."""
        runs: dict[str, list[Term]] = {}
        for start, first in enumerate(self.terms):
            if first.kind == "word":
                window = self.terms[start : start + _LONGEST_ACRONYM]
                for run in (window, [term for term in window if term.is_content]):
                    for length in range(2, len(run) + 1):
                        runs.setdefault("".join(t.word[0] for t in run[:length]), run[:length])
        return runs


def _grouped(pairs: Iterable[tuple[Key, Term]]) -> dict[Key, list[Term]]:
    groups = defaultdict(list)
    for key, term in pairs:
        groups[key].append(term)
    return dict(groups)


def counterparts(term: Term, own: Reading, other: Reading) -> list[Term]:
    """The uses of a term in the other text whose neighbours are most like its own."""
    candidates = other.by_key.get(term.key, [])[:MOST_CANDIDATES]
    if len(candidates) < 2:
        return candidates
    around = own.nearby(term)
    likeness = [
        sum(weight * around.get(key, 0) for key, weight in other.nearby(candidate).items())
        + 0.2 * same_slot(term, own, candidate, other)
        for candidate in candidates
    ]
    best = max(likeness)
    return [one for one, alike in zip(candidates, likeness, strict=True) if alike >= 0.85 * best]


def same_slot(term: Term, own: Reading, rival: Term, other: Reading) -> int:
    """How many terms in a row, to the left and to the right, the two have in common."""
    count = 0
    for direction in (-1, 1):
        for step in range(direction, direction * (_LONGEST_SLOT + 1), direction):
            mine, theirs = own.beside(term, step), other.beside(rival, step)
            if not mine or not theirs:
                count += mine is theirs
                break
            if mine.key != theirs.key:
                break
            count += 1
    return count
