"""Groups a memory's clauses into windows: the runs of text that the model reads in one pass.

A clause's vector is pooled from its window's pass, so it knows what "this" refers to and each word
is read once. Where a window ends depends on the clauses there and not on their distance from the
start, so an edit leaves the other windows, and their vectors, as they were.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from sentinel.text.clauses import HEADING_SEPARATOR, Clause

LONGEST_WINDOW = 1_000
_SHORTEST_WINDOW = 150
_MOST_CLAUSES = 24
_BEFORE_A_HEADING, _BEFORE_A_PARAGRAPH, _BEFORE_A_LINE = 3 << 32, 2 << 32, 1 << 32


def cut_windows(clauses: Sequence[Clause]) -> list[Sequence[Clause]]:
    """Cuts at the strongest break, again and again, until each part is small and one section."""
    offsets = np.cumsum([0, *(len(clause.text) for clause in clauses)])
    strengths = np.array([0, *map(_break_strength, clauses, clauses[1:])])
    windows = []
    waiting = [(0, len(clauses))] if clauses else []
    while waiting:
        start, end = waiting.pop()
        is_large = offsets[end] - offsets[start] > LONGEST_WINDOW or end - start > _MOST_CLAUSES
        first = offsets.searchsorted(offsets[start] + _SHORTEST_WINDOW)
        last = offsets.searchsorted(offsets[end] - _SHORTEST_WINDOW, "right")
        if first >= last and is_large:
            first, last = start + 1, end
        strongest = strengths[first:last].max(initial=-1)
        if strongest >= (0 if is_large else _BEFORE_A_HEADING):
            ties = np.flatnonzero(strengths[first:last] == strongest)
            cut = int(first + ties[len(ties) // 2])
            waiting += [(cut, end), (start, cut)]
        else:
            windows.append(clauses[start:end])
    return windows


def context_of(clause: Clause) -> str:
    """The title, headings and lead-in that a clause is read under, as prose."""
    title = clause.title if clause.title != clause.text else None
    headings = [title, *(clause.heading or "").split(HEADING_SEPARATOR)]
    return " ".join([*(f"{words}." for words in headings if words), clause.lead_in or ""]).strip()


def _break_strength(before: Clause, clause: Clause) -> int:
    """The kind of break between two clauses, with a hash to order the breaks of one kind."""
    if before.kind in ("heading", "lead_in"):
        kind = 0
    elif clause.kind == "heading":
        kind = _BEFORE_A_HEADING
    elif clause.gap.count("\n") > 1 and not clause.lead_in:
        kind = _BEFORE_A_PARAGRAPH
    else:
        kind = _BEFORE_A_LINE if "\n" in clause.gap else 0
    return kind + crc32(clause.text.encode(errors="replace"))
