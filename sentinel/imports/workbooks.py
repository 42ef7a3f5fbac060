"""Reads an Excel workbook as it is displayed. Each sheet of records is a table."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.column_names import names_a_text_column
from sentinel.imports.files import MIB, InputFile
from sentinel.imports.headers import find_header, known_names
from sentinel.imports.number_formats import displayed
from sentinel.imports.options import ImportOptions
from sentinel.imports.sheet_styles import SheetStyles, column_index, read_styles
from sentinel.imports.source import Skipped
from sentinel.imports.tables import NumberedRow, Table

MAX_WORKBOOK_BYTES = 256 * MIB
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(
    rb"<(?:\w{1,9}:)?c\s[^<>]{0,200}?\br=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^<>/]{0,200}>"
)
_REFERENCE_SHEET = re.compile(
    r"\b(?:key|legend|scales?|scoring|matrix|instructions?|guidance|guide|read ?me|lookups?|lists"
    r"|definitions?|glossary|cover|about|help|version history|document control)$",
    re.IGNORECASE,
)


def workbook_tables(file: InputFile, options: ImportOptions) -> Sequence[Table | Skipped]:
    """Each sheet that holds anything: a table, or the reason why it is left out."""
    content = file.read_archive(MAX_WORKBOOK_BYTES)
    with file.parsing("Excel workbook"):
        _refuse_vast_sheets(file, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        styles = read_styles(content)
        sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if options.sheet:
            wanted = [
                each
                for each in sheets
                if each.name.strip().casefold() == options.sheet.strip().casefold()
            ]
            if not wanted:
                names = ", ".join(each.name for each in sheets)
                raise InvalidInputError(
                    f"{file.name}: No sheet is called {options.sheet!r}. It has: {names}."
                )
            return [_table(file, workbook, wanted[0].name, styles)]
        tables = [_table(file, workbook, each.name, styles) for each in sheets]
    hidden = {each.name for each in sheets if each.visible != SheetVisibleEnum.Visible}
    filled = [table for table in tables if next(table.rows(), None)]
    chosen = {
        table.sheet for table in _sheets_of_records([t for t in filled if t.sheet not in hidden])
    }
    return [
        table
        if table.sheet in chosen
        else Skipped(
            table.name,
            f"{'Hidden' if table.sheet in hidden else 'Not a list of records, it seems'}. "
            "Name it as the sheet to import it.",
        )
        for table in filled
    ]


def _sheets_of_records(tables: list[Table]) -> list[Table]:
    tables = [table for table in tables if not _REFERENCE_SHEET.search(table.sheet or "")] or tables
    headers = [find_header(table).names for table in tables]
    plain = [
        table
        for table, header in zip(tables, headers, strict=True)
        if known_names(header) >= 2 and any(map(names_a_text_column, header))
    ]
    if plain or not tables:
        return plain
    largest = max(tables, key=lambda table: sum(sum(map(len, cells)) for _, cells in table.rows()))
    like_it = find_header(largest).names
    return [table for table, header in zip(tables, headers, strict=True) if header == like_it]


def _table(
    file: InputFile, workbook: CalamineWorkbook, name: str, by_sheet: dict[str, SheetStyles]
) -> Table:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    styles = by_sheet.get(name, SheetStyles())
    # The library's rows start at the first column that holds anything.
    margin = sheet.start[1] if sheet.start else 0
    merged_across = defaultdict(list)
    for (top, left), (_, right) in sheet.merged_cell_ranges:
        if margin <= left < right:
            merged_across[top + 1].append((left - margin, right - margin))
    notes = ["Struck-out text was left out."] if styles.unstruck else []
    if styles.unsaved_formulas:
        notes.append(
            f"Formulas with no saved result, which are read as empty: {styles.unsaved_formulas:,}. "
            "Open the workbook in a spreadsheet, and save it."
        )

    def left_out() -> Iterator[Skipped]:
        hidden_columns: set[int] = set()
        for index, values in enumerate(sheet.iter_rows() if styles.hides_anything else ()):
            filled = {at + margin for at, value in enumerate(values) if value != ""}
            hidden_columns |= filled & styles.hidden_columns
            if filled and index in styles.hidden_rows:
                yield Skipped(table.where(index + 1), "Hidden. Unhide it to import it.")
            elif filled and _is_struck_out(values, styles.unstruck.get(index, {}), margin):
                yield Skipped(table.where(index + 1), "Struck out")
        for column in sorted(hidden_columns):
            yield Skipped(f"{table.name}, column {column + 1}", "Hidden. Unhide it to import it.")

    table = Table(
        file,
        "excel",
        "row",
        partial(_rows, sheet, styles),
        sheet=name,
        left_out=left_out,
        notes=notes,
        merged_across=merged_across,
    )
    return table


def _rows(sheet: CalamineSheet, styles: SheetStyles) -> Iterator[NumberedRow]:
    if not sheet.start:
        return
    margin = sheet.start[1]
    merges_from = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merges_from[top].append((left - margin, bottom))
    # A cell merged down over several rows belongs to each of them.
    carried: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        formats, unstruck = styles.formats.get(index, {}), styles.unstruck.get(index, {})
        cells = [
            ""
            if at in styles.hidden_columns
            else unstruck.get(at, _written(value, formats.get(at)))
            for at, value in enumerate(values, margin)
        ]
        if any(cells):
            for column, (bottom, cell) in carried.items():
                if index <= bottom:
                    cells[column] = cells[column] or cell
        for column, bottom in merges_from.get(index, ()):
            if 0 <= column < len(cells):
                carried[column] = (bottom, cells[column])
        if index not in styles.hidden_rows and not _is_struck_out(values, unstruck, margin):
            yield index + 1, cells


def _is_struck_out(values: Sequence[object], unstruck: dict[int, str], margin: int) -> bool:
    """Whether most of a row's words are in cells that are struck from end to end."""
    if not unstruck:
        return False
    texts = {at: value for at, value in enumerate(values, margin) if isinstance(value, str)}
    struck = sum(len(text) for at, text in texts.items() if unstruck.get(at) == "")
    longest = max(texts, key=lambda at: len(texts[at]), default=None)
    first = next((at for at, text in texts.items() if " " in text), longest)
    return (
        first is not None
        and unstruck.get(first) == ""
        and struck * 2 > sum(map(len, texts.values()))
    )


def _written(value: object, number_format: str | None) -> str:
    if isinstance(value, float | int) and not isinstance(value, bool):
        return displayed(value, number_format) if number_format else f"{value:.15g}"
    return value.isoformat().replace("T", " ") if isinstance(value, date) else str(value)


def _refuse_vast_sheets(file: InputFile, content: bytes) -> None:
    """Refuse a far-off cell, since calamine lays out each sheet's whole rectangle."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    cells = 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            columns, rows = set(), 0
            for found in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(found[1])
                rows = max(rows, int(found[2]))
            cells += rows * max((column_index(each.decode()) + 1 for each in columns), default=0)
    if cells > MAX_CELLS:
        raise TooLargeError(
            f"{file.name}: Its sheets span more than {MAX_CELLS:,} cells. Clear any stray cell "
            "far from the table, or save the sheet as CSV."
        )
