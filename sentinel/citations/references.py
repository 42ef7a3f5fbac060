"""Ids and dates in an answer's prose that nothing in the prompt gave."""

import re
from collections.abc import Iterable, Iterator

from sentinel.citations.dates import Calendar, Day, find_dates
from sentinel.citations.folding import visible
from sentinel.text.identifiers import (
    IDENTIFIER,
    Parts,
    parts_of,
    pieces_of,
    record_ids_in,
)

_NUMBERED_RECORD = re.compile(
    r"\b(?:incident|ticket|finding|case|issue|memory|ADR|INC) (?:no\. |number |id )?(\d{3,})"
    r"(?![\w-]|[.,]\d| (?:second|minute|hour|day|time)s)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def invented_references(prose: str, sources: Iterable[str], ids: Iterable[str]) -> list[str]:
    """`sources` is read only until every reference is accounted for: put the short ones first."""
    prose = visible(prose)
    identifiers = dict(_record_identifiers(prose, ids))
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


def _record_identifiers(prose: str, ids: Iterable[str]) -> Iterator[tuple[Parts, str]]:
    for identifier in record_ids_in(prose, ids):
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
