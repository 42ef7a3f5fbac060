"""Reads a web or wiki page: its main text, without navigation or what its styles hide."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html

from sentinel.imports.field_names import is_a_title
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.formats.blocks import (
    BULLET,
    SUPERSCRIPTS,
    TICKED,
    UNTICKED,
    Content,
    ContentBlock,
    Grid,
    GridCell,
    Paragraph,
    is_only_a_stamp,
    numeral,
    paragraphs_in,
    refuse_long_text,
    unread_notes,
)
from sentinel.imports.formats.html_styles import StyleSheet
from sentinel.imports.formats.markdown import to_markdown
from sentinel.imports.options import ImportOptions
from sentinel.imports.text_files import read_text

MAX_HTML_BYTES = 32 * MIB
_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dir div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu ol p pre "
    "section summary table td th tr ul".split()
)
_NOT_TEXT = frozenset({"head", "title", "script", "style", "template", "noscript", "nav", "button"})
_PICTURES = frozenset({"img", "svg", "canvas", "object", "embed", "iframe", "video", "audio"})
_MAIN = ("//*[@id='main-content']", "//main[not(@hidden)]", "//*[@role='main']")
_PAGE_FURNITURE = (
    "//*[self::header or self::footer or @role='banner' or @role='contentinfo']"
    "[not(ancestor::article or ancestor::main or ancestor::section or ancestor::blockquote)]"
    "[not(.//h1)] | //*[@class='page-metadata']"
)
# How Confluence and Notion mark tasks, and a table of contents.
_TASK_LISTS = frozenset({"inline-task-list"})
_BOXES = {"checkbox-on": TICKED, "checkbox-off": UNTICKED}
_CONTENTS = frozenset({"toc-macro", "table_of_contents"})
_WHITE_SPACE = re.compile(r"[ \t\r\n\f]+")
_MOST_SPAN = 1_000


def read_html(file: InputFile, options: ImportOptions) -> Content:
    source, encoding = read_text(file, options, MAX_HTML_BYTES)
    with file.parsing("web page"):
        parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
        page: Any = lxml.html.document_fromstring(source.encode() + b"<p>", parser)
        margins = []
        for furniture in page.xpath(_PAGE_FURNITURE):
            margins.append(" ".join(furniture.text_content().split()))
            furniture.clear(keep_tail=True)
        main = next((found[0] for path in _MAIN if len(found := page.xpath(path)) == 1), page)
        reader = _PageReader(StyleSheet(page))
        blocks = reader.blocks(main)
    if title := _title_outside(page, main, paragraphs_in(blocks[:3])):
        blocks.insert(0, Paragraph(text=title, level=1))
    text = to_markdown(blocks)
    if main.xpath(".//img[@height>=700]") and is_only_a_stamp(text):
        text = ""
    notes = unread_notes(has_unseen_text=reader.has_unseen_text, pictures=reader.pictures)
    return Content(text=text, margins=margins, encoding=encoding, notes=notes)


def _title_outside(page: Any, main: Any, opening: list[Paragraph]) -> str:
    """The page's title, unless its main text opens with it."""
    own = set(main.iter("h1"))
    outside = [heading for heading in page.iter("h1") if heading not in own]
    named = [each.text_content() for each in (*outside[-1:], *page.xpath("(//head/title)[1]"))]
    title = " ".join(next(filter(is_a_title, map(str.strip, named)), "").split())
    # Confluence writes "Space : Page", and a page's own headings may be of the first level.
    if " : " in title:
        return title.partition(" : ")[2]
    return "" if any(each.level == 1 or each.text in title for each in opening) else title


