"""Excel workbooks: each sheet of records is a table."""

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
from sentinel.imports.options import ImportOptions
from sentinel.imports.source import Skipped
from sentinel.imports.tables import Row, Table, find_header, known_names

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
    content = file.read_archive(MAX_WORKBOOK_BYTES)
    with file.parsing("Excel workbook"):
        _refuse_vast_sheets(file, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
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
            return [_table(file, workbook, wanted[0].name)]
        tables = [_table(file, workbook, each.name) for each in sheets]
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
    headers = [find_header(table)[1] for table in tables]
    plain = [
        table
        for table, header in zip(tables, headers, strict=True)
        if known_names(header) >= 2 and any(map(names_a_text_column, header))
    ]
    if plain or not tables:
        return plain
    largest = max(tables, key=lambda table: sum(sum(map(len, cells)) for _, cells in table.rows()))
    like_it = find_header(largest)[1]
    return [table for table, header in zip(tables, headers, strict=True) if header == like_it]


def _table(file: InputFile, workbook: CalamineWorkbook, name: str) -> Table:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    return Table(file, "excel", "row", partial(_rows, sheet), sheet=name)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if not sheet.start:
        return
    merges_from = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merges_from[top].append((left - sheet.start[1], bottom))
    # A cell merged down over several rows belongs to each of them.
    carried: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = [_written(value) for value in values]
        if any(cells):
            for column, (bottom, cell) in carried.items():
                if index <= bottom:
                    cells[column] = cells[column] or cell
        for column, bottom in merges_from.get(index, ()):
            if 0 <= column < len(cells):
                carried[column] = (bottom, cells[column])
        yield index + 1, cells


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat().replace("T", " ") if isinstance(value, date) else str(value)


def _refuse_vast_sheets(file: InputFile, content: bytes) -> None:
    """The reader lays out each sheet's whole rectangle, so a far-off cell could exhaust memory."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    cells = 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            columns, rows = set(), 0
            for found in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(found[1])
                rows = max(rows, int(found[2]))
            cells += rows * max(map(_column_number, columns), default=0)
    if cells > MAX_CELLS:
        raise TooLargeError(
            f"{file.name}: Its sheets span more than {MAX_CELLS:,} cells. Clear any stray cell "
            "far from the table, or save the sheet as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
