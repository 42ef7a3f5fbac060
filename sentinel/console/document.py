"""A memory's clauses, laid out again as the headings, paragraphs and items that they came from."""

from dataclasses import dataclass
from typing import Literal

from sentinel.schemas.memory import Memory
from sentinel.text.clauses import Clause, split_clauses

_DEEPEST_INDENT = 3
_OPENING_CHARACTERS = 700


@dataclass
class Paragraph:
    """`depth` is a heading's level, or how far an item is indented."""

    kind: Literal["heading", "text", "item", "row"]
    depth: int
    clauses: list[Clause]


def paragraphs_of(clauses: list[Clause], title: str | None) -> list[Paragraph]:
    """Group clauses for reading. A first heading that only repeats `title` is left out."""
    paragraphs: list[Paragraph] = []
    for clause in clauses:
        _, line_break, line_start = clause.gap.rpartition("\n")
        is_marked = bool(line_break or not paragraphs) and any(map(line_start.count, "-*+•.)"))
        is_item = bool(clause.number) or (is_marked and clause.kind in ("item", "lead_in"))
        if clause.kind == "heading":
            if clause.position or clause.text != title:
                paragraphs.append(Paragraph("heading", int(bool(clause.heading)), [clause]))
        elif clause.kind == "row":
            paragraphs.append(Paragraph("row", 0, [clause]))
        elif is_item:
            indent = len(line_start) - len(line_start.lstrip())
            paragraphs.append(Paragraph("item", min((indent + 1) // 3, _DEEPEST_INDENT), [clause]))
        elif paragraphs and paragraphs[-1].kind in ("text", "item") and _runs_on(clause):
            paragraphs[-1].clauses.append(clause)
        else:
            paragraphs.append(Paragraph("text", 0, [clause]))
    return paragraphs


def _runs_on(clause: Clause) -> bool:
    return clause.gap.count("\n") < 2


def opening(memory: Memory) -> str:
    """Return a memory's first words for a list, without a document's markup or headings."""
    if "\n" not in memory.text[:_OPENING_CHARACTERS]:
        return memory.text[:_OPENING_CHARACTERS]
    clauses = split_clauses(memory.text[:_OPENING_CHARACTERS], memory.title)
    return " ".join(
        clause.text for clause in clauses if clause.kind != "heading" or not clauses[1:]
    )
