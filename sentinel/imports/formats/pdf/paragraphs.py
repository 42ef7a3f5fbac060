"""Joins a PDF's lines into paragraphs, headings and list items, across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from sentinel.imports.formats.blocks import BULLET, ContentBlock, Grid, GridCell, Paragraph
from sentinel.imports.formats.pdf.continued_tables import extend_table
from sentinel.imports.formats.pdf.hyphens import LineJoiner
from sentinel.imports.formats.pdf.shapes import (
    PageItem,
    PlacedCell,
    PlacedTable,
    TextLine,
    ends_a_sentence,
    runs_on,
)
from sentinel.text.words import STOP_WORDS

_FIELD = re.compile(r"[A-Z][\w /()'-]{0,40}:(?: |$)")
_NUMBERED = re.compile(r"\w", re.ASCII)
_SAME_SIZE = 0.6
_HEADING_SIZE = 1.07
_SAME_INDENT = 4
_USUAL_PITCH = 1.3
_MOST_HEADING_LINES = 3


class Run(NamedTuple):
    """Lines that are read downwards, and the edges of the column that they are set in."""

    items: list[PageItem]
    left: float
    right: float


@dataclass
class _Group:
    """The lines of one paragraph. `run` is that of its last line."""

    lines: list[TextLine]
    run: Run
    marker: str
    indent: float
    text_indent: float

    @property
    def room(self) -> float:
        """What is left of its last line."""
        return self.run.right - self.lines[-1].right


class Typesetting:
    """A document's habits: the size of its text, the space between its lines, and its words."""

    def __init__(self, runs: list[Run], body_size: float) -> None:
        self._body_size = body_size
        self._joiner = LineJoiner(item.text for run in runs for item in run.items)
        pitches = Counter(
            round((line.baseline - before.baseline) / line.size, 1)
            for run in runs
            for before, line in pairwise(run.items)
            if isinstance(before, TextLine)
            and isinstance(line, TextLine)
            and runs_on(before.text, line.text)
        )
        self._pitch = max(pitches.most_common(1)[0][0], 1.1) if pitches else _USUAL_PITCH

    def blocks(self, runs: list[Run]) -> list[ContentBlock]:
        groups = self._groups(runs)
        sizes = sorted(
            {round(g.lines[0].size) for g in groups if isinstance(g, _Group) and self._is_large(g)},
            reverse=True,
        )
        # The largest size is the title's only if the document opens with it, and drops it then.
        later = [round(g.lines[0].size) for g in groups[6:] if isinstance(g, _Group)]
        first_level = 2 if sizes and sizes[0] in later else 1
        levels = {size: first_level + rank for rank, size in enumerate(sizes)}
        blocks: list[ContentBlock] = []
        open_items: list[_Group] = []
        for group in groups:
            if isinstance(group, PlacedTable):
                blocks.append(self._grid(group))
                continue
            while open_items and not _is_under(group, open_items[-1]):
                open_items.pop()
            blocks.append(paragraph := self._paragraph(group))
            paragraph.indent = len(open_items)
            if self._is_large(group):
                paragraph.level = levels[round(group.lines[0].size)]
            elif group.marker:
                open_items.append(group)
        return blocks

    def _groups(self, runs: Iterable[Run]) -> list[_Group | PlacedTable]:
        groups: list[_Group | PlacedTable] = []
        for run in runs:
            for at, item in enumerate(run.items):
                last = self._interrupted(groups, item) if at == 0 else groups[-1]
                if isinstance(item, PlacedTable):
                    if not (at == 0 and isinstance(last, PlacedTable) and extend_table(last, item)):
                        groups.append(item)
                elif isinstance(last, _Group) and self._continues(last, item, run):
                    last.lines.append(item)
                    last.run = run
                    if last is not groups[-1]:
                        # The footnotes that it passed over go before it.
                        groups[-12:] = [*(g for g in groups[-12:] if g is not last), last]
                else:
                    text_left = item.words[bool(item.marker)].left
                    groups.append(
                        _Group([item], run, item.marker, item.left - run.left, text_left - run.left)
                    )
        return groups

    def _interrupted(
        self, groups: list[_Group | PlacedTable], item: PageItem
    ) -> _Group | PlacedTable | None:
        """What was being read when a page or column ended, looking past its footnotes."""
        for group in groups[:-12:-1]:
            if (
                isinstance(group, PlacedTable)
                or group.lines[0].size > min(item.size, self._body_size) - _SAME_SIZE
            ):
                return group
        return None

    def _continues(self, group: _Group, line: TextLine, run: Run) -> bool:
        """Whether the break before a line is only a wrap."""
        last = group.lines[-1]
        size = max(line.size, last.size)
        is_below = run is group.run
        # How much further down it is than a wrapped line would be, in lines.
        space = (line.baseline - last.baseline) / size - self._pitch if is_below else 0
        is_open = not ends_a_sentence(last.text) and not last.text.endswith((":", ";"))
        is_full = _is_full(group, line, is_open)
        shift = abs(line.left - run.left - group.text_indent)

        if abs(line.size - last.size) > _SAME_SIZE:
            # A line that holds only code or an address may be smaller than the rest.
            is_body = abs(size - self._body_size) < _SAME_SIZE
            return is_body and is_below and is_open and is_full and space < 0.1
        if line.marker:
            return is_open and is_full and shift < 1.5 and space < 0.15 and _is_a_figure(last, line)
        if runs_on(last.text, line.text) and space < (1.2 if is_full else 0.5):
            return is_full or line.is_bold or not last.is_bold
        if space > 0.2 or (last.is_bold != line.is_bold and not is_full):
            return False
        if _FIELD.match(line.text) and (_FIELD.match(last.text) or not is_open):
            return False
        if not is_open:
            may_be_indented = len(group.lines) == 1 and not group.marker
            is_in_line = shift < size / 2 or (may_be_indented and line.left < last.left)
            return is_full and is_in_line and (last.is_bold or not line.is_bold)
        is_long = group.room < (group.run.right - group.run.left) / 3
        if size > _HEADING_SIZE * self._body_size:
            return is_below and is_long
        return is_full or (is_long and len(group.lines) > 1) or _breaks_off(last, is_below)

    def _is_large(self, group: _Group) -> bool:
        is_short = len(group.lines) <= _MOST_HEADING_LINES
        return is_short and group.lines[0].size > _HEADING_SIZE * self._body_size

    def _paragraph(self, group: _Group) -> Paragraph:
        text = self._joiner.join(line.text for line in group.lines)
        is_numbered = group.marker != "o" and _NUMBERED.search(group.marker)
        return Paragraph(
            text=text.removeprefix(group.marker),
            marker=group.marker if is_numbered else BULLET if group.marker else "",
            is_bold=all(line.is_bold for line in group.lines),
        )

    def _grid(self, table: PlacedTable) -> Grid:
        return Grid([[self._cell(cell) for cell in row] for row in table.rows])

    def _cell(self, cell: PlacedCell) -> GridCell:
        left = min((line.left for line in cell.lines), default=0)
        right = cell.box.right - (left - cell.box.left)
        # A row that a page break cut has lines from two pages.
        runs: list[Run] = []
        for line in cell.lines:
            if not runs or line.baseline < runs[-1].items[-1].baseline:
                runs.append(Run([], left, right))
            runs[-1].items.append(line)
        blocks: list[ContentBlock] = [
            self._paragraph(group) for group in self._groups(runs) if isinstance(group, _Group)
        ]
        return GridCell(blocks=blocks, columns=cell.columns, rows=cell.rows)


