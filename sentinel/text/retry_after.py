"""Read a `Retry-After` header."""

import time
from email.utils import parsedate_to_datetime


def retry_after_seconds(written: str) -> float | None:
    """Return the wait that a count of seconds or an HTTP date asks for, if it asks for one."""
    try:
        if written[:1].isdigit():
            wait = float(written)
        else:
            wait = parsedate_to_datetime(written).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return wait if wait > 0 else None
