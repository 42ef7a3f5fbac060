"""The differences that a quote may have from its memory: case, spacing, marks and typography."""

import re
import unicodedata
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sentinel.text.invisible import INVISIBLE
from sentinel.text.scripts import UNSPACED_LETTERS

_MARKS = {
    **dict.fromkeys('"`´‘’‚‛“”„‟′″‹›«»ʼ「」『』', "'"),
    **dict.fromkeys("‐‑‒–—―−﹘﹣", "-"),
    "…": "...",
    **dict.fromkeys("|•", " "),
    **dict.fromkeys("*_[]", ""),
}
UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]")
_SPACE_RUN = re.compile("  +")
# In folded text: a hyphen inside a word, where a line may have ended; and a dash or bullet.
_SOFT_BREAK = re.compile(r"(?<=[^\W\d])- *(?=[^\W\d])|(?<= )-(?= )")


@lru_cache(maxsize=65_536)
def _fold_character(character: str) -> str:
    if character.isspace():
        return " "
    if INVISIBLE.match(character):
        return ""
    # Only width is forgiven: NFKC as a whole would read 10² as 102.
    if unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        character = unicodedata.normalize("NFKC", character)
    return _MARKS.get(character, unicodedata.normalize("NFD", character.casefold()))


def fold(text: str) -> str:
    return FoldedText(text).text.strip()


class FoldedText:
    """A folded text that can say where each of its characters came from."""

    def __init__(self, original: str) -> None:
        self._original = original
        self._table = {ord(character): _fold_character(character) for character in set(original)}
        self._spaced = original.translate(self._table)
        self._joined = _SOFT_BREAK.sub("", self._spaced)
        self.text = _SPACE_RUN.sub(" ", self._joined)

    def original_span(self, start: int, end: int) -> tuple[int, int] | None:
        """None if the span cuts a character in two, as "cafe" does in "café"."""
        origins = self._origins
        if any(0 < at < len(origins) and origins[at - 1] == origins[at] for at in (start, end)):
            return None
        return int(origins[start]), int(origins[end - 1]) + 1

    @cached_property
    def _origins(self) -> NDArray[np.int64]:
        widths = self._original.translate({at: len(to) for at, to in self._table.items()})
        origins = np.repeat(np.arange(len(widths)), np.frombuffer(widths.encode(), np.uint8))
        breaks = [at for found in _SOFT_BREAK.finditer(self._spaced) for at in range(*found.span())]
        origins = np.delete(origins, breaks)
        is_space = np.frombuffer(self._joined.encode("utf-32-le"), np.uint32) == ord(" ")
        is_repeat = np.zeros_like(is_space)
        is_repeat[1:] = is_space[1:] & is_space[:-1]
        kept: NDArray[np.int64] = origins[~is_repeat]
        return kept


def visible(text: str) -> str:
    """The text as a reader takes it in: nothing invisible, and plain letters and digits."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
