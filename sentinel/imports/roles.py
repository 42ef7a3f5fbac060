"""Which column holds what, judged from names first and values second."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import LETTER, TICKET_KEY, name_of, number_in
from sentinel.imports.column_names import IMPACT, LIKELIHOOD, NOT_AN_EVENT, REVISED, rank_of
from sentinel.imports.options import Role
from sentinel.text.dates import is_date
from sentinel.text.severity import level_of_word

_DATE_NAME = re.compile(r"\b(?:date|timestamp|at|on)$|^date\b|^(?:updated|resolved|closed)$")
_LIKELIHOOD = re.compile(rf"\b(?:{LIKELIHOOD})\b")
_IMPACT = re.compile(rf"\b(?:{IMPACT}|severity)\b")
_OTHER_RATING = re.compile(
    "confidence|effort|cost|complexity|knowledge|effective|maturity|colou?r|value|chance"
)
_KEY_SHAPE = re.compile(r"(?=.*\d)\S{1,64}|[A-Z0-9]{6,32}|[a-z0-9]{12}|\w{1,10} \d{1,9}")


@dataclass(frozen=True)
class TableColumn:
    """A table's column. `sample` holds its filled cells from the first rows."""

    index: int
    heading: str
    sample: list[str]

    @property
    def name(self) -> str:
        return name_of(self.heading)

    @property
    def is_likelihood(self) -> bool:
        return bool(_LIKELIHOOD.search(self.name))

    @property
    def is_impact(self) -> bool:
        return bool(_IMPACT.search(self.name))

    @property
    def holds_counted_dates(self) -> bool:
        """Whether its dates are serial numbers or Unix times."""
        return bool(_DATE_NAME.search(self.name)) and self.mostly(
            lambda cell: is_date(cell, counts_too=True) and not is_date(cell)
        )

    def mostly(self, fits: Callable[[str], object]) -> bool:
        return sum(bool(fits(cell)) for cell in self.sample) * 2 >= max(len(self.sample), 1)


def assign_roles(
    columns: list[TableColumn], overrides: dict[Role, str], place: str
) -> dict[Role, TableColumn]:
    """Each role's column: as the user named it, else by its name, else by its values."""
    roles = {role: _named(columns, name, place) for role, name in overrides.items() if name}
    for role in get_args(Role):
        if role not in overrides and (column := _best_by_name(role, _free(columns, roles))):
            roles[role] = column
    if (
        "title" not in roles
        and "title" not in overrides
        and "body" in roles
        and "body" not in overrides
    ):
        _promote_short_body(columns, roles)
    for role, choose in _BY_VALUES.items():
        if (
            role not in roles
            and role not in overrides
            and (column := choose(_free(columns, roles)))
        ):
            roles[role] = column
    return {role: roles[role] for role in get_args(Role) if role in roles}


def unreadable_date_column(columns: list[TableColumn]) -> TableColumn | None:
    """A column that is plainly meant to say when, in a form that can't be read."""
    for column in columns:
        is_named = rank_of("date", column.name) in (0, 1) and column.name != "data"
        if is_named and column.mostly(
            lambda cell: re.search(r"\d\d.{1,12}\d\d", cell) and ":" not in cell[:3]
        ):
            return column
    return None


def advice_on(
    columns: list[TableColumn], roles: dict[Role, TableColumn], chosen: dict[Role, str]
) -> list[str]:
    """Say what wasn't understood, and which option would help."""
    advice = []
    by_name = [role for role, column in roles.items() if rank_of(role, column.name) is not None]
    if len(columns) > 1 and not chosen and set(by_name) <= {"id"}:
        advice.append(
            "No column was understood by its name. Say which is which with the columns option "
            "(--column title=NAME, date=NAME, severity=NAME), and the kind of row with --category."
        )
    rated = [c for c in _free(columns, roles) if c.mostly(level_of_word) and not c.is_likelihood]
    if rated and "severity" not in roles and "severity" not in chosen:
        names = ", ".join(repr(column.heading[:60]) for column in rated[:5])
        advice.append(
            f"The rows have no risk level, though {names} may hold one. "
            "Name the column with --column severity=NAME."
        )
    return advice


def _free(columns: list[TableColumn], roles: dict[Role, TableColumn]) -> list[TableColumn]:
    taken = {column.index for column in roles.values()}
    return [column for column in columns if column.index not in taken]


def _named(columns: list[TableColumn], name: str, place: str) -> TableColumn:
    exact = [column for column in columns if column.heading == name]
    if found := exact or [column for column in columns if column.name == name_of(name)]:
        return found[0]
    headings = ", ".join(" ".join(column.heading.split())[:60] for column in columns[:50])
    raise InvalidInputError(f"{place}: No column is called {name!r}. It has: {headings}.")