class _PageReader:
    def __init__(self, styles: StyleSheet) -> None:
        self._styles = styles
        self._blocks: list[ContentBlock] = []
        self._pieces: list[str] = []
        self._is_all_bold = True
        # For the paragraph being read: its heading level, its list's depth and its marker.
        self._level = self._depth = 0
        self._marker = ""
        # For each open list, the last number that it gave.
        self._counts: list[int] = []
        self.has_unseen_text = False
        self.pictures = self._characters = 0

    def blocks(self, element: Any) -> list[ContentBlock]:
        """The blocks within an element, apart from whatever is being read around it."""
        outer = self._blocks, self._level, self._depth, self._marker
        self._blocks, self._level, self._depth, self._marker = [], 0, 0, ""
        self._read_children(element, is_bold=False, keeps_lines=False)
        self._end_paragraph()
        blocks = self._blocks
        self._blocks, self._level, self._depth, self._marker = outer
        return blocks

    def _read_children(self, element: Any, is_bold: bool, keeps_lines: bool) -> None:
        self._add(element.text, is_bold, keeps_lines)
        for child in element:
            if isinstance(child.tag, str) and self._is_shown(child):
                self._read(child, is_bold, keeps_lines)
            self._add(child.tail, is_bold, keeps_lines)

    def _is_shown(self, element: Any) -> bool:
        is_navigation = element.get("role") == "navigation" or _CONTENTS & _classes(element)
        if element.tag in _NOT_TEXT or is_navigation:
            return False
        if self._styles.is_unseen(element):
            self.has_unseen_text |= bool(element.text_content().strip())
            return False
        return True

    def _read(self, element: Any, is_bold: bool, keeps_lines: bool) -> None:
        tag = element.tag
        if (value := _shown_value(element)) is not None:
            self._pieces.append(value)
        elif tag in _PICTURES:
            # A table's tick or cross is often a picture, which its alternative text names.
            in_a_cell = element.getparent().tag == "td" or "emoticon" in _classes(element)
            self._add(element.get("alt") if in_a_cell else None, is_bold, keeps_lines)
            self.pictures += tag != "svg"
        elif tag == "table":
            self._end_paragraph()
            self._read_table(element)
        elif tag in _BLOCKS:
            self._read_block(element, is_bold, keeps_lines or tag == "pre")
        else:
            start = len(self._pieces)
            self._read_children(element, is_bold or self._styles.is_bold(element), keeps_lines)
            if tag == "sup":
                self._pieces[start:] = [s.translate(SUPERSCRIPTS) for s in self._pieces[start:]]

    def _read_block(self, element: Any, is_bold: bool, keeps_lines: bool) -> None:
        tag = element.tag
        self._end_paragraph()
        level, depth = self._level, self._depth
        if re.fullmatch("h[1-6]", tag):
            self._level = int(tag[1])
        elif tag in ("ol", "ul"):
            is_reversed = element.get("reversed") is not None
            start = _number(element, "start", len(element.findall("li")) if is_reversed else 1)
            self._counts.append(start + 1 if is_reversed else start - 1)
            self._depth += 1
        elif tag == "li":
            self._marker = self._marker_of(element)
        self._read_children(element, is_bold or self._styles.is_bold(element), keeps_lines)
        self._end_paragraph()
        if tag in ("ol", "ul"):
            self._counts.pop()
        elif tag == "li":
            self._marker = ""
        self._level, self._depth = level, depth

    def _marker_of(self, item: Any) -> str:
        holder = next(item.iterancestors("ol", "ul"), None)
        if holder is not None and _TASK_LISTS & _classes(holder):
            return TICKED if "checked" in _classes(item) else UNTICKED
        if holder is None or holder.tag == "ul" or not self._counts:
            return BULLET
        step = 1 if holder.get("reversed") is None else -1
        self._counts[-1] = _number(item, "value", self._counts[-1] + step)
        return f"{numeral(self._counts[-1], self._styles.numbering(holder))}."

    def _read_table(self, table: Any) -> None:
        rows = []
        for part in self._parts(table, ("caption", "tr", "table")):
            if not self._is_shown(part):
                continue
            if part.tag == "tr":
                is_header = part.getparent().tag == "thead"
                cells = [self._cell(cell, is_header) for cell in self._parts(part, ("td", "th"))]
                rows.append(cells or [self._cell(part, is_header)])
            elif part.tag == "table":
                self._read_table(part)
            else:
                self._blocks += self.blocks(part)
        self._blocks.append(Grid(rows))

    def _parts(self, element: Any, tags: tuple[str, ...]) -> Iterator[Any]:
        """A table's rows or a row's cells, looking through whatever wraps them."""
        for child in element.iterchildren("*"):
            if child.tag in tags:
                yield child
            elif self._is_shown(child):
                yield from self._parts(child, tags)

    def _cell(self, element: Any, is_header: bool) -> GridCell:
        return GridCell(
            blocks=self.blocks(element) if self._is_shown(element) else [],
            columns=min(max(_number(element, "colspan", 1), 1), _MOST_SPAN),
            rows=min(abs(_number(element, "rowspan", 1)) or _MOST_SPAN, _MOST_SPAN),
            is_header=is_header or element.tag == "th",
        )

    def _add(self, text: str | None, is_bold: bool, keeps_lines: bool) -> None:
        if text:
            self._pieces.append(text if keeps_lines else _WHITE_SPACE.sub(" ", text))
            self._is_all_bold &= is_bold or text.isspace()

    def _end_paragraph(self) -> None:
        if text := "".join(self._pieces).strip():
            self._characters += len(text)
            refuse_long_text(self._characters)
            self._blocks.append(
                Paragraph(
                    text=text,
                    level=self._level,
                    marker=self._marker,
                    # Half a step further in, a paragraph belongs to the item before it.
                    indent=self._depth + (0.5 if self._depth and not self._marker else 0),
                    is_bold=self._is_all_bold,
                )
            )
            self._marker = ""
        self._pieces, self._is_all_bold = [], True


def _shown_value(element: Any) -> str | None:
    """What a line break or a form's control shows. None for any other element."""
    if element.tag == "br":
        return "\n"
    if element.tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.xpath("(.//option)[1]")
        return " " + ", ".join(option.text_content().strip() for option in chosen) + " "
    if element.tag == "input":
        kind = element.get("type", "").lower()
        if kind in ("checkbox", "radio"):
            return f" {UNTICKED if element.get('checked') is None else TICKED} "
        is_a_value = kind not in ("hidden", "password", "submit", "reset", "button", "image")
        return f" {element.get('value', '')} " if is_a_value else ""
    return next((f"{_BOXES[name]} " for name in _classes(element) if name in _BOXES), None)


def _classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def _number(element: Any, attribute: str, default: int) -> int:
    found = re.match(r"\s*(-?\d{1,9})", element.get(attribute, ""))
    return int(found[1]) if found else default
