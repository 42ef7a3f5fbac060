"""Evidence as pages for someone who has never seen Sentinel. Each loads nothing else."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment

from sentinel.evidence.export import Evidence
from sentinel.schemas import codec
from sentinel.schemas.decision import Decision
from sentinel.text.templates import templates_of

# A page has one inline style sheet and nothing else.
PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

_OUTCOMES = {
    "proceed": "Go ahead",
    "do_not_proceed": "Do not go ahead",
    "needs_approval": "Approval is needed first",
    "undetermined": "Not decided",
}


def printable_page(evidence: Evidence, *, in_pack: bool = False) -> str:
    """Render one decision. Serve it with `PAGE_POLICY` as its content security policy."""
    return templates().get_template("evidence.html").render(evidence=evidence, in_pack=in_pack)


def source_file(memory_id: str, version: int) -> str:
    """Name a version's file in a pack. Ids may differ only by case or a colon; file names can't."""
    distinct = hashlib.sha256(memory_id.encode()).hexdigest()[:6]
    return f"sources/{memory_id.replace(':', '_').lstrip('.')}-{distinct}-v{version}.md"


def headline(decision: Decision) -> str:
    """Say in a few words what stands."""
    if decision.review.status == "rejected":
        return "The answer was rejected"
    if decision.review.status == "reopened":
        return "Reopened: it awaits a new verdict"
    if decision.kind == "reflection":
        return "A question about the history, with no action decided"
    words = _OUTCOMES[decision.standing.outcome]
    is_conditional = decision.standing.outcome == "proceed" and decision.standing.conditions
    return f"{words}, on conditions" if is_conditional else words


@cache
def templates() -> Environment:
    environment = templates_of(
        "sentinel.evidence",
        when=_when,
        day=lambda moment: f"{moment.day} {moment:%B %Y}",
        plain=lambda code: code.replace("_", " ").lower(),
        outcome=_OUTCOMES.__getitem__,
        headline=headline,
        facts=_facts,
        source_file=source_file,
    )
    environment.globals["policy"] = PAGE_POLICY
    return environment


def _when(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%B %Y at %H:%M} UTC"


def _facts(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield each fact's name and value, however deeply it was nested."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _facts(inner, f"{path}, {name}" if path else name)
    elif isinstance(value, list) and value:
        for number, inner in enumerate(value, 1):
            yield from _facts(inner, f"{path} {number}")
    else:
        yield path, value if isinstance(value, str) else codec.encode(value).decode()
