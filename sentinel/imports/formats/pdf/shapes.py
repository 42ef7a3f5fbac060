"""What stands on a page, in points from its left edge and downwards from its top."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct, structs

from sentinel.imports.formats.blocks import SUPERSCRIPTS
from sentinel.text import blocks

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_LEFT_TO_RIGHT = re.compile("[A-Za-z]")
_MARKER = re.compile(
    r"[-–*•◦▪■□‣·●○➢►§o]|\d{1,3}(?:\.\d{1,3})+\.?|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,5}|[IVX]{2,5})[.)]"
)
# As shares of the font's size: the gap between columns, and between two baselines of one line.
WIDE_GAP = 0.9
_SAME_LINE = 0.4

# A left and a right edge.
Extent = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Word(Struct):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.size

    def text_beside(self, other: "Word") -> str:
        """Its text, in superscript figures if it is raised, so that "50¹" isn't read as 501."""
        rise = (other.baseline - self.baseline) / max(other.size, 1)
        is_raised = self.size < 0.9 * other.size and 0.15 < rise < 0.48
        return self.text.translate(SUPERSCRIPTS) if is_raised else self.text


@dataclass
class TextLine:
    """Words on one baseline, from left to right."""

    words: list[Word]

    def __post_init__(self) -> None:
        # Code is often set smaller than the words around it, and a bullet larger.
        main = max(self.words, key=lambda word: (len(word.text) > 1, word.size))
        self.size, self.baseline = main.size, main.baseline
        self.left, self.right = self.words[0].left, max(word.right for word in self.words)
        self.top = self.baseline - self.size

    @cached_property
    def text(self) -> str:
        text = " ".join(word.text for word in self.words)
        if len(_RIGHT_TO_LEFT.findall(text)) > len(_LEFT_TO_RIGHT.findall(text)):
            return " ".join(word.text for word in reversed(self.words))
        return text

    @property
    def is_bold(self) -> bool:
        return all(word.is_bold for word in self.words[bool(self.marker) :])

    @cached_property
    def marker(self) -> str:
        """The bullet or number that it may open with. A bare number counts if it stands apart."""
        if len(self.words) < 2:
            return ""
        first, second = self.words[:2]
        is_apart = second.left - first.right > 0.7 * self.size
        is_bare = is_apart and first.text.isascii() and first.text.isdigit() and len(first.text) < 3
        return first.text if is_bare or _MARKER.fullmatch(first.text) else ""

    @cached_property
    def parts(self) -> list["TextLine"]:
        """The line, cut at each wide gap but the one after a bullet or number."""
        groups = [[self.words[0]]]
        for word in self.words[1:]:
            last = groups[-1]
            follows_a_marker = len(last) == 1 and _MARKER.fullmatch(last[0].text)
            widest = 3.5 if follows_a_marker else 2 if last[-1].text in "☐☒☑" else WIDE_GAP
            if word.left - last[-1].right > widest * self.size:
                groups.append([])
            groups[-1].append(word)
        return [self] if len(groups) == 1 else [TextLine(group) for group in groups]


@dataclass
class PlacedCell:
    lines: list[TextLine]
    box: Box
    columns: int = 1
    rows: int = 1


@dataclass
class PlacedTable:
    """A table, which takes its place among a page's lines as one tall line."""

    rows: list[list[PlacedCell]]
    box: Box

    def __post_init__(self) -> None:
        self.left, self.top, self.right, self.baseline = self.box
        lines = [line for row in self.rows for cell in row for line in cell.lines]
        self.size = max(line.size for line in lines)
        self.text = "\n".join(line.text for line in lines)


PageItem = TextLine | PlacedTable


@dataclass
class PdfPage:
    """What a page shows. `rules` are its straight lines, and `asides` its slanted text."""

    width: float
    height: float
    words: list[Word]
    rules: list[Box] = field(default_factory=list)
    turned_words: list[Word] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    pictures: int = 0
    is_a_picture: bool = False
    has_unseen_text: bool = False


def lines_of(words: Iterable[Word]) -> list[TextLine]:
    """Words as lines, from the top down."""
    groups: list[list[Word]] = []
    for word in sorted(words, key=attrgetter("baseline")):
        first = groups[-1][0] if groups else None
        if not first or word.baseline - first.baseline > _SAME_LINE * min(
            word.size, first.size * 1.6
        ):
            groups.append([])
        groups[-1].append(word)
    return [TextLine(_with_superscripts(sorted(group, key=attrgetter("left")))) for group in groups]


def _with_superscripts(words: list[Word]) -> list[Word]:
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        text = word.text_beside(last)
        if (
            word.text.strip(",.").isdigit()
            and text != word.text
            and word.left - last.right < last.size / 2
        ):
            joined[-1] = structs.replace(last, text=last.text + text, right=word.right)
        else:
            joined.append(word)
    return joined


def ends_a_sentence(text: str) -> bool:
    """Whether a line ends a sentence, even if a footnote's number follows it."""
    return blocks.ends_a_sentence(text.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹"))


def runs_on(before: str, after: str) -> bool:
    """Whether the words alone show that one line carries on another's sentence."""
    return after[:1].islower() and not ends_a_sentence(before) and not before.endswith(":")
