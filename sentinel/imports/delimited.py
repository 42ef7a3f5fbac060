"""Reads CSV and TSV files, whatever their separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.imports.headers import known_names
from sentinel.imports.options import ImportOptions
from sentinel.imports.tables import NumberedRow, Table
from sentinel.imports.text_files import TextFile

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_LINES = 200
_SAMPLE_LINE_CHARACTERS = 20_000


def delimited_table(file: InputFile, options: ImportOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    text = TextFile(file, options)
    sample = [line[:_SAMPLE_LINE_CHARACTERS] for line in islice(text.lines(), _SAMPLE_LINES)]
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    delimiter = (
        hint[1]
        if hint and hint[1] in _DELIMITERS
        else max(_DELIMITERS, key=lambda each: _fit(sample, each))
    )
    return Table(
        file,
        "tsv" if delimiter == "\t" else "csv",
        "line",
        lambda: islice(_rows(text, delimiter), 1 if hint else 0, None),
        encoding=text.encoding,
    )


def is_saved_sheet(file: InputFile, options: ImportOptions) -> bool:
    """Whether a .txt file is a spreadsheet's tab-separated text, and not a document."""
    return known_names(next(TextFile(file, options).lines(), "").strip().split("\t")) >= 2


def _fit(sample: list[str], delimiter: str) -> tuple[int, int, int]:
    rows = [
        row
        for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
        if len(row) > 1
    ]
    width, count = next(iter(Counter(map(len, rows)).most_common(1)), (0, 0))
    first_of_width = next((row for row in rows if len(row) == width), [])
    return max(map(known_names, [*rows[:1], first_of_width])), count, width


def _rows(text: TextFile, delimiter: str) -> Iterator[NumberedRow]:
    lines_of_row: list[str] = []
    start, length = 1, 0

    def lines() -> Iterator[str]:
        nonlocal length
        for line in text.lines():
            lines_of_row.append(line)
            if (length := length + len(line)) > MAX_LINE_BYTES:
                raise TooLargeError(
                    f"{text.file.name}, line {start}: The row is longer than "
                    f"{MAX_LINE_BYTES // MIB} MiB. Look for a quote that is never closed."
                )
            yield line

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(lines_of_row) > 1:
                # A stray quote is harmless within a line, but across lines it swallows rows.
                next(
                    csv.reader(
                        lines_of_row, delimiter=delimiter, skipinitialspace=True, strict=True
                    )
                )
            yield start, cells
            start, length = start + len(lines_of_row), 0
            lines_of_row.clear()
    except csv.Error as error:
        raise InvalidInputError(
            f"{text.file.name}, line {start}: A quote in {lines_of_row[0].strip()[:80]!r} isn't "
            'closed where its cell ends. Close it, and write a quote within a cell as "".'
        ) from error
