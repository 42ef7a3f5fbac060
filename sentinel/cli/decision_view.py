"""A decision as a person reads it in a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sentinel.cli.terminal import inert
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import AWAITING_REVIEW

WIDEST = 110
_RISK_STYLES = {"LOW": "green", "MEDIUM": "yellow", "HIGH": "red", "CRITICAL": "red"}


def print_decision(decision: Decision) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")

    def row(label: str, text: str, style: str = "") -> None:
        table.add_row(label, Text(inert(text), style))

    row("Question", decision.question, "bold")
    rating = f"{decision.risk_level} (confidence {decision.confidence:.2f})"
    row("Risk", rating, f"bold {_RISK_STYLES.get(decision.risk_level, '')}")
    row("Recommendation", decision.recommendation)
    row("Summary", decision.summary)
    for tradeoff in decision.tradeoffs:
        row("Trade-off", tradeoff)
    if decision.governance_flags:
        row("Flags", ", ".join(decision.governance_flags))
    for citation in decision.citations:
        when = citation.occurred_at.date() if citation.occurred_at else "undated"
        standing = ", unreviewed" if citation.review_status in AWAITING_REVIEW else ""
        quote = " ".join(citation.quote.split())
        row("Verified quote", f'{citation.memory_id} ({when}{standing}): "{quote}"')
    for warning in decision.warnings:
        row("Warning", warning.detail, "yellow")
    if decision.recurrence.note and decision.recurrence.note not in decision.summary:
        row("Recurrence", decision.recurrence.note)
    kept = "remembered" if decision.retention.retained else "not remembered"
    review = decision.review.status.replace("_", " ")
    engine = decision.model or "the precedent engine (no model)"
    row("Record", f"{decision.id}, by {engine}; {kept}; review {review}", "dim")
    console = Console()
    console.print(table, width=min(console.width, WIDEST))
