"""A row's first line, as its title and as a way to compare it with a stored row."""

from sentinel.imports.likeness import ALIKE, dates_differ, likeness, overlap, words_of
from sentinel.imports.origins import StoredRecord
from sentinel.imports.source import Record
from sentinel.text.words import split_words

_FIRST_LINE_CHARACTERS = 300
_TITLE_CHARACTERS = 120
_RARE_KEY_CHARACTERS = 12


def _first_line(text: str) -> str:
    return text[:_FIRST_LINE_CHARACTERS].partition("\n")[0]


def opening_of(text: str) -> str:
    """Return the first line, as it reads under any encoding."""
    return _however_decoded(_first_line(text))


def _however_decoded(text: str) -> str:
    """Drop the characters that depend on an encoding, unless they are much of the text."""
    plain = text.encode("ascii", "ignore").decode()
    return plain if len(plain) * 2 > len(text) else text


def row_title(text: str) -> str | None:
    line = _first_line(text)
    if len(line) > _TITLE_CHARACTERS:
        line = line[:_TITLE_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return line.strip() or None


def titles_agree(record: Record, stored_text: str) -> bool:
    one, other = (text.partition("\n")[0] for text in (record.memory.text, stored_text))
    return one == other or overlap(words_of(one), words_of(other)) > ALIKE


def is_read_anew(record: Record, stored: StoredRecord) -> bool:
    """Whether a memory with this row's first line is what an earlier release made of it."""
    memory, text = record.memory, stored.text or ""
    if stored.origin or dates_differ(memory.occurred_at, stored.occurred_at):
        return False
    if _however_decoded(memory.text) == _however_decoded(text):
        return True
    has_key = set(split_words(record.key)) <= set(split_words(text))
    is_rare_key = record.short_id is not None and len(record.key) >= _RARE_KEY_CHARACTERS
    return has_key and (
        is_rare_key or stored.source == memory.source or likeness(memory.text, text) >= ALIKE
    )
