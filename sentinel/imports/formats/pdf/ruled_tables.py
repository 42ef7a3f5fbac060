"""Finds the tables that a page's rules draw. pdfplumber works out their cells."""

from bisect import bisect_left
from typing import Any

from sentinel.imports.formats.pdf.shapes import (
    Box,
    PageItem,
    PdfPage,
    PlacedCell,
    PlacedTable,
    Word,
    lines_of,
)

_TOLERANCE = 3
# More than this is a chart or a map.
_MOST_RULES = 6_000
_MOST_CROSSINGS = 4_000

Edge = dict[str, Any]


def items_of(page: PdfPage) -> list[PageItem]:
    """A page's ruled tables and its other lines, from the top down."""
    words = page.words
    tables = []
    for boxes in _cell_boxes(page.rules):
        within = {box: _within(box, words) for box in boxes}
        # A frame round a page, or a box beside its icon, has words in one column only.
        if len({box.left for box, held in within.items() if held}) > 1:
            tables.append(_table(within, page))
            taken = {id(word) for held in within.values() for word in held}
            words = [word for word in words if id(word) not in taken]
    return sorted([*lines_of(words), *tables], key=lambda item: item.top)


def _within(box: Box, words: list[Word]) -> list[Word]:
    return [w for w in words if box.top < w.baseline < box.bottom + 4 and box.holds(*w.centre)]


def _table(within: dict[Box, list[Word]], page: PdfPage) -> PlacedTable:
    lefts, tops = sorted({box.left for box in within}), sorted({box.top for box in within})
    rows: list[list[PlacedCell]] = [[] for _ in tops]
    for box, words in sorted(within.items()):
        # Narrow columns often have their headers on end.
        turned = [word for word in page.turned_words if box.holds(*word.centre)]
        page.turned_words = [word for word in page.turned_words if word not in turned]
        lines = lines_of(words) + [line for word in turned for line in lines_of([word])]
        row = bisect_left(tops, box.top)
        columns = bisect_left(lefts, box.right) - bisect_left(lefts, box.left)
        rows[row].append(PlacedCell(lines, box, columns, bisect_left(tops, box.bottom) - row))
    _fill_gaps(rows, lefts)
    right, bottom = max(box.right for box in within), max(box.bottom for box in within)
    return PlacedTable(rows, Box(lefts[0], tops[0], right, bottom))


def _fill_gaps(rows: list[list[PlacedCell]], lefts: list[float]) -> None:
    """Put an empty cell wherever none is drawn, so that the rest keep their columns."""
    covered: set[tuple[int, int]] = set()
    for number, row in enumerate(rows):
        for cell in row:
            first = bisect_left(lefts, cell.box.left)
            covered.update(
                (number + down, first + along)
                for down in range(cell.rows)
                for along in range(cell.columns)
            )
        for column, left in enumerate(lefts):
            if (number, column) not in covered:
                row.append(PlacedCell([], Box(left, 0, left, 0)))
        row.sort(key=lambda cell: cell.box.left)


def _cell_boxes(rules: list[Box]) -> list[list[Box]]:
    upright = sum(rule.height > rule.width for rule in rules)
    if not 0 < upright < len(rules) <= _MOST_RULES:
        return []
    from pdfplumber import table

    edges = table.merge_edges([*map(_edge, rules)], *[_TOLERANCE] * 4)
    upright = sum(edge["orientation"] == "v" for edge in edges)
    if upright * (len(edges) - upright) > _MOST_CROSSINGS:
        return []
    edges = table.merge_edges(edges + _outer_edges(edges), *[_TOLERANCE] * 4)
    crossings = table.edges_to_intersections(edges, _TOLERANCE, _TOLERANCE)
    tables = table.cells_to_tables(table.intersections_to_cells(crossings))
    return [[Box(*cell) for cell in cells] for cells in tables]


def _outer_edges(edges: list[Edge]) -> list[Edge]:
    """Close the cells that lack an outer border, by design or because a page break cut them."""
    across = [_box(edge) for edge in edges if edge["orientation"] == "h"]
    down = [_box(edge) for edge in edges if edge["orientation"] == "v"]
    added: set[Box] = set()
    for rule in across:
        if met := [other for other in down if _cross(rule, other)]:
            top, bottom = min(each.top for each in met), max(each.bottom for each in met)
            added.update(Box(rule.left, y, rule.right, y) for y in (top, bottom))
    for rule in down:
        if len(met := [other for other in across if _cross(other, rule)]) > 1:
            left, right = min(each.left for each in met), max(each.right for each in met)
            added.update(Box(x, rule.top, x, rule.bottom) for x in (left, right))
    return [_edge(rule) for rule in sorted(added)]


def _cross(across: Box, down: Box) -> bool:
    return (
        across.left - _TOLERANCE <= down.left <= across.right + _TOLERANCE
        and down.top - _TOLERANCE <= across.top <= down.bottom + _TOLERANCE
    )


def _edge(rule: Box) -> Edge:
    left, top, right, bottom = rule
    if is_across := rule.width >= rule.height:
        top = bottom = (top + bottom) / 2
    else:
        left = right = (left + right) / 2
    return {
        **{"x0": left, "x1": right, "top": top, "doctop": top, "bottom": bottom},
        **{"width": right - left, "height": bottom - top, "orientation": "h" if is_across else "v"},
    }


def _box(edge: Edge) -> Box:
    return Box(edge["x0"], edge["top"], edge["x1"], edge["bottom"])
