"""The text of a Word document, written as plain Markdown."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from sentinel.imports.files import MIB, InputFile

MAX_WORD_BYTES = 128 * MIB
MAX_WORD_MARKUP_BYTES = 32 * MIB
_MARGINAL_PARTS = ("/footnotes", "/endnotes", "/header", "/footer")
_MARKS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NOT_IN_FORCE = {qn("w:del"), qn("w:moveFrom"), qn("w:pPr"), _FALLBACK}


def word_text(file: InputFile) -> str:
    content = file.read_archive(MAX_WORD_BYTES, MAX_WORD_MARKUP_BYTES)
    with file.parsing("Word document"):
        document = docx.Document(io.BytesIO(content))
        styles = {style.style_id: (style.name or "").lower() for style in document.styles}
        blocks = list(_blocks(document.element.body, styles))
        marginal = [
            block
            for link in document.part.rels.values()
            if link.reltype.endswith(_MARGINAL_PARTS) and not link.is_external
            for block in _blocks(parse_xml(link.target_part.blob), {})
        ]
    return "\n\n".join([*blocks, *dict.fromkeys(marginal)])


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    # The library's own `text` leaves out tracked insertions, content controls and text boxes.
    for element in parent:
        if element.tag == qn("w:p"):
            if text := _words(element).strip():
                yield _marker(element, styles) + text
        elif element.tag == qn("w:tr"):
            cells = [" ".join(_blocks(cell, {})) for cell in element if cell.tag != qn("w:trPr")]
            if any(cells):
                yield f"| {' | '.join(filter(None, cells))} |"
        elif element.tag not in _NOT_IN_FORCE:
            yield from _blocks(element, styles)


def _words(element: Any) -> str:
    if element.tag == qn("w:t"):
        return element.text or ""
    inner = "".join(_words(child) for child in element if child.tag not in _NOT_IN_FORCE)
    return f"\n{inner}\n" if element.tag == qn("w:p") else _MARKS.get(element.tag, inner)


def _marker(paragraph: Any, styles: dict[str, str]) -> str:
    style = styles.get(paragraph.style, "")
    if style == "title":
        return "# "
    if style.startswith("heading"):
        return "## "
    is_item = (
        style.startswith("list") or paragraph.find(f"{qn('w:pPr')}/{qn('w:numPr')}") is not None
    )
    return "- " if is_item else ""
