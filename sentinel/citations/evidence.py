"""What the model was told beside the memories' texts."""

from datetime import datetime

from sentinel.schemas import codec
from sentinel.schemas.decision import Facts
from sentinel.schemas.memory import Memory


def describe_record(memory: Memory) -> str:
    """What a claim may say of a memory without the text's help."""
    fields = [
        memory.id,
        memory.category,
        memory.occurred_at.date().isoformat() if memory.occurred_at else None,
        memory.risk_level and f"{memory.risk_level.lower()} risk",
        memory.review_status,
        memory.incident_id,
        memory.context,
        memory.source,
        *memory.tags,
    ]
    return "; ".join(field for field in fields if field)


def describe_age(memory: Memory, today: datetime) -> str:
    """The ways in which a claim may repeat the age that the prompt showed."""
    days = (today.date() - memory.occurred_at.date()).days if memory.occurred_at else 0
    ages = {"days": days, "months": round(days / 30.44), "years": days // 365}
    return "".join(f"; {count} {unit} ago" for unit, count in ages.items() if count > 0)


def describe_facts(facts: Facts | None) -> str:
    return "\n".join(
        f"{path.replace('_', ' ')}: {value}" for path, value in codec.leaves(facts or {})
    )
