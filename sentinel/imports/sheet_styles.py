"""How a workbook's cells look: number formats, struck text, and hidden rows and columns.

calamine, which reads the values, reads none of this.
"""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from sentinel.imports.number_formats import BUILT_IN_FORMATS

_REFERENCE = re.compile(r"([A-Z]{1,3})\d")
_HIDDEN = re.compile(rb"\bhidden=[\"'](?:1|true)")
_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_TEXT_FORMULA = re.compile(rb"t=\"str\"[^<>]*+><f[^<>]*+>[^<>]*+</f>(?:<v ?/>|<v></v>)</c>")
_ON = (None, "1", "true")
_MOST_COLUMNS = 16_384


@dataclass
class SheetStyles:
    """Rows and columns count from 0. `unstruck` holds what is left of each struck cell."""

    formats: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    unstruck: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved_formulas: int = 0

    @property
    def hides_anything(self) -> bool:
        return bool(self.unstruck or self.hidden_rows or self.hidden_columns)


def read_styles(workbook: bytes) -> dict[str, SheetStyles]:
    """The styles of each sheet, by its name."""
    if not zipfile.is_zipfile(io.BytesIO(workbook)):
        return _xls_styles(workbook)
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        return _XlsxStyles(archive).by_sheet()


def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1


class _XlsxStyles:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}
        styles = self._part("styles.xml")
        written = {
            int(each.get("numFmtId")): each.get("formatCode", "")
            for holder in _elements(styles, "numFmts")
            for each in holder
        }
        formats = BUILT_IN_FORMATS | written
        fonts = [_is_struck(font) for holder in _elements(styles, "fonts") for font in holder]
        self._formats: dict[str, str] = {}
        self._struck: set[str] = set()
        for holder in _elements(styles, "cellXfs"):
            for at, style in enumerate(holder):
                if re.search(r'[#0?"]', code := formats.get(int(style.get("numFmtId", 0)), "")):
                    self._formats[str(at)] = code
                if any(fonts[int(style.get("fontId", 0)) :][:1]):
                    self._struck.add(str(at))
        strings = self._part("sharedStrings.xml")
        is_needed = self._struck or b"strike" in strings
        self._runs = {
            str(at): runs
            for at, string in enumerate(_elements(strings if is_needed else b"", "si"))
            if (runs := _runs(string))
        }

    def by_sheet(self) -> dict[str, SheetStyles]:
        targets = {
            link.get("Id"): link.get("Target", "")
            for link in _elements(self._part("_rels/workbook.xml.rels"), "Relationship")
        }
        return {
            sheet.get("name"): self._sheet(self._part(targets.pop(value, "")))
            for sheet in _elements(self._part("workbook.xml"), "sheet")
            for name, value in sheet.items()
            if name.endswith("}id")
        }

    def _part(self, place: str) -> bytes:
        name = self._names.get(posixpath.normpath(posixpath.join("/xl", place))[1:].lower())
        return self._archive.read(name) if name else b""

    def _sheet(self, xml: bytes) -> SheetStyles:
        unsaved = len(_UNSAVED_FORMULA.findall(xml)) - len(_TEXT_FORMULA.findall(xml))
        styles = SheetStyles(unsaved_formulas=unsaved)
        if not (
            self._formats or self._struck or self._runs or b"strike" in xml or _HIDDEN.search(xml)
        ):
            return styles
        row = -1
        for element in _elements(xml, "row", "col", "filterColumn"):
            is_hidden = element.get("hidden", "0") in _ON
            if element.tag.endswith("row"):
                row = int(element.get("r", row + 2)) - 1
                styles.hidden_rows |= {row} if is_hidden else set()
                self._add_cells(styles, row, element)
            elif element.tag.endswith("filterColumn"):
                # A filter is how the last person looked at the sheet: its rows still count.
                styles.hidden_rows.clear()
            elif is_hidden:
                last = min(int(element.get("max")), _MOST_COLUMNS)
                styles.hidden_columns.update(range(max(int(element.get("min")) - 1, 0), last))
        return styles

    def _add_cells(self, styles: SheetStyles, row: int, cells: Any) -> None:
        column = -1
        for cell in cells:
            reference = _REFERENCE.match(cell.get("r", ""))
            column = column_index(reference[1]) if reference else column + 1
            if not len(cell):
                continue
            style, kind = cell.get("s", "0"), cell.get("t", "n")
            if kind == "n" and style in self._formats:
                styles.formats[row][column] = self._formats[style]
            runs = self._runs.get(cell[-1].text) if kind == "s" else _runs(cell[-1])
            is_struck = style in self._struck
            kept = [text for text, own in runs or () if not (is_struck if own is None else own)]
            if len(kept) < len(runs) if runs else is_struck:
                styles.unstruck[row][column] = "".join(kept)


def _elements(xml: bytes, *tags: str) -> Iterator[Any]:
    """Each element with one of these names. None is kept, so a large part takes little memory."""
    if xml:
        wanted = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(io.BytesIO(xml), tag=wanted, resolve_entities=False):
            yield element
            element.clear()


def _runs(string: Any) -> list[tuple[str, bool | None]]:
    """The pieces of a text in several fonts, each with whether its own font is struck."""
    return [
        (
            run.findtext("{*}t") or "",
            None if (font := run.find("{*}rPr")) is None else _is_struck(font),
        )
        for run in string.iterchildren("{*}r")
    ]


def _is_struck(font: Any) -> bool:
    strike = font.find("{*}strike")
    return strike is not None and strike.get("val") in _ON


def _xls_styles(workbook: bytes) -> dict[str, SheetStyles]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=workbook, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    return {sheet.name: _xls_sheet_styles(book, sheet) for sheet in book.sheets()}


def _xls_sheet_styles(book: Any, sheet: Any) -> SheetStyles:
    styles = SheetStyles(hidden_columns={at for at, c in sheet.colinfo_map.items() if c.hidden})
    if not any(name.name == "_FilterDatabase" for name in book.name_obj_list):
        styles.hidden_rows = {at for at, row in sheet.rowinfo_map.items() if row.hidden}
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.value == "":
                continue
            style = book.xf_list[cell.xf_index]
            if isinstance(cell.value, float):
                styles.formats[row][column] = book.format_map[style.format_key].format_str or ""
            runs = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), [])]
            if any(book.font_list[font].struck_out for _, font in runs):
                ends = [*(start for start, _ in runs[1:]), None]
                styles.unstruck[row][column] = "".join(
                    str(cell.value)[start:end]
                    for (start, font), end in zip(runs, ends, strict=True)
                    if not book.font_list[font].struck_out
                )
    return styles
