"""The history block: the best clauses across memories, within a budget, each under its memory."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter

from msgspec import structs

from sentinel.prompting.quoting import quoted
from sentinel.schemas.fields import ID_PATTERN
from sentinel.schemas.prompt import estimate_tokens
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ExcerptedMemory, passage_of

_PLAIN_ID = re.compile(ID_PATTERN)
_LONGEST_CONTEXT = 200
# What a memory's best clause keeps when there is no room for all that qualifies it.
_FEWEST_QUALIFIERS = 3
_NO_HEADING = '  heading: ""\n'
_LABEL_KINDS = ("heading", "lead_in")
_REVIEW_STATES = {
    None: "source record",
    "approved": "ruling, approved by a reviewer",
    "corrected": "ruling, corrected by a reviewer",
    "reopened": "reopened and unreviewed: context, not evidence",
    "rejected": "rejected by a reviewer: not evidence",
}
_UNREVIEWED = "unreviewed: context, not evidence"


@dataclass
class _Entry:
    """One memory's part of the block. `clauses` are those chosen, by position and best first."""

    memory: ExcerptedMemory
    header: str
    clauses: dict[int, Clause] = field(default_factory=dict)
    # The text written for each clause, by position, and for each heading and lead-in.
    lines: dict[int, str] = field(default_factory=dict)
    labels: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def in_order(self) -> list[Clause]:
        return [self.clauses[position] for position in sorted(self.clauses)]

    def text(self) -> str:
        """The header, then the clauses, with each heading and lead-in once above its own."""
        lines, heading = [self.header], None
        for (section, lead_in), run in groupby(
            self._statements(), attrgetter("heading", "lead_in")
        ):
            if section != heading:
                heading = section
                lines.append(self.labels.get(("heading", heading or ""), _NO_HEADING))
            if lead_in:
                lines.append(self.labels["lead-in", lead_in])
            lines += (self.lines[clause.position] for clause in run)
        return "".join(lines)

    def as_shown(self) -> ExcerptedMemory:
        """The memory with nothing but what the model sees of it."""
        stated = {clause.position for clause in self._statements()}
        return structs.replace(
            self.memory,
            clauses=self.in_order,
            matches=[one for one in self.memory.matches if one.clause.position in self.clauses],
            passages=[passage_of(one) for at, one in self.clauses.items() if at in stated],
        )

    def _statements(self) -> list[Clause]:
        """The clauses in reading order, less those that are only another's label or header."""
        clauses = self.in_order
        said = "\n".join([clauses[0].title or "", *(words for _, words in self.labels)])
        tables = {clause.heading for clause in clauses if clause.kind == "row"}
        return [
            clause
            for clause in clauses
            if not (clause.kind in _LABEL_KINDS and clause.text in said)
            and not (clause.kind == "lead_in" and clause.heading in tables)
        ] or clauses


def fit_history(
    history: Sequence[ExcerptedMemory], characters: int, tokens: int, today: datetime
) -> list[tuple[ExcerptedMemory, str]]:
    """Fill both budgets with clauses. Returns each memory that got any, as shown and as text."""
    entries = [_Entry(memory, _header(memory, today)) for memory in history]
    taken: list[tuple[_Entry, list[Clause]]] = []
    characters_left, tokens_left = characters, tokens
    for at, clauses in _offers(history):
        entry = entries[at]
        new = [clause for clause in clauses if clause.position not in entry.clauses]
        if not new or sum(len(clause.text) for clause in new) > characters_left:
            continue
        labels = {
            label: f"  {label[0]}: {quoted(label[1])}\n"
            for label in {label for clause in new for label in _labels(clause)}
            - entry.labels.keys()
        }
        lines = {clause.position: _clause_line(clause) for clause in new}
        added = "".join(["" if entry.clauses else entry.header, *labels.values(), *lines.values()])
        if len(added) <= characters_left and (cost := estimate_tokens(added)) <= tokens_left:
            entry.clauses |= {clause.position: clause for clause in new}
            entry.lines |= lines
            entry.labels |= labels
            taken.append((entry, new))
            characters_left, tokens_left = characters_left - len(added), tokens_left - cost
    # Each label was counted once, but one is written again where a nested list interrupts it.
    while True:
        shown = [(entry, entry.text()) for entry in entries if entry.clauses]
        block = "".join(text for _, text in shown)
        if len(block) <= characters and estimate_tokens(block) <= tokens:
            return [(entry.as_shown(), text) for entry, text in shown]
        entry, last = taken.pop()
        for clause in last:
            del entry.clauses[clause.position]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _offers(history: Sequence[ExcerptedMemory]) -> Iterator[tuple[int, list[Clause]]]:
    """What could be shown, most needed first. Each offer is taken whole or not at all."""
    ranked = []
    for at, memory in enumerate(history):
        for place, match in enumerate(memory.matches):
            order = (memory.is_unreviewed, place > 0, -match.similarity)
            # A record tells one story, so its best clause brings the rest. A policy holds many.
            is_one_story = memory.decision_id or (memory.is_whole and memory.category != "policy")
            if is_one_story and place == 0:
                ranked.append((order, at, memory.clauses))
            if memory.decision_id:  # Part of a ruling could say the opposite of the whole.
                continue
            ranked.append((order, at, [match.clause, *match.qualifiers]))
            if place == 0:
                ranked.append((order, at, [match.clause, *match.qualifiers[:_FEWEST_QUALIFIERS]]))
    for _, at, clauses in sorted(ranked, key=lambda offer: offer[0]):
        yield at, clauses
    yield from ((at, memory.clauses) for at, memory in enumerate(history) if memory.is_whole)


def _labels(clause: Clause) -> Iterator[tuple[str, str]]:
    if clause.heading:
        yield "heading", clause.heading
    if clause.lead_in:
        yield "lead-in", clause.lead_in


def _clause_line(clause: Clause) -> str:
    indent, number = (
        "    " if clause.lead_in else "  ",
        f"{clause.number} " if clause.number else "",
    )
    return f"{indent}{number}{quoted(clause.text)}\n"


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
    return f"- [{memory_id}] {' | '.join(labels)} | similarity {memory.similarity:.2f}\n"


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
