"""What the model was shown, as text to hold its answer against."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Self

from msgspec import Struct, structs

from sentinel.schemas import codec
from sentinel.schemas.decision import Facts
from sentinel.schemas.memory import Memory
from sentinel.text.clauses import HEADING_SEPARATOR, Clause
from sentinel.text.words import STOP_WORDS


class Evidence(Struct, frozen=True, kw_only=True):
    """Clauses of one memory, read on from their lead-ins, under their title and heading."""

    memory_id: str
    # For a checker to read, and for a person to read.
    text: str
    written: str
    setting: str
    is_cited: bool = False

    @classmethod
    def of(cls, memory_id: str, clauses: Sequence[Clause], *, is_cited: bool = False) -> Self:
        text = written = ""
        for clause in clauses:
            if clause.lead_in and clause.lead_in not in written:
                text, written = f"{text} {clause.lead_in}", f"{written} {clause.lead_in}"
            text, written = _read_on(text, clause), f"{written} {clause.text}"
        first = clauses[0]
        labels = [first.title, (first.heading or "").rpartition(HEADING_SEPARATOR)[2]]
        setting = ". ".join(one for one in labels if one and one != first.text)
        return cls(
            memory_id=memory_id,
            text=text.strip(),
            written=written.strip(),
            setting=setting,
            is_cited=is_cited,
        )

    @classmethod
    def joined(cls, several: Iterable[Self]) -> Self:
        """Several as one, which is named for the first."""
        first, *rest = dict.fromkeys(several)
        texts = [one.text if one.setting == first.setting else one.in_setting for one in rest]
        text = " ".join(dict.fromkeys([first.text, *texts]))
        written = " ".join(one.written for one in (first, *rest))
        return structs.replace(first, text=text, written=written)

    @property
    def in_setting(self) -> str:
        return in_setting(self.setting, self.text)


def _read_on(text: str, clause: Clause) -> str:
    """Join a clause on. A model misses the "not" of "Staff must not: copy…" across the colon."""
    opening = text.removesuffix(":")
    runs_on = clause.text[:1].islower() or opening.rpartition(" ")[2] in STOP_WORDS
    if opening == text or clause.kind == "row" or not runs_on:
        return f"{text} {clause.text}"
    return f"{opening} {clause.text}" + "." * clause.text[-1].isalnum()


def in_setting(setting: str, text: str) -> str:
    return f"{setting}: {text}" if setting else text


def describe_record(memory: Memory, *, with_id: bool = True) -> str:
    """What an answer may say of a memory without its text: its id, date and labels."""
    fields = [
        f"This is {memory.category.replace('_', ' ')}{f' {memory.id}' if with_id else ''}",
        memory.occurred_at and f"of {memory.occurred_at.day} {memory.occurred_at:%B %Y}",
        memory.risk_level and f"rated {memory.risk_level.lower()} risk",
        memory.review_status,
        memory.incident_id,
        memory.context,
        memory.source,
        *memory.tags,
    ]
    return ", ".join(field for field in fields if field) + "."


def describe_age(memory: Memory, today: datetime) -> str:
    """The ways in which an answer may repeat the age that the prompt showed."""
    days = (today.date() - memory.occurred_at.date()).days if memory.occurred_at else 0
    ages = {"days": days, "months": round(days / 30.44), "years": days // 365}
    return " ".join(f"It was {count} {unit} ago." for unit, count in ages.items() if count > 0)


def describe_facts(facts: Facts | None) -> str:
    return "\n".join(
        f"{path.replace('_', ' ')}: {value}" for path, value in codec.leaves(facts or {})
    )
