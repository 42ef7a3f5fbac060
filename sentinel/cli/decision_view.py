"""A decision as a person reads it in a terminal."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sentinel.citations.check import FAILED_CHECKS
from sentinel.cli.terminal import inert
from sentinel.schemas.decision import Citation, Decision
from sentinel.schemas.fields import AWAITING_REVIEW, Outcome
from sentinel.text.markup import VisibleText

WIDEST = 110
_RISK_STYLES = {"LOW": "green", "MEDIUM": "yellow", "HIGH": "red", "CRITICAL": "red"}
_OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "proceed": ("Proceed", "bold green"),
    "do_not_proceed": ("Do not proceed", "bold red"),
    "needs_approval": ("Needs approval", "bold yellow"),
    "undetermined": ("Undetermined: this is not a yes", "bold"),
}

# A label, the text and its style.
_Row = tuple[str, str, str]


def print_decision(decision: Decision) -> None:
    """Print the standing answer first, then what it quotes, then the doubts and the record."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text, style in _rows(decision):
        table.add_row(label, Text(inert(text), style))
    console = Console()
    console.print(table, width=min(console.width, WIDEST))


def _rows(decision: Decision) -> Iterator[_Row]:
    standing, ruling = decision.standing, decision.ruling
    yield "Question", decision.question, "bold"
    if decision.kind == "decision":
        yield "Outcome", *_OUTCOMES[standing.outcome]
    if ruling:
        until = f", until {ruling.valid_until.date()}" if ruling.valid_until else ""
        yield "Ruling", f"By {ruling.by} on {ruling.at.date()}{until}: {ruling.rationale}", ""
    failed = decision.model_outcome or any(one.code in FAILED_CHECKS for one in decision.warnings)
    doubt = "[Not borne out by the checks] " if failed and standing.by == "model" else ""
    # With no model the summary only repeats the quotes.
    has_summary = standing.by != "precedent" or not decision.citations
    if has_summary:
        yield "Summary", doubt + standing.summary, ""
    for place, citations in groupby(decision.citations, _place):
        yield "Verified quote", place, "cyan"
        yield from (("", _reading(citation), "") for citation in citations)
    yield from (("Condition", condition, "") for condition in standing.conditions)
    yield "Recommendation", doubt + standing.recommendation, ""
    confidence = "" if ruling else f" (confidence {decision.confidence:.2f})"
    yield "Risk", standing.risk_level + confidence, _RISK_STYLES.get(standing.risk_level, "")
    yield from (("Trade-off", tradeoff, "") for tradeoff in decision.tradeoffs)
    if decision.governance_flags:
        yield "Flags", ", ".join(decision.governance_flags), ""
    if decision.model_outcome:
        said = f"The model said {decision.model_outcome}, but the checks didn't bear that out."
        yield "Warning", said, "yellow"
    for warning in decision.warnings:
        yield "Warning", warning.detail, "yellow"
        if warning.sentence:
            yield "", f'The answer says: "{warning.sentence}"', ""
        if warning.clause:
            yield "", f'The clause says: "{warning.clause}"', ""
    if (note := decision.recurrence.note) and not (has_summary and note in standing.summary):
        yield "Recurrence", note, ""
    kept = "remembered" if decision.retention.retained else "not remembered"
    review = decision.review.status.replace("_", " ")
    engine = "a ruling" if ruling else decision.model or "the precedent engine (no model)"
    yield "Record", f"{decision.id}, by {engine}; {kept}; review {review}", "dim"


def _place(citation: Citation) -> str:
    notes = [str(citation.occurred_at.date())] if citation.occurred_at else []
    if citation.review_status:
        notes.append("unreviewed" if citation.review_status in AWAITING_REVIEW else "a ruling")
    place = " > ".join(filter(None, [citation.title or citation.memory_id, citation.heading]))
    return f"{place} ({', '.join(notes)})" if notes else place


def _reading(citation: Citation) -> str:
    """The whole clause that is quoted, without markup and after its lead-in."""
    quote = citation.clause or " ".join(VisibleText(citation.quote).text.split())
    is_led = citation.lead_in and not quote.startswith(citation.lead_in)
    return f'{citation.lead_in} "{quote}"' if is_led else f'"{quote}"'
