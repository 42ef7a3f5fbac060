"""Earlier decisions on the same matter, in words."""

from datetime import datetime

_TIMES = {1: "once", 2: "twice"}


def recurrence_note(
    times_assessed: int, unresolved: int, first_asked_at: datetime | None
) -> str | None:
    """The sentence for the prompt and the answer; None if there were no earlier decisions."""
    if times_assessed < 1:
        return None
    times = _TIMES.get(times_assessed, f"{times_assessed} times")
    note = f"This matter was assessed {times} before"
    if unresolved >= times_assessed:
        note += " without resolution"
    if first_asked_at:
        note += f", {'first ' if times_assessed > 1 else ''}on {first_asked_at.date()}"
    if 0 < unresolved < times_assessed:
        note += f"; {unresolved} of those still await{'s' if unresolved == 1 else ''} review"
    return f"{note}."
