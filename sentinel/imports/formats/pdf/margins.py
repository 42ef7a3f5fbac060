"""Takes running headers, footers and page numbers off a PDF's pages."""

from collections import defaultdict

from sentinel.imports.formats.pdf.shapes import Item, Line, ends_a_sentence
from sentinel.imports.formats.running_lines import is_a_page_number, running_keys

# As shares of the page's height: where a header may be, and where nothing else usually is.
_MARGIN, _OUTER_MARGIN = 0.16, 0.075
# In points: a browser prints its header this near the edge, and close to the text.
_EDGE = 24
_MOST_LINES = 5
_SAME_PLACE = 4

Key = tuple[bool, str]


def remove_margins(pages: list[list[Item]], heights: list[float], body_size: float) -> list[str]:
    """Remove what runs along the top and bottom of each page, and give its text."""
    edges = [
        (number, is_top, _edge(items, height, is_top))
        for number, (items, height) in enumerate(zip(pages, heights, strict=True))
        for is_top in (True, False)
    ]
    seen: dict[Key, dict[int, float]] = defaultdict(dict)
    for number, is_top, items in edges:
        for item in items:
            for key in running_keys(item.text, number):
                seen[is_top, key][number] = _distance(item, heights[number], is_top)

    def repeats(item: Item, number: int, is_top: bool) -> bool:
        distance = _distance(item, heights[number], is_top)
        for key in running_keys(item.text, number):
            places = seen[is_top, key]
            nearby = (places.get(number + step) for step in (-2, -1, 1, 2))
            is_near = any(at is not None and abs(at - distance) < _SAME_PLACE for at in nearby)
            if is_near and len(places) >= min(3, len(pages) // 2):
                return True
        return False

    removed: list[Item] = []
    for number, is_top, items in edges:
        inwards = pages[number] if is_top else pages[number][::-1]
        count = 0
        for at, item in enumerate(items):
            inner = inwards[at + 1] if at + 1 < len(inwards) else None
            is_outer = _distance(item, heights[number], is_top) < _OUTER_MARGIN * heights[number]
            is_apart = inner is None or _gap(item, inner) > 0.55 * min(item.size, inner.size)
            if not (
                (repeats(item, number, is_top) and not _heads_columns(item, inner, is_outer))
                or _is_a_page_number(item)
                or (is_outer and _is_a_lone_header(item, inner, body_size, number > 0))
            ):
                break
            count = (
                at + 1
                if is_apart or item.top < _EDGE or (is_outer and _is_a_page_number(item))
                else count
            )
        gone = inwards[:count]
        # Pages that are alike from top to bottom have no body to tell a header from.
        if count < len(inwards) or all(map(_is_a_page_number, gone)):
            pages[number][:] = [item for item in pages[number] if not any(item is g for g in gone)]
            removed += gone
    return list(dict.fromkeys(text for item in removed for text in _texts(item)))


def _edge(items: list[Item], height: float, is_top: bool) -> list[Item]:
    outermost = (items if is_top else items[::-1])[:_MOST_LINES]
    return [
        item
        for item in outermost
        if _distance(item, height, is_top) < _MARGIN * height
        and item.baseline - item.top < _MARGIN * height
    ]


def _distance(item: Item, height: float, is_top: bool) -> float:
    return item.top if is_top else height - item.baseline


def _gap(one: Item, other: Item) -> float:
    return max(one.top, other.top) - min(one.baseline, other.baseline)


def _is_a_page_number(item: Item) -> bool:
    if not isinstance(item, Line):
        return False
    # A row of a table may hold a bare number too.
    labels = [part.text for part in item.parts if part.text[0].isupper()]
    return any(map(is_a_page_number, [item.text, *labels]))


def _heads_columns(item: Item, inner: Item | None, is_outer: bool) -> bool:
    """Whether a line that repeats is the header of a table that runs over several pages."""
    if not (isinstance(item, Line) and isinstance(inner, Line)) or _is_a_page_number(item):
        return False
    is_close = _gap(item, inner) < (1.2 if is_outer else 2) * item.size
    return is_close and len(item.parts) > 1 and len(inner.parts) > 1 and item.top < inner.top


def _is_a_lone_header(item: Item, inner: Item | None, body_size: float, is_later: bool) -> bool:
    """A header that no other page repeats is small, over the title, or in mid-sentence."""
    if not inner or not isinstance(item, Line) or ends_a_sentence(item.text):
        return False
    is_over = item.top < inner.top and isinstance(inner, Line)
    interrupts = is_over and is_later and inner.text[0].islower() and not item.text[0].islower()
    is_small = item.size < 0.92 * body_size or (is_over and item.size < 0.85 * inner.size)
    is_apart = _gap(item, inner) > 0.9 * min(body_size, item.size) or item.top < _EDGE
    return is_apart and (is_small or interrupts)


def _texts(item: Item) -> list[str]:
    if isinstance(item, Line):
        return [part.text for part in item.parts]
    cells = (cell for row in item.rows for cell in row)
    return [line.text for cell in cells for line in cell.lines]
