"""The history block: the best clauses across memories, within a budget, each under its memory."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby

from msgspec import structs

from sentinel.prompting.quoting import quoted
from sentinel.schemas.fields import ID_PATTERN
from sentinel.schemas.prompt import estimate_tokens
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ExcerptedMemory, passage_of

_PLAIN_ID = re.compile(ID_PATTERN)
_LONGEST_CONTEXT = 200
_REVIEW_STATES = {
    None: "source record",
    "approved": "ruling, approved by a reviewer",
    "corrected": "ruling, corrected by a reviewer",
    "reopened": "reopened and unreviewed: context, not evidence",
    "rejected": "rejected by a reviewer: not evidence",
}
_UNREVIEWED = "unreviewed: context, not evidence"


@dataclass
class Entry:
    """One memory's part of the block. `clauses` are those chosen so far, best first."""

    memory: ExcerptedMemory
    header: str
    clauses: dict[int, Clause] = field(default_factory=dict)
    text: str = ""
    tokens: int = 0

    def with_clauses(self, more: Sequence[Clause]) -> "Entry":
        clauses = self.clauses | {clause.start: clause for clause in more}
        in_order = [clauses[start] for start in sorted(clauses)]
        text = "\n".join([self.header, *_lines(in_order), ""])
        return Entry(self.memory, self.header, clauses, text, estimate_tokens(text))

    def as_shown(self) -> ExcerptedMemory:
        """The memory with nothing but what the model sees of it."""
        return structs.replace(
            self.memory,
            clauses=[self.clauses[start] for start in sorted(self.clauses)],
            matches=[one for one in self.memory.matches if one.clause.start in self.clauses],
            passages=[passage_of(clause) for clause in self.clauses.values()],
        )


def fit_history(
    history: Sequence[ExcerptedMemory], characters: int, tokens: int, today: datetime
) -> list[Entry]:
    """Fill both budgets with clauses, and return the entries that got any, best first."""
    entries = [Entry(memory, _header(memory, today)) for memory in history]
    for at, clauses in _offers(history):
        entry = entries[at]
        new = [clause for clause in clauses if clause.start not in entry.clauses]
        if not new or sum(len(clause.text) for clause in new) > characters:
            continue
        grown = entry.with_clauses(new)
        more_characters, more_tokens = (
            len(grown.text) - len(entry.text),
            grown.tokens - entry.tokens,
        )
        if more_characters <= characters and more_tokens <= tokens:
            entries[at] = grown
            characters -= more_characters
            tokens -= more_tokens
    return [entry for entry in entries if entry.clauses]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _offers(history: Sequence[ExcerptedMemory]) -> Iterator[tuple[int, list[Clause]]]:
    """What could be shown, most needed first. Each offer is taken whole or not at all."""
    ranked = []
    for at, memory in enumerate(history):
        for place, match in enumerate(memory.matches):
            # A record tells one story, so its best clause brings the rest. A policy holds many.
            is_one_story = memory.is_whole and memory.category != "policy" and place == 0
            order = (memory.is_unreviewed, place > 0, -match.similarity)
            if is_one_story:
                ranked.append((order, at, memory.clauses))
            if not memory.decision_id:
                ranked.append((order, at, [match.clause, *match.qualifiers]))
    for _, at, clauses in sorted(ranked, key=lambda offer: offer[0]):
        yield at, clauses
    yield from ((at, memory.clauses) for at, memory in enumerate(history) if memory.is_whole)


def _lines(clauses: list[Clause]) -> Iterator[str]:
    """Clauses in reading order, with each heading and lead-in written once above its own."""
    labels = {clause.lead_in for clause in clauses} | {clause.heading for clause in clauses}
    said = "\n".join(filter(None, [clauses[0].title, *labels]))
    own = [one for one in clauses if one.kind not in ("heading", "lead_in") or one.text not in said]
    heading = None
    for (section, lead_in), run in groupby(own or clauses, lambda one: (one.heading, one.lead_in)):
        if section != heading:
            yield f"  heading: {quoted(section or '')}"
            heading = section
        if lead_in:
            yield f"  lead-in: {quoted(lead_in)}"
        indent = "    " if lead_in else "  "
        for clause in run:
            yield f"{indent}{clause.number + ' ' if clause.number else ''}{quoted(clause.text)}"


def _header(memory: ExcerptedMemory, today: datetime) -> str:
    when = memory.occurred_at
    labels = [
        f"{timestamp(when)} ({_age(when, today)})" if when else "undated",
        memory.category,
        _REVIEW_STATES.get(memory.review_status, _UNREVIEWED),
    ]
    if memory.risk_level:
        labels.append(f"risk {memory.risk_level}")
    if title := memory.shown_title:
        labels.append(f"title: {quoted(title)}")
    if memory.context:
        labels.append(f"context: {quoted(memory.context[:_LONGEST_CONTEXT])}")
    memory_id = memory.id if _PLAIN_ID.match(memory.id) else quoted(memory.id)
    return f"- [{memory_id}] {' | '.join(labels)} | similarity {memory.similarity:.2f}"


def _age(when: datetime, today: datetime) -> str:
    days = (today.astimezone(UTC).date() - when.astimezone(UTC).date()).days
    span = abs(days)
    if span == 0:
        return "today"
    if span < 60:
        length = f"{span} day{'s' if span > 1 else ''}"
    elif span < 730:
        length = f"{round(span / 30.44)} months"
    else:
        length = f"{span // 365} years"
    return f"{length} ago" if days > 0 else f"{length} from now"
