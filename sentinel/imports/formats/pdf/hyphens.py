"""Joins lines, telling a word that was broken at a line's end from one that has a hyphen."""

import re
from collections.abc import Iterable

_BROKEN = re.compile(r"([^\W\d_]{1,40})[-‐]\n([^\W\d_]{1,40})")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_LAST_WORD = re.compile(r"[^\W\d_]{1,40}(?=[-‐]$)")
_OPEN_ADDRESS = re.compile(r"(?:://|www\.)\S*[-/_=?&]$")
_LINES_PER_BREAK = 40


class LineJoiner:
    """Joins lines, going by how their document writes the same words elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = "\n".join(lines).lower()
        compounds = set(_COMPOUND.findall(_BROKEN.sub(" ", text)))
        self._words = compounds | {part for word in compounds for part in word.split("-")}
        broken = _BROKEN.findall(text)
        in_syllables = sum(
            head + tail in self._words or self._words.isdisjoint((head, tail))
            for head, tail in broken
        )
        # Word processors and browsers, unless told otherwise, break only at a word's own hyphen.
        is_a_habit = in_syllables * _LINES_PER_BREAK >= text.count("\n")
        self._breaks_words = is_a_habit and in_syllables * 2 >= len(broken)

    def join(self, lines: Iterable[str]) -> str:
        pieces: list[str] = []
        for line in lines:
            if pieces:
                pieces[-1] = self._before(pieces[-1], line)
            pieces.append(line)
        return "".join(pieces)

    def _before(self, line: str, following: str) -> str:
        """The line, ready for the next to be added to it."""
        last = line.rpartition(" ")[2]
        if line.endswith("\xad") or _UNSPACED_SCRIPT.match(line[-1] + following[0]):
            return line
        if last.endswith(("-", "‐")) and len(last) > 1:
            if following.startswith(("and ", "or ")):
                return f"{line} "
            head, tail = _LAST_WORD.search(last[-41:]), _COMPOUND.match(following)
            if head and tail and head[0][-1].islower() and tail[0].islower() and "/" not in last:
                return line[:-1] if self._is_one_word(head[0], tail[0]) else line
            return line
        return line if _OPEN_ADDRESS.search(last[-300:]) and following[0].islower() else f"{line} "

    def _is_one_word(self, head: str, tail: str) -> bool:
        head, tail = head.lower(), tail.lower().partition("-")[0]
        if head + tail in self._words:
            return True
        if f"{head}-{tail}" in self._words or {head, tail} <= self._words:
            return False
        return self._breaks_words
