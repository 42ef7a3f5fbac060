"""Writes blocks as the Markdown that is stored."""

import re
from collections.abc import Iterable

from sentinel.imports.formats.blocks import BULLET, ContentBlock, Grid, as_text, refuse_long_text
from sentinel.imports.formats.pipe_tables import area_of, table_pieces, unboxed

_MARKDOWN_NUMBER = re.compile(r"\d{1,3}[.)]")
_LONGEST_HEADING = 200


def to_markdown(blocks: Iterable[ContentBlock]) -> str:
    pieces: list[str] = []
    # The open list items: how far each is indented in the document, and its text in the Markdown.
    items: list[tuple[float, int]] = []
    was_an_item = False
    # Of the tables, since merged cells can make a short file's text very long.
    size = 0
    for block in unboxed(blocks):
        if isinstance(block, Grid):
            size += area_of(block)
            refuse_long_text(size)
            written = [f"\n\n{piece}" for piece in table_pieces(block)]
            size += max(sum(map(len, written)) - area_of(block), 0)
            pieces += written
            items, was_an_item = [], False
            continue
        if not (text := as_text(block.text)):
            continue
        is_heading = block.level > 0 and _is_heading_length(text)
        while items and (is_heading or items[-1][0] >= block.indent):
            items.pop()
        margin = items[-1][1] if items else 0
        if is_heading:
            number = "" if block.marker == BULLET else block.marker
            pieces.append(
                " ".join([f"\n\n{'#' * min(block.level, 6)}", *f"{number} {text}".split()])
            )
        elif block.marker:
            number = f"{block.marker}." if block.marker.isdigit() else block.marker
            bullet = f"{number} " if _MARKDOWN_NUMBER.fullmatch(number) else "- "
            if bullet == "- " and block.marker != BULLET:
                text = f"{as_text(block.marker)} {text}"
            items.append((block.indent, margin + len(bullet)))
            text = text.replace("\n", "\n" + " " * items[-1][1])
            pieces.append(("\n" if was_an_item else "\n\n") + " " * margin + bullet + text)
        else:
            is_a_label = block.is_bold and len(text) <= _LONGEST_HEADING and "\n" not in text
            text = f"**{text}**" if is_a_label else text
            pieces.append("\n" + f"\n{text}".replace("\n", "\n" + " " * margin))
        was_an_item = bool(block.marker) and not is_heading
    return "".join(pieces).strip()


def _is_heading_length(text: str) -> bool:
    """Contracts and policies often set whole numbered clauses in a heading's style."""
    is_a_sentence = text.endswith((".", ";")) and text.count(" ") > 5
    return len(text) <= _LONGEST_HEADING and not is_a_sentence
