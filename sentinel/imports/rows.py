"""A table's rows as memories."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from sentinel.errors import InvalidInputError
from sentinel.imports import file_dates, ids
from sentinel.imports.asides import SortedRow, TableBody
from sentinel.imports.categories import category_named, category_of_table
from sentinel.imports.cells import LETTER, label_of, sentence
from sentinel.imports.column_names import REVISED
from sentinel.imports.headers import find_header
from sentinel.imports.options import DateOrder, ImportOptions, Role
from sentinel.imports.roles import TableColumn, advice_on, assign_roles, unreadable_date_column
from sentinel.imports.scales import row_rater
from sentinel.imports.source import (
    Mapping,
    NothingToImportError,
    Record,
    Skipped,
    Source,
    checked_record,
)
from sentinel.imports.tables import NumberedRow, Table
from sentinel.text import dates

_SAMPLE_ROWS = 500
_SAMPLE_CELL_CHARACTERS = 300
_LONGEST_LINK = 2_000
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_DEFAULT_SHEET = re.compile(r"(?:sheet|page|tabelle|feuil|hoja) ?1", re.IGNORECASE)
_SPEAKS_FOR_ITSELF = frozenset({"description", "details", "body", "text", "content", ""})
_CATEGORY_COLUMNS = frozenset({"category", "kind", "type", "record type"})
_DETAILS_FIRST: tuple[Role, ...] = ("rationale", "id", "date", "severity", "status", "owner")


def table_source(table: Table, options: ImportOptions) -> Source:
    """Read the table through first, so that a fault in it is raised before any record."""
    reader = _TableReader(table, options)
    return Source(table.name, reader.mapping(), reader.records(), reader.fraction_read)


class _TableReader:
    def __init__(self, table: Table, options: ImportOptions) -> None:
        self.table, self.options = table, options
        self.header = find_header(table, options.header_row)
        if not self.header.names and table.headings is None:
            raise NothingToImportError(f"{table.name}: The file is empty.")
        self.body = TableBody(table, self.header)
        self.headings = self.body.headings
        self.columns = self._sampled_columns()
        self.roles = assign_roles(self.columns, table.roles | options.columns, table.name)
        self.index = {role: column.index for role, column in self.roles.items()}
        self.details = self._detail_columns()
        self.counted_dates = [c.index for c in self.columns if c.holds_counted_dates]

        family = ids.family_of(table.file.stem) or "export"
        self.source = options.source_name or table.source or f"{family}{table.file.suffix}"
        self.category = (
            options.category
            or table.category
            or category_of_table(
                [table.sheet or "", family], [column.name for column in self.columns]
            )
        )
        self.category_column = next(
            (c for c in self.columns if c.name in _CATEGORY_COLUMNS and c.mostly(category_named)),
            None,
        )
        severity = self.roles.get("severity")
        self.rate = severity and row_rater(severity, self.columns, self.category, options)
        self.date_order = self._date_order()
        self.date_is_fixed = "date" in self.roles and not REVISED.search(self._name("date"))

        sheet = (
            "" if _DEFAULT_SHEET.fullmatch(table.sheet or "") else ids.family_of(table.sheet or "")
        )
        names = {column.name for column in self.columns}
        # Jira's API calls "key" what its CSV export calls "Issue key".
        key_column = (
            "issue key"
            if {"key", "id", "summary"} <= names and self._name("id") == "key"
            else self._name("id")
        )
        self.row_ids = ids.RowIds(
            f"{family} {sheet}".strip(), key_column, self._name("title"), options.source_name
        )
        self.last_number = self.number = 0
        self.undated = self.unrated = 0
        self._count_rows()

    def mapping(self) -> Mapping:
        counts = {
            "date can't be read, so they are undated": self.undated,
            "severity isn't understood (see --risk), so they have no risk level": self.unrated,
        }
        return Mapping(
            format=self.table.format,
            encoding=self.table.encoding,
            sheet=self.table.sheet,
            header_row=self.header.last or None,
            columns={role: _label(column) for role, column in self.roles.items()},
            other_columns=[
                *dict.fromkeys(
                    _label(c)
                    for c in self.columns
                    if c.index not in self.index.values() and (c.heading or c.sample)
                )
            ],
            date_order=self.date_order,
            category=self.category,
            notes=[
                *(f"Rows whose {what}: {count:,}." for what, count in counts.items() if count),
                *advice_on(self.columns, self.roles, self.table.roles | self.options.columns),
                *self.table.notes,
            ],
        )

    def fraction_read(self) -> float:
        return self.number / self.last_number if self.last_number else 1.0

    def records(self) -> Iterator[Record | Skipped]:
        if self.header.first and (first := next(self.table.rows())[0]) < self.header.first:
            yield Skipped(
                self.table.where(first),
                f"Everything above the header, which is on {self.table.unit} {self.header.first}",
            )
        if self.body.legend_column:
            where = f"{self.table.name}, after column {self.body.legend_column}"
            yield Skipped(where, "A legend beside the table")
        for number, cells, reason in self._rows():
            self.number = number
            where = self.table.where(number)
            yield Skipped(where, reason) if reason else self._record(where, cells)
        yield from self.table.left_out()

    def _record(self, where: str, cells: list[str]) -> Record | Skipped:
        moment = self._moment(cells)
        facts = self._facts(cells, moment)
        text = self._text(cells, moment)
        memory_id, short_id = self.row_ids.ids_of(facts, text)
        link = self._cell(cells, "link")
        stated = self.category_column and category_named(cells[self.category_column.index])
        category = self.options.category or stated or self.category
        is_ticket = category == "incident" and facts.key in (memory_id, short_id)
        fields = {
            "id": memory_id,
            "text": text,
            "category": category,
            "occurred_at": file_dates.in_zone(moment, self.options),
            "risk_level": self.rate(cells) if self.rate else None,
            "source": link
            if link.startswith("http") and len(link) <= _LONGEST_LINK
            else self.source,
            "incident_id": facts.key if is_ticket else None,
        }
        record = checked_record(where, fields, self.options)
        if isinstance(record, Record):
            record.short_id, record.began = short_id, facts.began
            record.key = facts.key or f"{facts.title} {facts.when[:10]}".strip()
        return record

    def _text(self, cells: list[str], moment: datetime | None) -> str:
        cells = [*cells]
        for index in self.counted_dates:
            if counted := dates.parse_date(cells[index], None):
                cells[index] = file_dates.restated(cells[index], counted)
        if moment:
            cells[self.index["date"]] = file_dates.restated(cells[self.index["date"]], moment)
        lines = [self._cell(cells, "title")]
        if (body := self._cell(cells, "body")) and body != lines[0]:
            is_plain = self._name("body") in _SPEAKS_FOR_ITSELF
            lines.append(body if is_plain else sentence(_label(self.roles["body"]), body))
        for label, indexes in self.details:
            if value := "; ".join(cells[index] for index in indexes if cells[index]):
                lines.append(sentence(label, value))
        return "\n".join(filter(None, lines))

    def _detail_columns(self) -> list[tuple[str, list[int]]]:
        """The labelled columns, in a fixed order, so that moving one changes no memory."""
        first = [self.roles[role] for role in _DETAILS_FIRST if role in self.roles]
        by_label = defaultdict(list)
        for column in [
            *first,
            *sorted((c for c in self.columns if c not in first), key=lambda c: c.name),
        ]:
            if column.index not in (self.index.get("title"), self.index.get("body")):
                by_label[_label(column)].append(column.index)
        return list(by_label.items())

    def _sampled_columns(self) -> list[TableColumn]:
        samples: list[list[str]] = [[] for _ in self.headings]
        for _, cells, reason in islice(self.body.rows(), _SAMPLE_ROWS):
            if not reason:
                for sample, cell in zip(samples, cells, strict=False):
                    if cell:
                        sample.append(cell[:_SAMPLE_CELL_CHARACTERS])
        return [TableColumn(at, heading, samples[at]) for at, heading in enumerate(self.headings)]

    def _why_empty(self, cells: list[str]) -> str | None:
        if self._cell(cells, "title") or self._cell(cells, "body"):
            return None
        others = [cell for at, cell in enumerate(cells) if cell and at != self.index.get("id")]
        if any(LETTER.search(cell) and not dates.is_date(cell) for cell in others):
            return None
        return f"Has no text to remember, only {', '.join(filter(None, cells))[:80]!r}"

    def _record_rows(self) -> Iterator[NumberedRow]:
        for number, cells, reason in self._rows():
            self.last_number = number
            if not reason:
                yield number, cells

    def _rows(self) -> Iterator[SortedRow]:
        """Each row, as wide as the header, with a merged cell under each of its headings."""
        for number, cells, reason in self.body.rows():
            cells += [""] * (len(self.headings) - len(cells))
            for first, last in self.table.merged_across.get(number, ()):
                for at in range(first + 1, min(last + 1, len(self.headings))):
                    cells[at] = cells[first] if self.headings[at] else ""
            yield number, cells, reason or self._why_empty(cells)

    def _date_order(self) -> DateOrder | None:
        if "date" not in self.roles:
            if "date" not in self.options.columns and (
                column := unreadable_date_column(self.columns)
            ):
                raise InvalidInputError(
                    f"{self.table.name}, column {column.heading!r}: {column.sample[0]!r} can't be "
                    "read as a date. Write dates as 2026-03-04, or set the date column to none."
                )
            return None
        evidence = file_dates.OrderEvidence(self.options.date_order)
        others = [
            c.index for c in self.columns if c is not self.roles["date"] and c.mostly(dates.is_date)
        ]
        for number, cells in self._record_rows():
            evidence.add(cells[self.index["date"]], self.table.where(number))
            evidence.add_hints(cells[index] for index in others)
        return evidence.order()

    def _count_rows(self) -> None:
        for _, cells in self._record_rows():
            moment = self._moment(cells)
            self.row_ids.count(self._facts(cells, moment))
            self.undated += bool(self._cell(cells, "date")) and not moment
            self.unrated += bool(
                self.rate and self._cell(cells, "severity") and not self.rate(cells)
            )
        self.row_ids.finish_counting()

    def _facts(self, cells: list[str], moment: datetime | None) -> ids.RowFacts:
        key = self._cell(cells, "id")
        if whole := _WHOLE_NUMBER.fullmatch(key):
            key = whole[1]
        title = self._cell(cells, "title") or self._cell(cells, "body") or " ".join(sorted(cells))
        when = moment.isoformat(timespec="minutes")[:16] if moment else ""
        return ids.RowFacts(key, title, when[:10] if self.date_is_fixed else "", when)

    def _moment(self, cells: list[str]) -> datetime | None:
        written = self._cell(cells, "date")
        return dates.parse_date(written, self.date_order) if written else None

    def _cell(self, cells: list[str], role: Role) -> str:
        return cells[self.index[role]] if role in self.index else ""

    def _name(self, role: Role) -> str:
        return self.roles[role].name if role in self.roles else ""


def _label(column: TableColumn) -> str:
    return label_of(column.heading) or f"Column {column.index + 1}"
