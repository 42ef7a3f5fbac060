"""Cutting a text into the passages that are scored and shown."""

import math
import re
from collections.abc import Iterator

from sentinel.text.sentences import sentence_spans

MAX_PASSAGE_CHARACTERS = 1_100
_UP_TO_LAST_SPACE = re.compile(r".*\S(?=\s)", re.DOTALL)
_VISIBLE = re.compile(r"\S")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# A long document may have no blank lines. In a short text, lines are more often a list or a log.
_CLOSED_LINE = re.compile(rf"[.!?。！？][^\S\n]*\n|{_BLANK_LINE.pattern}")
_DOCUMENT_CHARACTERS = 4 * MAX_PASSAGE_CHARACTERS
# A paragraph this long stands on its own; a shorter one is likely a heading or a list item.
_PARAGRAPH_CHARACTERS = 200
_LONGEST_TITLE = 200


def passage_spans(text: str) -> list[tuple[int, int]]:
    """At least one span. Each ends on a sentence, or on a word within an overlong sentence."""
    start, last = len(text) - len(text.lstrip()), len(text.rstrip())
    if last - start <= MAX_PASSAGE_CHARACTERS:
        return [(min(start, last), last)]
    paragraph_end = _CLOSED_LINE if len(text) > _DOCUMENT_CHARACTERS else _BLANK_LINE
    spans: list[tuple[int, int]] = []
    end = start
    for piece_start, piece_end in _pieces(text):
        is_full = piece_end - start > MAX_PASSAGE_CHARACTERS
        if is_full or (
            end - start >= _PARAGRAPH_CHARACTERS
            and paragraph_end.search(text, end - 1, piece_start)
        ):
            spans.append((start, end))
            start = piece_start
        end = piece_end
    return [*spans, (start, end)]


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(text):
        while end - start > MAX_PASSAGE_CHARACTERS:
            # Half-sized pieces leave room for a title before them.
            parts = math.ceil((end - start) / (MAX_PASSAGE_CHARACTERS // 2))
            limit = start + (end - start) // parts
            words = _UP_TO_LAST_SPACE.match(text, start, limit + 1)
            cut = words.end() if words else limit
            yield start, cut
            following = _VISIBLE.search(text, cut, end)
            start = following.start() if following else end
        yield start, end


def title_of(text: str) -> str:
    """A short first line with more text below it, else nothing."""
    line, _, rest = text.strip().partition("\n")
    return line.strip() if rest and len(line) <= _LONGEST_TITLE else ""
