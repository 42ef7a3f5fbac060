"""A timeline's entries as a person reads them in a terminal."""

import textwrap

import click

from sentinel.cli.terminal import inert
from sentinel.memory.entities import Mention
from sentinel.schemas.decision import HistoryEntry
from sentinel.schemas.fields import AWAITING_REVIEW

_INDENT = " " * 12
_WIDTH = 100
_MOST_LINES = 4


def print_entry(entry: Mention | HistoryEntry, standing: str) -> None:
    when = str(entry.occurred_at.date()) if entry.occurred_at else "undated"
    unreviewed = "unreviewed" if entry.review_status in AWAITING_REVIEW else None
    details = ", ".join(filter(None, [entry.category, entry.risk_level, unreviewed, standing]))
    click.echo(f"{when:<{len(_INDENT)}}{entry.id} ({details})")
    excerpt = inert(" ".join(entry.excerpt.split()))
    lines = textwrap.wrap(excerpt, _WIDTH - len(_INDENT), max_lines=_MOST_LINES, placeholder=" …")
    click.echo(textwrap.indent("\n".join(lines), _INDENT))
