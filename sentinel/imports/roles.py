"""Which column holds what, judged from names first and values second."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import name_of, number_in
from sentinel.imports.dates import is_date
from sentinel.imports.options import Role
from sentinel.imports.risk_levels import level_of_word

_THING = (
    "(?:incident|issue|ticket|risk|finding|case|record|item|event|bug|alert|problem|change|decision"
    "|exception|control|policy|breach|report|observation|audit|action|work item|adr|outage)"
)
_BEGAN = "(?:occurred|occurrence|happened|start|started|began|begin|detected|discovered|discovery)"
_LOGGED = (
    "(?:created|creation|opened|open|identified|identification|raised|reported|logged|submitted"
    "|submission|triggered|decided|found|added|recorded|entered|erstellt)"
)
_WHEN = "(?:date|time|timestamp|datetime|at|on|utc)"
ROW_NUMBER = re.compile(r"#|no|nr|n|row|row (?:no|number)|line|index|(?:s|sl|sr|serial) no|sno")
REVISED = re.compile(r"\b(?:updated?|modified|review|reviewed|revised|revision|changed|edited)\b")
_NOT_AN_EVENT = re.compile(r"\b(?:due|next|target|deadline|expir\w+|until|planned|birth|renewal)\b")

# For each role, the names that columns have, best first.
_NAMES: dict[Role, list[str]] = {
    "id": [
        "issue key|key",
        "number|ref id|id|ref|reference|identifier|(?:ref|reference|id) (?:no|number|#)",
        f"{_THING} ?(?:id|key|ref|reference|number|no|#|code)",
        f"{_THING}|sys id|uuid|guid|code|numero|nummer|referencia",
    ],
    "date": [
        f"(?:{_THING} |{_WHEN} (?:of )?)?{_BEGAN}(?: {_WHEN})*|{_THING} date|date of {_THING}",
        f"date|datetime|date time|timestamp|when|datum|fecha|data"
        f"|(?:{_WHEN} (?:of )?)?{_LOGGED}(?: {_WHEN})*",
        rf"(?!.*\b(?:planned|last)\b).*\b(?:{_BEGAN}|{_LOGGED})\b.*",
        r".*\b(?:effective|approved|approval|accepted|adopted|published|issued)\b.*",
    ],
    "title": [
        f"(?:{_THING} )?(?:title|short description|subject|headline)|titre|titel|titulo|betreff",
        f"(?:{_THING} )?(?:summary|name)|nom|nombre|zusammenfassung",
        f"{_THING}(?: statement| scenario| event)?|question|risque|risiko|riesgo",
    ],
    "body": [
        f"(?:{_THING} |long |full |detailed )?(?:description|details?)|beschreibung|descripcion",
        "body|text|content|narrative|what happened|message|summary|statement|decision|desc",
        r".*\b(?:description|details|narrative)\b.*",
    ],
    "severity": [
        "(?:current |overall )?risk(?: level| rating| score)?|(?:overall )?rating",
        f"(?:{_THING} )?(?:severity|sev|criticality)(?: level| rating)?|cvss.*|gravite|schweregrad",
        "(?:risk )?priority(?: level| score)?|priorite|prioritat|prioridad",
        "(?:inherent|residual|gross|net) (?:risk|rating|score).*|score|exposure|level",
        r".*\b(?:severity|impact|consequence)\b.*",
        "urgency",
    ],
    "status": [f"(?:{_THING} |current )?(?:status|state)|statut|estado", "treatment|outcome|stage"],
    "owner": [
        f"(?:{_THING} )?(?:owner|owners|ownership)|owned by|responsable|verantwortlich",
        "assignee|assigned to|responsible|accountable|deciders|decision makers",
        "assignment group|team|.* owner",
    ],
    "rationale": [
        r"why|.*\b(?:rationale|justification|reason|reasoning|begrundung)\b.*",
        r"cause|.*\broot cause\b.*",
        "(?:close|closure|resolution) notes?|lessons?(?: learned| learnt)?",
        r".*\b(?:mitigations?|remediation|corrective|treatment plan)\b.*|additional controls",
    ],
    "link": [f"(?:html |web |{_THING} )?(?:url|link)|permalink|shortlink|source"],
}
_PATTERNS = {role: [re.compile(name) for name in names] for role, names in _NAMES.items()}
_LIKELIHOOD = re.compile(r"\b(?:likelihood|probability|proba)\b")
_KEY_SHAPE = re.compile(r"(?=.*\d)\S{1,64}|[A-Z0-9]{6,32}|[a-z0-9]{12}|\w{1,10} \d{1,9}")
_TICKET_SHAPE = re.compile(r"[A-Za-z]{1,10}[-_]?\d{1,12}")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class Column:
    """`sample` holds its filled cells from the first rows."""

    index: int
    heading: str
    sample: list[str]

    @property
    def name(self) -> str:
        return name_of(self.heading)

    @property
    def is_likelihood(self) -> bool:
        return bool(_LIKELIHOOD.search(self.name))

    def mostly(self, fits: Callable[[str], object]) -> bool:
        return sum(bool(fits(cell)) for cell in self.sample) * 2 >= max(len(self.sample), 1)


def is_known_name(heading: str) -> bool:
    name = name_of(heading)
    return 0 < name.count(" ") + bool(name) <= 4 and any(
        _rank(role, name) is not None for role in _NAMES
    )


def names_a_text_column(heading: str) -> bool:
    return any(_rank(role, name_of(heading)) is not None for role in ("title", "body"))


def assign_roles(
    columns: list[Column], overrides: dict[Role, str], place: str
) -> dict[Role, Column]:
    roles = {role: _named(columns, name, place) for role, name in overrides.items() if name}
    for role in _NAMES:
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
    return {role: roles[role] for role in _NAMES if role in roles}


def unreadable_date_column(columns: list[Column]) -> Column | None:
    """A column that is plainly meant to say when, in a form that can't be read."""
    for column in columns:
        is_named = _rank("date", column.name) in (0, 1) and column.name != "data"
        if is_named and column.mostly(
            lambda cell: re.search(r"\d\d.{1,12}\d\d", cell) and ":" not in cell[:3]
        ):
            return column
    return None


