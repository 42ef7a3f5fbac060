"""Ids and dates in an answer's prose that nothing in the prompt gave."""

import re
from collections.abc import Iterable, Iterator

from sentinel.citations.dates import Calendar, Day, find_dates
from sentinel.citations.folding import visible
from sentinel.citations.identifiers import (
    IDENTIFIER,
    names_a_record,
    parts_of,
    pieces_of,
    prefixes_of,
)

_NUMBERED_RECORD = re.compile(
    r"\b(?:incident|ticket|finding|case|issue|memory|ADR|INC) (?:no\. |number |id )?(\d{3,})"
    r"(?![\w-]|[.,]\d| (?:second|minute|hour|day|time)s)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_DIGIT_OR_JOIN = re.compile(r"[\d_‐‑–-]")
_TRAILING_WORD = re.compile(r"(?<=\d)(?:[-_][a-z]{3,})+$")

Parts = tuple[str, ...]


def invented_references(prose: str, sources: Iterable[str], ids: Iterable[str]) -> list[str]:
    """`sources` is read only until every reference is accounted for: put the short ones first."""
    prose = visible(prose)
    prefixes = prefixes_of(ids)
    identifiers = dict(_record_identifiers(prose, prefixes))
    dates = [(prose[date.start : date.end], date.readings) for date in find_dates(prose)]
    calendar = Calendar()
    for source in map(visible, sources):
        if identifiers:
            for parts in _identifiers_given(source):
                identifiers.pop(parts, None)
        if dates:
            for date in find_dates(source):
                calendar.add(date.readings)
            for year in set(_YEAR.findall(source)):
                calendar.add((Day(int(year), None, None),))
            dates = [(written, days) for written, days in dates if not calendar.holds(days)]
        if not identifiers and not dates:
            break
    return list(dict.fromkeys([*identifiers.values(), *(written for written, _ in dates)]))


def _record_identifiers(prose: str, prefixes: frozenset[str]) -> Iterator[tuple[Parts, str]]:
    for token in filter(_DIGIT_OR_JOIN.search, IDENTIFIER.findall(prose)):
        # "INC-2041-style" speaks of INC-2041.
        identifier = _TRAILING_WORD.sub("", token)
        if names_a_record(identifier, prefixes):
            yield parts_of(identifier), identifier
    for found in _NUMBERED_RECORD.finditer(prose):
        yield parts_of(found[1]), found[0]


def _identifiers_given(source: str) -> Iterator[Parts]:
    """A bare number is read with the word before it, so that "ADR 12" gives ADR-12."""
    tokens = IDENTIFIER.findall(source)
    for previous, token in set(zip(["", *tokens], tokens, strict=False)):
        if not token.isalpha():
            is_number = token.lstrip("#").isdigit()
            yield from pieces_of(parts_of(f"{previous} {token}" if is_number else token))