def _best_by_name(role: Role, columns: list[TableColumn]) -> TableColumn | None:
    ranks = {
        column.index: rank
        for column in columns
        if (rank := rank_of(role, column.name)) is not None and _values_fit(role, column)
    }
    named = [column for column in columns if column.index in ranks]
    fullest = max((len(column.sample) for column in named), default=0)
    # Beside a ticket's creation, its start date is when work on it is planned.
    has_created = any(column.name == "created" for column in named)
    # Where a tracker has both, it works the priority out from urgency and impact.
    is_priority_derived = {"urgency", "priority"} <= {column.name for column in named}

    is_register = any(column.is_likelihood for column in columns)

    def is_an_axis(column: TableColumn) -> bool:
        """In a register, impact is only half of a risk's rating."""
        return role == "severity" and is_register and not _is_a_rating(column)

    def is_second_best(column: TableColumn) -> bool:
        if role == "date":
            return len(column.sample) < 0.8 * fullest or (
                column.name == "start date" and has_created
            )
        if role == "severity" and is_priority_derived:
            return column.name != "priority"
        # A severity in words says more than a number on an unknown scale.
        return role == "severity" and not column.mostly(level_of_word)

    return min(
        named, key=lambda c: (is_an_axis(c), is_second_best(c), ranks[c.index]), default=None
    )


def _is_a_rating(column: TableColumn) -> bool:
    """Whether it rates a whole risk: in words, or by a score that only a product could reach."""
    scores = [number_in(cell) or 0 for cell in column.sample]
    return not column.is_impact and (
        column.mostly(level_of_word) or 5 < max(scores, default=0) <= 25
    )


def _values_fit(role: Role, column: TableColumn) -> bool:
    match role:
        case "id":
            return column.mostly(_KEY_SHAPE.fullmatch)
        case "date":
            return not NOT_AN_EVENT.search(column.name) and column.mostly(
                lambda cell: is_date(
                    cell, counts_too=not re.search("seconds|minutes|duration", column.name)
                )
            )
        case "severity":
            return column.mostly(
                lambda cell: (
                    level_of_word(cell) or number_in(cell) is not None or TICKET_KEY.fullmatch(cell)
                )
            )
        case "title" | "body":
            return column.mostly(
                lambda cell: not (number_in(cell) or is_date(cell) or level_of_word(cell))
            )
        case "link":
            return column.mostly(lambda cell: cell.startswith(("http://", "https://")))
        case "status":
            # In a list of places, a state is TX.
            return not column.mostly(lambda cell: len(cell) == 2 and cell.isupper())
        case _:
            return True


def _is_text(column: TableColumn) -> bool:
    return column.mostly(lambda cell: LETTER.search(cell) and not is_date(cell))


def _promote_short_body(columns: list[TableColumn], roles: dict[Role, TableColumn]) -> None:
    """With no title column, a description is the title unless another column names the subject."""
    named = [c for c in _free(columns, roles) if c.name.startswith("name of ") and _is_text(c)]
    if named:
        roles["title"] = named[0]
        return
    roles["title"] = roles.pop("body")
    if body := _best_by_name("body", _free(columns, roles)):
        roles["body"] = body


def _id_by_values(columns: list[TableColumn]) -> TableColumn | None:
    for column in columns[:1]:
        is_unique = len(set(column.sample)) == len(column.sample) > 1
        if is_unique and all(map(TICKET_KEY.fullmatch, column.sample)):
            return column
    return None


def _date_by_values(columns: list[TableColumn]) -> TableColumn | None:
    dated = [
        column
        for column in columns
        if not NOT_AN_EVENT.search(column.name)
        and (column.mostly(is_date) or column.holds_counted_dates)
        # A bare "Review date" is the day that the next review is due.
        and column.name != "review date"
    ]
    return min(dated, key=lambda column: bool(REVISED.search(column.name)), default=None)


def _severity_by_values(columns: list[TableColumn]) -> TableColumn | None:
    rated = [
        column
        for column in columns
        if column.sample
        and all(map(level_of_word, column.sample))
        and not _OTHER_RATING.search(column.name)
    ]
    return (
        rated[0]
        if len(rated) == 1 and not rated[0].is_likelihood and len(set(rated[0].sample)) > 1
        else None
    )


def _title_by_values(columns: list[TableColumn]) -> TableColumn | None:
    texts = [column for column in columns if _is_text(column)]
    phrases = [
        column for column in texts if column.mostly(lambda cell: " " in cell or not cell.isascii())
    ]
    varied = [column for column in phrases if len(set(column.sample)) * 2 > len(column.sample)]
    return next(iter(varied or phrases or texts), None)


def _body_by_values(columns: list[TableColumn]) -> TableColumn | None:
    return next((c for c in columns if c.mostly(lambda cell: len(cell.split()) > 12)), None)


_BY_VALUES: dict[Role, Callable[[list[TableColumn]], TableColumn | None]] = {
    "id": _id_by_values,
    "date": _date_by_values,
    "severity": _severity_by_values,
    "title": _title_by_values,
    "body": _body_by_values,
}