def _is_full(group: _Group, line: TextLine, is_open: bool) -> bool:
    """Whether the line's first word would not have fitted on the one before, or hardly."""
    needed = min(line.words[0].right - line.left, 8 * line.size) + line.size
    return group.room < needed + (0.12 * (group.run.right - group.run.left) if is_open else 0)


def _is_a_figure(last: TextLine, line: TextLine) -> bool:
    """Whether what looks like an item's number may end a sentence: "a limit of / 30. Then"."""
    is_spaced = line.words[1].left - line.words[0].right > 0.6 * line.size
    is_listed = last.text.endswith((" and", " or", ",")) or line.marker in ("1.", BULLET)
    return not (is_spaced or is_listed)


def _breaks_off(line: TextLine, is_below: bool) -> bool:
    """Whether a short line without a full stop is still in the middle of a sentence."""
    if line.is_bold or len(line.words) < 3:
        return line.text.endswith((",", "-", "\xad"))
    ends_its_page = not is_below and not line.marker and not _FIELD.match(line.text)
    return (
        line.text.endswith((",", "-", "\xad"))
        or line.words[-1].text in STOP_WORDS
        or (ends_its_page and len(line.words) > 3)
    )


def _is_under(group: _Group, item: _Group) -> bool:
    """Whether it is within a list item. One list's numbers may be aligned on either side."""
    if not group.marker:
        return group.indent > item.text_indent - _SAME_INDENT
    steps = group.indent - item.indent, group.text_indent - item.text_indent
    return min(steps) > _SAME_INDENT or (
        group.marker.startswith(f"{item.marker.rstrip('.')}.") and group.marker != item.marker
    )
