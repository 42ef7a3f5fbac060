"""When a document took effect or its incident happened, and when it ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sentinel.errors import InvalidInputError
from sentinel.imports import field_names
from sentinel.imports.cells import name_of
from sentinel.imports.column_names import NOT_AN_EVENT
from sentinel.imports.file_dates import OrderEvidence, in_zone
from sentinel.imports.options import ImportOptions
from sentinel.imports.outline import Outline
from sentinel.schemas.fields import Category
from sentinel.text.dates import DateOrder, find_dates, first_date, is_date, parse_date

_THIS = (
    r"\bthis (?:\w+ ){0,3}?(?:policy|procedure|standard|document|handbook|edition|version"
    r"|exception|waiver) (?:is |was |will |shall |be |becomes? |remains? |has been )*"
)
_BEGINS = re.compile(
    rf"{_THIS}(?:effective|valid|applies|(?:takes?|took|comes?|came) (?:into )?(?:effect|force))"
    r"(?: on| from| as of)? (?=(.{6,40}))",
    re.IGNORECASE,
)
_ENDS = re.compile(
    rf"{_THIS}(?:(?:expire[sd]?|ends?|withdrawn)(?: on)?"
    r"|(?:valid|effective|applies|in force|in effect)(?: from .{6,25}? (?:until|to)| until))"
    r" (?=(.{6,40}))",
    re.IGNORECASE,
)
_HISTORY = re.compile(r"\b(?:versions?|revisions?|document|change) ?(?:history|control|log)\b")
_REVISIONS = re.compile(r"(?:major )?revisions|history|changelog")
_VERSION_COLUMN = re.compile(r"(?:version|ver|revision|rev|edition)(?: no| number| #)?")
_TIMELINE = re.compile(r"\b(?:timeline|chronology|sequence of events)\b", re.IGNORECASE)
_SEARCHED_CHARACTERS = 20_000
_OPENING_CHARACTERS = 1_500


@dataclass
class DocumentDates:
    """A document's dates, the `place` that gave the first, and its version table's `version`."""

    effective_at: datetime | None = None
    ends_at: datetime | None = None
    place: str = ""
    order: DateOrder | None = None
    version: str = ""
    notes: list[str] = field(default_factory=list)


def dates_of(
    outline: Outline, name: str, stem: str, title: str, category: Category, options: ImportOptions
) -> DocumentDates:
    """Read the dates that a document states. Only one that it labels may stop an import."""
    place = _date_field(outline, options)
    text = " ".join(outline.body[:_SEARCHED_CHARACTERS].split())
    tail = " ".join(outline.body[-_SEARCHED_CHARACTERS:].split())
    start = first_date(outline.fields[place] if place else stem.replace("_", " ")[:255])
    if not start and category == "incident":
        start = first_date(title)
    end = None if category == "incident" else _stated_end(outline, place, f"{text} {tail}")
    revisions = dict(_revisions(outline))

    evidence = OrderEvidence(options.date_order)
    evidence.add(start or "", f"{name}, {place or 'its name'}")
    evidence.add(end or "", f"{name}, its end date")
    evidence.add_hints([*outline.fields.values(), *revisions])
    found = DocumentDates(place=place, order=evidence.order())
    moment = parse_date(start or "", found.order)

    if "date" not in options.columns and not place.startswith(("effective", "valid")):
        said = _date_after(_BEGINS, f"{text} {tail}") if category == "policy" else None
        if said or not moment:
            where, written = (
                ("its text", [said]) if said else _implied(outline, category, revisions)
            )
            try:
                for each in written:
                    evidence.add(each, f"{name}, {where}")
                found.order = evidence.order()
            except InvalidInputError as doubt:
                found.notes.append(f"A date was passed over. {doubt.detail}")
            else:
                days = {day: each for each in written if (day := parse_date(each, found.order))}
                if days:
                    moment = max(days, key=lambda day: day.replace(tzinfo=None))
                    found.place, found.version = where, revisions.get(days[moment], "")

    found.effective_at = in_zone(moment, options)
    if last_day := parse_date(end or "", found.order):
        found.ends_at = _end_of(in_zone(last_day, options) or last_day, end or "")
    return found


def _date_field(outline: Outline, options: ImportOptions) -> str:
    """The name of the best field that holds a date, or nothing."""
    chosen = options.columns.get("date")
    names = field_names.ROLES["date"] if chosen is None else [name_of(chosen)]
    return next((name for name in names if name and first_date(outline.fields.get(name, ""))), "")


def _stated_end(outline: Outline, start_field: str, text: str) -> str | None:
    for name in field_names.END_DATE:
        value = outline.fields.get(name, "")
        if end := value if is_date(value) else _opening_date(value):
            return end
    if start_field.startswith(("effective", "valid")):
        value = outline.fields[start_field]
        period = find_dates(value)[:2]
        if len(period) == 2 and re.fullmatch(
            r" ?(?:to|until|through|[-–—]) ?", value[period[0].end : period[1].start]
        ):
            return first_date(value[period[1].start :])
    return _date_after(_ENDS, text)


def _date_after(words: re.Pattern[str], text: str) -> str | None:
    return next(filter(None, (_opening_date(found[1]) for found in words.finditer(text))), None)


def _opening_date(text: str) -> str | None:
    """The date that a text opens with. One further on may belong to something else."""
    date = first_date(text[:60])
    return date if date and re.match(rf"\W*(?:the |\w+day,? )?{re.escape(date)}", text) else None


def _implied(
    outline: Outline, category: Category, revisions: dict[str, str]
) -> tuple[str, list[str]]:
    """Where else a document is dated, with the dates there, of which the latest counts."""
    if category != "incident":
        return "version history", [*revisions]
    timeline = _TIMELINE.search(outline.body)
    start = timeline.start() if timeline else len(outline.body)
    # The opening comes first: a timeline may start long before, when the fault was planted.
    for where, text in (
        ("its text", outline.body[: min(start, _OPENING_CHARACTERS)]),
        ("timeline", outline.body[start : start + _SEARCHED_CHARACTERS]),
    ):
        for date in find_dates(text):
            if date.readings[0].day and is_date(written := text[date.start : date.end]):
                return where, [written]
    return "", []


def _revisions(outline: Outline) -> Iterator[tuple[str, str]]:
    """The date and number of each edition in a version table, or in a list of revisions."""
    has_a_table = False
    for header, *rows in outline.tables:
        names = [name_of(cell) for cell in header]
        versions = [at for at, name in enumerate(names) if _VERSION_COLUMN.fullmatch(name)]
        dated = [
            at
            for at, name in enumerate(names)
            if re.search(r"\b(?:date|effective|approved)\b", name) and not NOT_AN_EVENT.search(name)
            if name != "review date" and any(first_date("".join(row[at : at + 1])) for row in rows)
        ]
        if versions and dated:
            has_a_table = True
            column = min(dated, key=lambda at: "effective" not in names[at])
            for row in rows:
                if written := first_date("".join(row[column : column + 1])):
                    yield written, "".join(row[versions[0] : versions[0] + 1])
    if has_a_table:
        return
    named = {name_of(name): value for name, value in outline.front_matter.items()}
    for name, text in (named | outline.sections).items():
        if _HISTORY.search(name) or _REVISIONS.fullmatch(name):
            for line in text[:_SEARCHED_CHARACTERS].split("\n"):
                if not NOT_AN_EVENT.search(line.lower()) and (written := first_date(line)):
                    yield written, ""


def _end_of(moment: datetime, written: str) -> datetime:
    """A document holds through its last day, or its last month if no day is given."""
    if moment.hour or moment.minute:
        return moment
    if any(date.readings[0].day is None for date in find_dates(written)):
        return (moment + timedelta(days=31)).replace(day=1)
    return moment + timedelta(days=1)
