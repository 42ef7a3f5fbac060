"""The structure that every format of document is read into."""

import re
from collections.abc import Iterable

from msgspec import Struct

from sentinel.errors import TooLargeError
from sentinel.imports.source import Skipped
from sentinel.schemas.fields import MAX_MEMORY_CHARACTERS

BULLET = "•"
TICKED, UNTICKED = "☒", "☐"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Wingdings and Symbol, which Word and PDF files keep in Unicode's private use area.
SYMBOLS = str.maketrans(
    {
        **dict.fromkeys("\uf078\uf0fd\uf0fe", TICKED),
        **dict.fromkeys("\uf06f\uf070\uf071\uf072\uf0a8", UNTICKED),
        **dict.fromkeys("\uf06c\uf06e\uf076\uf0a7\uf0b7\uf0d8", BULLET),
        **{"\uf0fb": "✗", "\uf0fc": "✓", "\uf0a3": "≤", "\uf0b3": "≥", "\uf0b1": "±"},
    }
)
SCAN = "Has no text, or only a stamp. If it is a scan, run OCR on it first."
_MOST_STAMP_WORDS = 20
# Text that Markdown would hide, or take for structure.
_MARKUP = re.compile(r"~(?=~)|(?<=~)~|`(?=``)|<(?=!--|/?[a-z][a-z\d]*[\s>/])|^(?=#+ )#", re.I)
_ROMAN = [
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
]


class Paragraph(Struct, kw_only=True):
    """Running text, a heading if it has a `level`, or a list item if it has a `marker`.

    A paragraph belongs to the nearest item above it whose `indent` is less, in any unit.
    """

    text: str
    level: int = 0
    marker: str = ""
    indent: float = 0
    is_bold: bool = False


class GridCell(Struct, kw_only=True):
    blocks: list["ContentBlock"]
    columns: int = 1
    rows: int = 1
    is_header: bool = False


class Grid(Struct):
    """A table as HTML has it: a merged cell is given once, in its first row."""

    rows: list[list[GridCell]]


ContentBlock = Paragraph | Grid


class Content(Struct, kw_only=True):
    """A document as Markdown. `margins` is what stands around its text, such as page headers."""

    text: str
    title: str = ""
    margins: list[str] = []
    encoding: str | None = None
    notes: list[str] = []
    left_out: list[Skipped] = []


def paragraphs_in(blocks: Iterable[ContentBlock]) -> list[Paragraph]:
    """Every paragraph that has words, those within tables too."""
    found: list[Paragraph] = []
    for block in blocks:
        if isinstance(block, Grid):
            found += paragraphs_in(b for row in block.rows for cell in row for b in cell.blocks)
        elif block.text.strip():
            found.append(block)
    return found


def as_text(text: str) -> str:
    """Words with single spaces, escaped so that Markdown shows them all."""
    lines = (
        _MARKUP.sub(r"\\\g<0>", " ".join(line.split()))
        for line in text.replace("\xad", "").split("\n")
    )
    return "\n".join(filter(None, lines))


def numeral(number: int, style: str) -> str:
    """A number in a list's style, which is one of HTML's: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    if style in "aA":
        written = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    else:
        written = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            written += letters * count
    return written.upper() if style.isupper() else written


def is_only_a_stamp(text: str) -> bool:
    """Whether the text beside a page-sized picture is too little to be the page's own."""
    return len(text.split()) <= _MOST_STAMP_WORDS and len(text) <= 10 * _MOST_STAMP_WORDS


def refuse_long_text(characters: int) -> None:
    if characters > MAX_MEMORY_CHARACTERS:
        raise TooLargeError(f"Longer than {MAX_MEMORY_CHARACTERS:,} characters. Split it.")


def unread_notes(*, has_unseen_text: bool, pictures: int = 0) -> list[str]:
    """Say what a document holds besides the text that was read."""
    notes = ["Struck-out or hidden text was left out."] if has_unseen_text else []
    return notes + ([f"Pictures and objects, which aren't read: {pictures:,}."] if pictures else [])
