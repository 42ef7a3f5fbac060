"""Takes running headers, footers and page numbers off a PDF's pages."""

from collections import defaultdict

from sentinel.imports.formats.pdf.shapes import PageItem, TextLine, ends_a_sentence
from sentinel.imports.formats.running_lines import is_a_page_number, running_keys

# As shares of the page's height: where a header may be, and where nothing else usually is.
_MARGIN, _OUTER_MARGIN = 0.16, 0.075
# In points: a browser prints its header this near the edge, and close to the text.
_EDGE = 24
_MOST_LINES = 5
_SAME_PLACE = 4


def remove_margins(
    pages: list[list[PageItem]], heights: list[float], body_size: float
) -> list[str]:
    """Remove what runs along the top and bottom of each page, and give its text."""
    removed: list[PageItem] = []
    for is_top in (True, False):
        margin = _Margin(pages, heights, body_size, is_top)
        found = [margin.running_items(number) for number in range(len(pages))]
        for items, gone in zip(pages, found, strict=True):
            items[:] = items[len(gone) :] if is_top else items[: len(items) - len(gone)]
            removed += gone
    return list(dict.fromkeys(text for item in removed for text in _texts(item)))


class _Margin:
    """The top, or the bottom, of every page."""

    def __init__(
        self, pages: list[list[PageItem]], heights: list[float], body_size: float, is_top: bool
    ) -> None:
        self._heights, self._body_size, self._is_top = heights, body_size, is_top
        self._inwards = [items if is_top else items[::-1] for items in pages]
        # By what a line shares with others: each page that has it, and how far in it stands.
        self._places: dict[str, dict[int, float]] = defaultdict(dict)
        for number in range(len(pages)):
            for item in self._outermost(number):
                for key in self._keys(item, number):
                    self._places[key][number] = self._distance(item, number)

    def running_items(self, number: int) -> list[PageItem]:
        """The outermost items of a page that are no part of its text, and stand apart from it."""
        items = self._inwards[number]
        count = 0
        for at, item in enumerate(self._outermost(number)):
            inner = items[at + 1] if at + 1 < len(items) else None
            is_outer = self._distance(item, number) < _OUTER_MARGIN * self._heights[number]
            is_a_figure = item.text.isdecimal() and int(item.text[:9]) > len(self._inwards)
            is_a_number = _is_a_page_number(item) and not is_a_figure
            if not (
                is_a_number
                or (self._repeats(item, number) and not _heads_columns(item, inner, is_outer))
                or (is_outer and _is_a_lone_header(item, inner, self._body_size, number > 0))
            ):
                break
            is_apart = inner is None or _gap(item, inner) > 0.55 * min(item.size, inner.size)
            if is_apart or item.top < _EDGE or (is_outer and is_a_number):
                count = at + 1
        # Where a whole page repeats, it is text that was printed twice.
        is_whole_page = count == len(items) and not any(map(_is_a_page_number, items))
        return [] if is_whole_page else items[:count]

    def _outermost(self, number: int) -> list[PageItem]:
        depth = _MARGIN * self._heights[number]
        return [
            item
            for item in self._inwards[number][:_MOST_LINES]
            if max(self._distance(item, number), item.baseline - item.top) < depth
        ]

    def _distance(self, item: PageItem, number: int) -> float:
        return item.top if self._is_top else self._heights[number] - item.baseline

    def _keys(self, item: PageItem, number: int) -> list[str]:
        """What it may share with other pages. A heading's number is not taken for the page's."""
        is_outer = self._distance(item, number) < _OUTER_MARGIN * self._heights[number]
        if not is_outer and (item.size > self._body_size or ends_a_sentence(item.text)):
            return [item.text]
        parts = item.parts if isinstance(item, TextLine) and len(item.parts) > 1 else []
        own_numbers = [part.text for part in parts[:1] + parts[-1:] if part.text.isdigit()]
        return [
            *running_keys(item.text, number),
            *(key for text in own_numbers for key in running_keys(text, number) if key != text),
        ]

    def _repeats(self, item: PageItem, number: int) -> bool:
        distance = self._distance(item, number)
        for places in (self._places[key] for key in self._keys(item, number)):
            nearby = (places.get(number + step) for step in (-2, -1, 1, 2))
            is_near = any(at is not None and abs(at - distance) < _SAME_PLACE for at in nearby)
            if is_near and len(places) >= min(3, len(self._inwards) // 2):
                return True
        return False


def _gap(one: PageItem, other: PageItem) -> float:
    return max(one.top, other.top) - min(one.baseline, other.baseline)


def _is_a_page_number(item: PageItem) -> bool:
    if not isinstance(item, TextLine):
        return False
    # A row of a table may hold a bare number too.
    labels = [part.text for part in item.parts if part.text[0].isupper()]
    return any(map(is_a_page_number, [item.text, *labels]))


def _heads_columns(item: PageItem, inner: PageItem | None, is_outer: bool) -> bool:
    """Whether a line that repeats is the header of a table that runs over several pages."""
    if not (isinstance(item, TextLine) and isinstance(inner, TextLine)) or _is_a_page_number(item):
        return False
    is_close = _gap(item, inner) < (1.2 if is_outer else 2) * item.size
    return is_close and len(item.parts) > 1 and len(inner.parts) > 1 and item.top < inner.top


def _is_a_lone_header(
    item: PageItem, inner: PageItem | None, body_size: float, is_later: bool
) -> bool:
    """Whether a line that no page repeats is small, over the title, or in mid-sentence."""
    if not inner or not isinstance(item, TextLine) or ends_a_sentence(item.text):
        return False
    is_over = item.top < inner.top and isinstance(inner, TextLine)
    interrupts = is_over and is_later and inner.text[0].islower() and not item.text[0].islower()
    is_small = item.size < 0.92 * body_size or (is_over and item.size < 0.85 * inner.size)
    is_apart = _gap(item, inner) > 0.9 * min(body_size, item.size) or item.top < _EDGE
    return is_apart and (is_small or interrupts)


def _texts(item: PageItem) -> list[str]:
    if isinstance(item, TextLine):
        return [part.text for part in item.parts]
    cells = (cell for row in item.rows for cell in row)
    return [line.text for cell in cells for line in cell.lines]
