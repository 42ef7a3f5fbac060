from datetime import UTC, datetime

from sentinel.schemas.memory import Recalled

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def recalled(memory_id, text, **fields):
    usual = {"version": 1, "category": "note", "status": "active", "recorded_at": NOW}
    usual |= {"similarity": 0.7, "excerpt": text}
    return Recalled(id=memory_id, text=text, **usual | fields)


def day(written):
    return datetime.fromisoformat(written).replace(tzinfo=UTC)
