"""Puts a page in reading order. Text that stands side by side is either columns or a table."""

from collections.abc import Iterator
from itertools import pairwise

from sentinel.imports.formats.blocks import BULLET
from sentinel.imports.formats.pdf.shapes import (
    WIDE_GAP,
    Extent,
    PageItem,
    TextLine,
    ends_a_sentence,
    lines_of,
    runs_on,
)
from sentinel.imports.formats.pdf.unruled_tables import unruled_table

_DEEPEST = 4
_FULL_LINE_WORDS = 6


def in_reading_order(
    items: list[PageItem], depth: int = 0
) -> Iterator[tuple[list[PageItem], bool]]:
    """Runs of lines that are read downwards, each with whether it is one of several columns."""
    run: list[PageItem] = []
    at = 0
    while at < len(items):
        band, gutters = _band(items, at) if depth < _DEEPEST else ([], [])
        if band and (columns := _text_columns(band, gutters)):
            yield run, depth > 0
            bottom = _bottom(columns)
            run, at = [], at + sum(item.top < bottom for item in band)
            for column in columns:
                yield from in_reading_order([i for i in column if i.top < bottom], depth + 1)
        elif band and (found := unruled_table(items[at : at + len(band)], gutters)):
            table, line_count = found
            run.append(table)
            at += line_count
        else:
            run.append(items[at])
            at += 1
    yield run, depth > 0


def _band(items: list[PageItem], start: int) -> tuple[list[PageItem], list[Extent]]:
    """The lines from `start` on that a strip of white runs down between, and those strips."""
    first = items[start]
    is_level_with_next = start + 1 < len(items) and items[start + 1].top < first.baseline + 2
    if not (is_level_with_next or (isinstance(first, TextLine) and len(first.parts) > 1)):
        return [], []
    narrowest = WIDE_GAP * min(item.size for item in items[start : start + 3])
    filled = _merged(_spans(first), narrowest)
    end = start + 1
    while end < len(items):
        wider = _merged(filled + _spans(items[end]), narrowest)
        # A line that leaves no gap between the same two neighbours ends the band.
        if len(wider) < 2 or (len(filled) > 1 and not _share_a_gutter(filled, wider)):
            break
        filled, end = wider, end + 1
    gutters = _gutters(filled)
    return (items[start:end], gutters) if end - start > 1 and gutters else ([], [])


def _spans(item: PageItem) -> list[Extent]:
    return [
        (each.left, each.right) for each in (item.parts if isinstance(item, TextLine) else [item])
    ]


def _merged(spans: list[Extent], narrowest: float) -> list[Extent]:
    merged: list[Extent] = []
    for left, right in sorted(spans):
        if merged and left - merged[-1][1] < narrowest:
            merged[-1] = (merged[-1][0], max(merged[-1][1], right))
        else:
            merged.append((left, right))
    return merged


def _gutters(filled: list[Extent]) -> list[Extent]:
    return [(before[1], after[0]) for before, after in pairwise(filled)]


def _share_a_gutter(before: list[Extent], after: list[Extent]) -> bool:
    return any(a < d and c < b for a, b in _gutters(before) for c, d in _gutters(after))


def _text_columns(band: list[PageItem], gutters: list[Extent]) -> list[list[PageItem]] | None:
    """The band as columns, if each holds running text of its own."""
    cuts = [float("-inf"), *((left + right) / 2 for left, right in gutters), float("inf")]
    columns = [_between(band, left, right) for left, right in pairwise(cuts)]
    if not all(map(_is_running_text, columns)) or _pairs_up(columns):
        return None
    return columns


def _bottom(columns: list[list[PageItem]]) -> float:
    """Where the columns end: at a heading just under them all, or else at their last line."""
    first, second = columns[:2]
    end = max(column[-1].baseline for column in columns[1:])
    for before, item in pairwise(first):
        if (
            item.top > end
            and isinstance(item, TextLine)
            and item.top - before.baseline > item.size / 2
        ):
            is_a_heading = item.is_bold or item.size > before.size + 0.5
            is_level = before.baseline < end + 3 * before.size
            if is_a_heading and is_level and not runs_on(first[-1].text, second[0].text):
                return item.top - 0.1
            break
    return float("inf")


def _between(band: list[PageItem], left: float, right: float) -> list[PageItem]:
    words = [
        w
        for item in band
        if isinstance(item, TextLine)
        for w in item.words
        if left < w.left < right
    ]
    tables = [item for item in band if not isinstance(item, TextLine) and left < item.left < right]
    return sorted([*lines_of(words), *tables], key=lambda item: item.top)


def _is_running_text(column: list[PageItem]) -> bool:
    texts = [item.text for item in column]
    in_sentences = sum(
        not isinstance(item, TextLine)
        or bool(item.marker and len(item.words) > 2)
        or len(item.words) >= _FULL_LINE_WORDS
        or (len(item.text) > 12 * len(item.words) and not item.text.isascii())
        or (len(item.words) > 1 and (ends_a_sentence(item.text) or runs_on(item.text, following)))
        for item, following in zip(column, [*texts[1:], ""], strict=True)
    )
    wraps = sum(runs_on(*pair) and pair[0].count(" ") > 1 for pair in pairwise(texts))
    has_a_sentence = (
        any(ends_a_sentence(text) or "\n" in text for text in texts)
        or wraps * 2 >= len(texts)
        or len(texts) > 8
    )
    has_bullets = sum(text.startswith(f"{BULLET} ") for text in texts) > 1
    return has_bullets or (has_a_sentence and in_sentences * 2 >= len(column))


def _pairs_up(columns: list[list[PageItem]]) -> bool:
    """Whether the columns have a header, and their sentences start level: a table of prose."""
    starts = []
    for column in columns:
        heading, *lines = column
        is_a_header = isinstance(heading, TextLine) and len(heading.words) < _FULL_LINE_WORDS
        if not (lines and is_a_header) or ends_a_sentence(heading.text):
            return False
        if runs_on(heading.text, lines[0].text) or any(
            getattr(each, "marker", "") for each in lines
        ):
            return False
        starts.append(
            {
                round(line.baseline)
                for before, line in pairwise(column)
                if before is heading or (ends_a_sentence(before.text) and line.text[0].isupper())
            }
        )
    level = set.intersection(*starts)
    return len(level) >= max(2, 0.7 * min(map(len, starts)))
