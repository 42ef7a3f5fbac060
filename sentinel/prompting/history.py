"""The history block: one line for each memory, within a token budget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sentinel.prompting.quoting import quoted
from sentinel.schemas.fields import ID_PATTERN
from sentinel.schemas.memory import Recalled
from sentinel.schemas.prompt import estimate_tokens

_PLAIN_ID = re.compile(ID_PATTERN)
_MOST_CHARACTERS_PER_TOKEN = 5
_LONGEST_CONTEXT = 200
_REVIEW_STATES = {
    None: "source record",
    "approved": "approved by a reviewer",
    "corrected": "corrected by a reviewer",
    "reopened": "reopened and unreviewed: context, not evidence",
    "rejected": "rejected by a reviewer: not evidence",
}
_UNREVIEWED = "unreviewed: context, not evidence"


@dataclass
class Entry:
    memory: Recalled
    line: str
    tokens: int
    is_whole: bool


def fit_history(history: Sequence[Recalled], budget_tokens: int, today: datetime) -> list[Entry]:
    """Best first, each memory gets room for its passage; what is left shows them whole."""
    entries: list[Entry] = []
    # An unreviewed decision takes only the room that source records leave.
    for memory in sorted(history, key=lambda memory: memory.is_unreviewed):
        for text in (memory.excerpt, memory.text):
            if entry := _entry(memory, text, budget_tokens, today):
                entries.append(entry)
                budget_tokens -= entry.tokens
                break
    for at, entry in enumerate(entries):
        if entry.is_whole:
            continue
        if whole := _entry(entry.memory, entry.memory.text, budget_tokens + entry.tokens, today):
            entries[at] = whole
            budget_tokens -= whole.tokens - entry.tokens
    rank = {memory.id: at for at, memory in enumerate(history)}
    return sorted(entries, key=lambda entry: rank[entry.memory.id])


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _entry(memory: Recalled, text: str, room_tokens: int, today: datetime) -> Entry | None:
    if not text or len(text) > room_tokens * _MOST_CHARACTERS_PER_TOKEN:
        return None
    if estimate_tokens(text) > room_tokens:  # Far quicker to learn now than after quoting it.
        return None
    is_whole = text == memory.text
    fields = [
        *_labels(memory, today),
        f"{'text' if is_whole else 'passage of a longer text'}: {quoted(text)}",
        f"similarity {memory.similarity:.2f}",
    ]
    memory_id = memory.id if _PLAIN_ID.match(memory.id) else quoted(memory.id)
    line = f"- [{memory_id}] {' | '.join(fields)}"
    tokens = estimate_tokens(line) + 1
    return Entry(memory, line, tokens, is_whole) if tokens <= room_tokens else None


def _labels(memory: Recalled, today: datetime) -> list[str]:
    when = memory.occurred_at
    labels = [
        f"{timestamp(when)} ({_age(when, today)})" if when else "undated",
        memory.category,
        _REVIEW_STATES.get(memory.review_status, _UNREVIEWED),
    ]
    if memory.risk_level:
        labels.append(f"risk {memory.risk_level}")
    if memory.context:
        labels.append(f"context: {quoted(memory.context[:_LONGEST_CONTEXT])}")
    return labels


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
