"""What trackers and home-made registers call their columns."""

import re

from sentinel.imports.cells import name_of
from sentinel.imports.options import Role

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
LIKELIHOOD = (
    "likelihood|probability|proba|probabilite|probabilidad|(?:eintritts)?wahrscheinlichkeit"
)
IMPACT = "impact|consequences?|impacto|auswirkung"
_NOT_THE_RISKS_OWN = f"{LIKELIHOOD}|{IMPACT}|target|related|parent|control|confidence|appetite"
REVISED = re.compile(r"\b(?:updated?|modified|review|reviewed|revised|revision|changed|edited)\b")
NOT_AN_EVENT = re.compile(r"\b(?:due|next|target|deadline|expir\w+|until|planned|birth|renewal)\b")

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
        "(?:current |overall )?risk(?: level| rating| score)?|(?:overall )?rating"
        "|nivel de riesgo|niveau de risque|risikostufe",
        f"(?:{_THING} )?(?:severity|sev|criticality)(?: level| rating)?|cvss.*|gravite|schweregrad",
        "(?:risk )?priority(?: level| score)?|priorite|prioritat|prioridad",
        "(?:inherent|residual|gross|net) (?:risk|rating|score).*|score|exposure|level"
        rf"|(?!.*\b(?:{_NOT_THE_RISKS_OWN})\b)(?:(?:\w+ ){{1,3}}(?:risk|rating|score)(?: level)?"
        r"|(?:\w+ ){0,2}risk (?:level|rating|score|ranking|value|class|exposure)\b.*)",
        rf".*\b(?:severity|{IMPACT})\b.*",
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
    "link": [
        "(?:html|web) url",
        f"(?:html |web |{_THING} )?(?:url|link)|permalink|shortlink|source",
    ],
}
_PATTERNS = {role: [re.compile(name) for name in names] for role, names in _NAMES.items()}


def rank_of(role: Role, name: str) -> int | None:
    return next((at for at, pattern in enumerate(_PATTERNS[role]) if pattern.fullmatch(name)), None)


def is_known_name(heading: str) -> bool:
    name = name_of(heading)
    return 0 < name.count(" ") + bool(name) <= 4 and any(
        rank_of(role, name) is not None for role in _NAMES
    )


def names_a_text_column(heading: str) -> bool:
    return any(rank_of(role, name_of(heading)) is not None for role in ("title", "body"))
