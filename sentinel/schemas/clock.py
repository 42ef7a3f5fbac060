import secrets
from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def timed_id(now: datetime) -> str:
    """Ids sort by time, so lists page by them without revealing how many records lie between."""
    return f"{round(now.timestamp() * 1e6):013x}{secrets.token_hex(4)}"
