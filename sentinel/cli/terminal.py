import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Stored text must not move the cursor, recolour the terminal or reorder the line."""
    return _CONTROL.sub(" ", text)
