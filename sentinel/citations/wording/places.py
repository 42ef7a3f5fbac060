"""A word that a claim and its evidence share, seen in its place in each."""

from collections.abc import Iterable
from typing import NamedTuple

from sentinel.citations.wording.reading import Reading, counterparts
from sentinel.citations.wording.terms import Term


class Place(NamedTuple):
    term: Term
    text: Reading

    @property
    def clause(self) -> list[Term]:
        return self.text.clause_of(self.term)

    @property
    def phrase(self) -> list[Term]:
        return self.text.phrase_of(self.term)

    def counterparts_in(self, other: Reading) -> list["Place"]:
        return [Place(term, other) for term in counterparts(self.term, self.text, other)]

    def clause_has(self, words: frozenset[str]) -> bool:
        return any(term.word in words for term in self.clause)

    def __str__(self) -> str:
        at, denial = self.term.at, self.term.denied_by
        first = min(at - 3, denial.at if denial else at)
        shown = [term for term in self.clause if first <= term.at <= at + 3]
        return '"' + " ".join(term.text for term in shown if term.kind != "mark") + '"'


def content_keys(terms: Iterable[Term]) -> set[str]:
    return {term.key for term in terms if term.is_content}


def is_same_statement(said: Place, given: Place) -> bool:
    """Whether a shared word is more than a coincidence between two different statements."""
    key = said.term.key
    clause = given.clause
    if content_keys(clause) == {key} or content_keys(said.clause) <= content_keys(clause):
        return True
    there = content_keys(given.phrase) | given.text.nearby(given.term).keys()
    if given.phrase[0].word == "and":
        there |= content_keys(term for term in clause if term.phrase == clause[0].phrase)
    for part in (said.phrase, said.clause):
        if shared := (content_keys(part) - {key}) & given.text.by_key.keys():
            return 2 * len(shared & there) >= len(shared)
    return True