def _rank(role: Role, name: str) -> int | None:
    return next((at for at, pattern in enumerate(_PATTERNS[role]) if pattern.fullmatch(name)), None)


def _free(columns: list[Column], roles: dict[Role, Column]) -> list[Column]:
    taken = {column.index for column in roles.values()}
    return [column for column in columns if column.index not in taken]


def _named(columns: list[Column], name: str, place: str) -> Column:
    exact = [column for column in columns if column.heading == name]
    if found := exact or [column for column in columns if column.name == name_of(name)]:
        return found[0]
    headings = ", ".join(" ".join(column.heading.split())[:60] for column in columns[:50])
    raise InvalidInputError(f"{place}: No column is called {name!r}. It has: {headings}.")


def _best_by_name(role: Role, columns: list[Column]) -> Column | None:
    ranked = [
        # A severity in words says more than a number on an unknown scale.
        (role == "severity" and not column.mostly(level_of_word), rank, column.index, column)
        for column in columns
        if (rank := _rank(role, column.name)) is not None and _values_fit(role, column)
    ]
    return min(ranked)[-1] if ranked else None


def _values_fit(role: Role, column: Column) -> bool:
    match role:
        case "id":
            return column.mostly(_KEY_SHAPE.fullmatch)
        case "date":
            return not _NOT_AN_EVENT.search(column.name) and column.mostly(
                lambda cell: is_date(
                    cell, counts_too=not re.search("seconds|minutes|duration", column.name)
                )
            )
        case "severity":
            return column.mostly(
                lambda cell: (
                    level_of_word(cell)
                    or number_in(cell) is not None
                    or _TICKET_SHAPE.fullmatch(cell)
                )
            )
        case "title" | "body":
            return _is_text(column) and not column.mostly(level_of_word)
        case "link":
            return column.mostly(lambda cell: cell.startswith(("http://", "https://")))
        case "status":
            # In a list of places, a state is TX.
            return not column.mostly(lambda cell: len(cell) == 2 and cell.isupper())
        case _:
            return True


def _is_text(column: Column) -> bool:
    return column.mostly(lambda cell: _LETTER.search(cell) and not is_date(cell))


def _promote_short_body(columns: list[Column], roles: dict[Role, Column]) -> None:
    """With no title column, a description is the title unless another column names the subject."""
    named = [c for c in _free(columns, roles) if c.name.startswith("name of ") and _is_text(c)]
    if named:
        roles["title"] = named[0]
        return
    roles["title"] = roles.pop("body")
    if body := _best_by_name("body", _free(columns, roles)):
        roles["body"] = body


def _id_by_values(columns: list[Column]) -> Column | None:
    for column in columns[:1]:
        is_unique = len(set(column.sample)) == len(column.sample) > 1
        if is_unique and all(map(_TICKET_SHAPE.fullmatch, column.sample)):
            return column
    return None


def _date_by_values(columns: list[Column]) -> Column | None:
    dated = [
        column
        for column in columns
        if not _NOT_AN_EVENT.search(column.name)
        and column.mostly(lambda cell: is_date(cell, counts_too="date" in column.name.split()))  # noqa: B023
        # A bare "Review date" is the day that the next review is due.
        and column.name != "review date"
    ]
    return min(dated, key=lambda column: bool(REVISED.search(column.name)), default=None)


def _title_by_values(columns: list[Column]) -> Column | None:
    texts = [column for column in columns if _is_text(column)]
    phrases = [
        column for column in texts if column.mostly(lambda cell: " " in cell or not cell.isascii())
    ]
    varied = [column for column in phrases if len(set(column.sample)) * 2 > len(column.sample)]
    return next(iter(varied or phrases or texts), None)


def _body_by_values(columns: list[Column]) -> Column | None:
    return next((c for c in columns if c.mostly(lambda cell: len(cell.split()) > 12)), None)


_BY_VALUES: dict[Role, Callable[[list[Column]], Column | None]] = {
    "id": _id_by_values,
    "date": _date_by_values,
    "title": _title_by_values,
    "body": _body_by_values,
}
