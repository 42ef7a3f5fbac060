"""Finds the clauses that a clause should be read with: its exceptions, definitions and neighbours.

These rules only choose what else is shown, and never judge it. The document's structure does most
of the work, with the few English connectives by which drafters tie one sentence to another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile

from sentinel.text.clauses import HEADING_SEPARATOR, Clause
from sentinel.text.words import content_stems

_EXCEPTION = re.compile(
    r"\b(?:unless|except(?:ions?)?|exempt\w*|however|notwithstanding|otherwise|only (?:if|when)"
    r"|provided that|not appl\w+|waive\w*)\b",
    re.IGNORECASE,
)
_EXCEPTIONS_HEADING = re.compile(r"\b(?:exception|exemption|exclusion|waiver)", re.IGNORECASE)
_DEFINITIONS_HEADING = re.compile(r"\b(?:definition|glossary|terminology|terms$)", re.IGNORECASE)
_REFERS_BACK = re.compile(r"(?:This|These|That|Those|It|They|Such|Otherwise|However|If so|But)\b")
_DEFINES = re.compile(
    r"(?:[^,]{0,40}, )?(?:(?:An?|The)(?: term)? )?[\"“']?([^\"“”:;,]{2,60}?)[\"”']?"
    r" (?:means|shall mean|refers to|(?:is|are) defined as)\b"
)
_GLOSSARY_ENTRY = re.compile(
    r"(?:Term: )?[\"“]?([^\"“”:;]{2,60}?)[\"”]?(?:[:;]| [-–—] | is | are )"
)
_SHORT_FORM = re.compile(r"\((?:the )?(?:[\"“]([^\"“”()]{2,60})[\"”]|([A-Z]{2,8})s?)\)")
_REFERENCE = re.compile(
    r"(?:\b(?:section|clause|paragraph|rule|article|item)s? |§ ?)(\d+(?:\.\d+)*)", re.IGNORECASE
)
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_STATUS = re.compile(r"(?:status|resolution)(?::|$)", re.IGNORECASE)
_LONGEST_TERM = 5
_MOST_ITEMS = 12
_MOST_OF_A_KIND = 2
_NEARBY = 4
# Exceptions are matched to rules by shared words. A word in more exceptions than this says nothing.
_MOST_EXCEPTIONS_PER_WORD = 8


class Qualifiers:
    """Built in one pass over a memory's clauses. Each look-up then costs only its own clause."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._clauses = clauses
        self._status: list[int] = []
        self._definitions: dict[tuple[str, ...], int] = {}
        self._numbered: dict[str, int] = {}
        self._referring: defaultdict[str, list[int]] = defaultdict(list)
        self._exceptions: defaultdict[str, list[int]] = defaultdict(list)
        # By the headings that an exceptions section is under, since it qualifies all beneath them.
        self._exception_sections: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for clause in clauses:
            self._note(clause)
        self._first_words = {term[0] for term in self._definitions}

    def of(self, clause: Clause) -> list[int]:
        """Their positions, most needed first."""
        stems = content_stems(clause.statement) if self._exceptions or self._definitions else []
        found = chain(
            self._status,
            self._completing(clause),
            self._nearby_exceptions(clause),
            self._cross_references(clause),
            self._distant_exceptions(clause, stems),
            islice(self._defining(stems), _MOST_OF_A_KIND),
        )
        return [position for position in dict.fromkeys(found) if position != clause.position]

    def _note(self, clause: Clause) -> None:
        position, headings = clause.position, _headings(clause)
        if clause.kind == "heading":
            return
        innermost = headings[-1] if headings else ""
        if not self._status and (_STATUS.match(clause.text) or _STATUS.match(innermost)):
            self._status.append(position)
        if number := _number(clause):
            self._numbered.setdefault(number, position)
        for number in _REFERENCE.findall(clause.text):
            self._referring[number].append(position)
        sections = [at for at, words in enumerate(headings) if _EXCEPTIONS_HEADING.search(words)]
        if sections:
            self._exception_sections[headings[: sections[0]]].append(position)
        if sections or _EXCEPTION.search(clause.statement):
            for stem in set(content_stems(clause.text)):
                self._exceptions[stem].append(position)
        for term in _terms_defined_by(clause, innermost):
            if 0 < len(stems := tuple(content_stems(term))) <= _LONGEST_TERM:
                self._definitions.setdefault(stems, position)

    def _following(self, clause: Clause, most: int) -> Sequence[Clause]:
        return self._clauses[clause.position + 1 : clause.position + 1 + most]

    def _completing(self, clause: Clause) -> Iterator[int]:
        """What a clause can't be understood without: its list, its answer or its subject."""
        following = self._following(clause, _MOST_ITEMS)
        ending = clause.text[-40:]
        items = takewhile(lambda item: ending in (item.lead_in or ""), following)
        yield from (item.position for item in items)
        if clause.kind == "heading" or clause.text.endswith("?"):
            yield from (each.position for each in following[:_MOST_OF_A_KIND])
        if clause.position and _REFERS_BACK.match(clause.text):
            before = self._clauses[clause.position - 1]
            if before.kind != "heading":
                yield before.position

    def _nearby_exceptions(self, clause: Clause) -> Iterator[int]:
        following = self._following(clause, _NEARBY + _MOST_ITEMS * bool(clause.lead_in))
        for other in takewhile(lambda other: other.kind != "heading", following):
            is_next = other.position == clause.position + 1
            is_a_sibling = "\n" in other.gap and other.lead_in and other.lead_in == clause.lead_in
            refers_back = is_next and _REFERS_BACK.match(other.text)
            if refers_back or (_EXCEPTION.search(other.text) and (is_next or not is_a_sibling)):
                yield other.position
                if other.kind == "lead_in":
                    yield from self._completing(other)

    def _cross_references(self, clause: Clause) -> Iterator[int]:
        for number in _REFERENCE.findall(clause.text)[:_MOST_OF_A_KIND]:
            if number in self._numbered:
                yield self._numbered[number]
        yield from self._referring.get(_number(clause), [])[:_MOST_OF_A_KIND]

    def _distant_exceptions(self, clause: Clause, stems: list[str]) -> list[int]:
        """Those on the clause's subject, and the opening of an exceptions section above it."""
        shared: Counter[int] = Counter()
        for stem in dict.fromkeys(stems):
            if len(holders := self._exceptions.get(stem, ())) <= _MOST_EXCEPTIONS_PER_WORD:
                shared.update(holders)
        headings = _headings(clause)
        general = [
            position
            for depth in range(len(headings), -1, -1)
            for position in self._exception_sections.get(headings[:depth], [])[:_MOST_ITEMS]
        ]
        general.sort(key=lambda position: -shared[position])
        del shared[clause.position]
        least = max(_MOST_OF_A_KIND, len(set(stems)) // 3)
        on_its_subject = [position for position, count in shared.most_common(1) if count >= least]
        return on_its_subject + general[:_MOST_OF_A_KIND]

    def _defining(self, stems: list[str]) -> Iterator[int]:
        for at, stem in enumerate(stems):
            if stem in self._first_words:
                terms = (tuple(stems[at : at + size]) for size in range(_LONGEST_TERM, 0, -1))
                found = (self._definitions[term] for term in terms if term in self._definitions)
                yield from islice(found, 1)


def _headings(clause: Clause) -> tuple[str, ...]:
    return tuple(clause.heading.split(HEADING_SEPARATOR)) if clause.heading else ()


def _number(clause: Clause) -> str:
    """The number that other clauses would call it by: its own, or its section's."""
    own = _SECTION_NUMBER.match(clause.number or "")
    section = _SECTION_NUMBER.match(_headings(clause)[-1]) if clause.heading else None
    return found[0] if (found := own or section) else ""


def _terms_defined_by(clause: Clause, heading: str) -> Iterator[str]:
    is_in_a_glossary = _DEFINITIONS_HEADING.search(heading)
    entry = _DEFINES.match(clause.text) or (is_in_a_glossary and _GLOSSARY_ENTRY.match(clause.text))
    if entry:
        yield entry[1]
    yield from (quoted or initials for quoted, initials in _SHORT_FORM.findall(clause.text))
