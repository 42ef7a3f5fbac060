"""Reads a Word document: what its reader sees as in force, with tracked changes accepted."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.parser import parse_xml

from sentinel.imports.files import MIB, InputFile
from sentinel.imports.formats.blocks import (
    SUPERSCRIPTS,
    SYMBOLS,
    TICKED,
    UNTICKED,
    Content,
    ContentBlock,
    Grid,
    GridCell,
    Paragraph,
    is_only_a_stamp,
    paragraphs_in,
    refuse_long_text,
    unread_notes,
)
from sentinel.imports.formats.markdown import to_markdown
from sentinel.imports.formats.word_styles import Numbering, Styles, W, is_on, number_of, value_of

MAX_WORD_BYTES = 128 * MIB
MAX_WORD_MARKUP_BYTES = 32 * MIB
_MARKS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_TEXTS = (f"{W}t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t")
_PICTURE = "{http://schemas.openxmlformats.org/drawingml/2006/picture}pic"
_OBJECTS = {
    *(_PICTURE, f"{W}object", f"{W}altChunk"),
    "{http://schemas.openxmlformats.org/drawingml/2006/chart}chart",
    "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds",
}
_EXTENT = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}extent"
_NOT_SHOWN = {f"{W}{tag}" for tag in ("del", "moveFrom", "pPr", "rPr", "sdtPr")} | {_FALLBACK}
_NOTES = {f"{W}footnoteReference": "footnotes", f"{W}endnoteReference": "endnotes"}
_HEADING_STYLE = re.compile(r"heading (\d)")
# A third of an A4 page, in Word's units of 1/914,400 inch.
_SCAN_AREA = 32 * 914_400**2
_MOST_COLUMNS = 1_000


def read_word(file: InputFile) -> Content:
    content = file.read_archive(MAX_WORD_BYTES, MAX_WORD_MARKUP_BYTES)
    with file.parsing("Word document"):
        document = docx.Document(io.BytesIO(content))
        parts: dict[str, list[Any]] = {}
        for link in document.part.rels.values():
            kind = link.reltype.rpartition("/")[2]
            if kind in ("numbering", "header", "footer", *_NOTES.values()) and not link.is_external:
                parts.setdefault(kind, []).append(parse_xml(link.target_part.blob))
        body = document.element.body
        reader = _WordReader(Styles(document.styles.element), parts)
        blocks = reader.body(body)
        notes = unread_notes(has_unseen_text=reader.has_unseen_text, pictures=reader.pictures)
        margins = [
            to_markdown(reader.blocks(part))
            for part in (*parts.get("header", []), *parts.get("footer", []))
        ]
        has_a_page_image = any(
            int(extent.get("cx", 0)) * int(extent.get("cy", 0)) > _SCAN_AREA
            for extent in body.iter(_EXTENT)
        )
        title = document.core_properties.title or ""
    text = to_markdown(blocks)
    if has_a_page_image and is_only_a_stamp(text):
        text = ""
    return Content(text=text, title=title, margins=margins, notes=notes)


class _WordReader:
    """Walks the XML, since the library's `text` omits insertions, controls and text boxes."""

    def __init__(self, styles: Styles, parts: dict[str, list[Any]]) -> None:
        self._styles = styles
        self._numbering = Numbering(parts.get("numbering", []), styles)
        self._notes = {
            (kind, note.get(f"{W}id")): note
            for kind in _NOTES.values()
            for part in parts.get(kind, [])
            for note in part
        }
        self._note_count = 0
        self._waiting_notes: list[ContentBlock] = []
        self._boxes: list[ContentBlock] = []
        self._is_all_bold = True
        self.has_unseen_text = False
        self.pictures = self._characters = 0

    def body(self, element: Any) -> list[ContentBlock]:
        """The document's blocks. Footnotes close their section, and so keep its heading."""
        blocks: list[ContentBlock] = []
        notes: list[ContentBlock] = []
        for block in self.blocks(element):
            if isinstance(block, Paragraph) and block.level:
                blocks += notes
                notes.clear()
            blocks.append(block)
            notes += self._waiting_notes
            self._waiting_notes.clear()
        return blocks + notes

    def blocks(self, parent: Any) -> Iterator[ContentBlock]:
        for element in _children(parent, f"{W}p", f"{W}tbl", f"{W}altChunk"):
            if element.tag == f"{W}p":
                yield from self._paragraph(element)
            elif element.tag == f"{W}tbl":
                yield self._grid(element)
            else:
                self.pictures += 1

    def _paragraph(self, element: Any) -> list[ContentBlock]:
        outer = self._boxes, self._is_all_bold
        self._boxes, self._is_all_bold = [], True
        own = element.find(f"{W}pPr")
        style = value_of(own, "pStyle")
        text = self._words(element, style).translate(SYMBOLS)
        self._characters += len(text)
        refuse_long_text(self._characters)
        boxes, is_bold = self._boxes, self._is_all_bold
        self._boxes, self._is_all_bold = outer

        name = self._styles.name(style)
        is_deleted = element.find(f"{W}pPr/{W}rPr/{W}del") is not None and not text.strip()
        if is_deleted or re.fullmatch(r"toc (?:\d|heading)", name):
            return boxes
        properties = [own, *self._styles.properties(style, "pPr")]
        marker, indent = self._numbering.next_marker(properties, style)
        heading = _HEADING_STYLE.fullmatch(name)
        outline = int(heading[1]) - 1 if heading else number_of(properties, "outlineLvl", default=9)
        level = 1 if name == "title" else outline + 2 if outline < 9 else 0
        return [
            Paragraph(text=text, level=level, marker=marker, indent=indent, is_bold=is_bold),
            *boxes,
        ]

    def _words(self, element: Any, style: str | None) -> str:
        tag = element.tag
        if tag in _TEXTS:
            return element.text or ""
        if tag in _MARKS:
            return " " if element.get(f"{W}type") in ("page", "column") else _MARKS[tag]
        if tag == f"{W}r":
            return self._run(element, style)
        if tag == f"{W}sym":
            return chr(int(element.get(f"{W}char", "20"), 16) | 0xF000)
        if tag == f"{W}ffData":
            return _form_value(element)
        if tag in _NOTES:
            return self._note_mark(_NOTES[tag], element.get(f"{W}id"))
        if tag == f"{W}txbxContent":
            boxed = list(self.blocks(element))
            self._boxes += boxed
        elif tag in _OBJECTS:
            self.pictures += 1
        elif tag not in _NOT_SHOWN and not _is_a_prompt(element):
            return "".join(self._words(child, style) for child in element)
        return ""

    def _run(self, run: Any, style: str | None) -> str:
        own = run.find(f"{W}rPr")
        properties = [
            own,
            *self._styles.properties(value_of(own, "rStyle"), "rPr"),
            *self._styles.properties(style, "rPr"),
        ]
        if any(is_on(properties, name) for name in ("strike", "dstrike", "vanish")):
            self.has_unseen_text |= run.find(f"{W}t") is not None
            return ""
        text = "".join(self._words(child, style) for child in run)
        if text.strip() and not is_on(properties, "b"):
            self._is_all_bold = False
        is_raised = value_of(own, "vertAlign") == "superscript"
        return text.translate(SUPERSCRIPTS) if is_raised else text

    def _note_mark(self, kind: str, note_id: str) -> str:
        if (note := self._notes.pop((kind, note_id), None)) is None:
            return ""
        self._note_count += 1
        mark = str(self._note_count).translate(SUPERSCRIPTS)
        text = " ".join(each.text for each in paragraphs_in(self.blocks(note)))
        self._waiting_notes.append(Paragraph(text=f"{mark} {text}"))
        return mark

    def _grid(self, table: Any) -> Grid:
        rows: list[list[GridCell]] = []
        # By its first column, each cell that a later row may carry on.
        above: dict[int, GridCell] = {}
        for row in _children(table, f"{W}tr"):
            properties = [row.find(f"{W}trPr")]
            if is_on(properties, "del"):
                continue
            column = min(number_of(properties, "gridBefore"), _MOST_COLUMNS)
            cells = [GridCell(blocks=[], columns=column)] if column > 0 else []
            starts: dict[int, GridCell] = {}
            for element in _children(row, f"{W}tc"):
                own = element.find(f"{W}tcPr")
                width = min(max(number_of([own], "gridSpan"), 1), _MOST_COLUMNS)
                if _carries_on(own, "vMerge") and column in above:
                    starts[column] = above[column]
                    above[column].rows += 1
                elif _carries_on(own, "hMerge") and cells:
                    cells[-1].columns += width
                else:
                    blocks = [block for block in self.blocks(element) if paragraphs_in([block])]
                    is_header = is_on(properties, "tblHeader")
                    starts[column] = GridCell(blocks=blocks, columns=width, is_header=is_header)
                    cells.append(starts[column])
                column += width
            rows.append(cells)
            above = starts
        return Grid(rows)


def _children(parent: Any, *tags: str) -> Iterator[Any]:
    """The children with these tags, looking through content controls and tracked insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN and not (f"{W}p" in tags and _is_a_prompt(child)):
            yield from _children(child, *tags)


def _is_a_prompt(element: Any) -> bool:
    """Whether this is an unfilled control, which shows "Click here to enter text"."""
    return element.tag == f"{W}sdt" and is_on([element.find(f"{W}sdtPr")], "showingPlcHdr")


def _carries_on(properties: Any, merge: str) -> bool:
    found = None if properties is None else properties.find(f"{W}{merge}")
    return found is not None and found.get(f"{W}val") != "restart"


def _form_value(field: Any) -> str:
    """A tick box's state or a drop-down list's choice, neither of which is in the text."""
    if (box := field.find(f"{W}checkBox")) is not None:
        state = "checked" if box.find(f"{W}checked") is not None else "default"
        return f" {TICKED if is_on([box], state) else UNTICKED} "
    if (choices := field.find(f"{W}ddList")) is not None:
        chosen = number_of([choices], "result", default=number_of([choices], "default"))
        entries = choices.findall(f"{W}listEntry")[chosen : chosen + 1]
        return "".join(entry.get(f"{W}val", "") for entry in entries)
    return ""
