"""When one text repeats another.

Texts are compared as runs of content words, so case, punctuation and small words don't matter.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from sentinel.text.scripts import WORD_PATTERN
from sentinel.text.sentences import sentence_spans
from sentinel.text.words import STOP_WORDS

MASK = "[erased]"
QUOTATION_WORDS = 6
SHORTEST_QUOTED_SENTENCE = 4
PHRASE_WORDS = 3
SHORTEST_TELLING_WORD = 3

# In scripts without spaces, each character counts as a word.
_WORD = re.compile(WORD_PATTERN)
_IGNORED = STOP_WORDS | {"erased"}

Run = tuple[str, ...]
IsOrdinary = Callable[[str], bool]


@dataclass(frozen=True)
class Wording:
    """A quotation is too long to be chance. A phrase or a telling word (a name, a number, a rare
    word) is a repeat only from someone who had read the text."""

    quotations: Set[Run] = frozenset()
    phrases: Set[Run] = frozenset()
    telling_words: Set[Run] = frozenset()


def wording_of(
    texts: Iterable[str], is_ordinary: IsOrdinary, *, short_sentences: bool = True
) -> Wording:
    """Without `short_sentences`, only a full-length run is a quotation."""
    quotations: set[Run] = set()
    phrases: set[Run] = set()
    telling: set[Run] = set()
    for text in {unicodedata.normalize("NFKC", text) for text in texts}:
        words = content_words(text)
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        own_telling = {(word,) for word in _telling_words(sentences, is_ordinary)}
        telling |= own_telling
        phrases.update(_runs(words, PHRASE_WORDS))
        quotations.update(_runs(words, QUOTATION_WORDS))
        if not short_sentences:
            continue
        quotations.update(
            tuple(sentence)
            for sentence in map(content_words, sentences)
            if SHORTEST_QUOTED_SENTENCE <= len(sentence) < QUOTATION_WORDS
        )
        if own_telling and 1 < len(words) < QUOTATION_WORDS:
            quotations.add(tuple(words))
    return Wording(quotations, phrases, telling)


def content_words(text: str) -> list[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word for word in words if word not in _IGNORED]


def runs_in(texts: Iterable[str]) -> set[Run]:
    return {
        run
        for words in map(content_words, texts)
        for length in range(1, QUOTATION_WORDS + 1)
        for run in _runs(words, length)
    }


def shared_runs(text: str, sought: Set[Run], lengths: Iterable[int]) -> set[Run]:
    words = content_words(text)
    return {run for length in lengths for run in filter(sought.__contains__, _runs(words, length))}


class Repeats:
    """Finds the `sought` runs, apart from those that the writer could have had from elsewhere."""

    def __init__(self, sought: Sequence[Set[Run]], known_elsewhere: Iterable[str] = ()) -> None:
        self._sought = [runs for runs in sought if runs]
        self._innocent = runs_in(known_elsewhere) if self._sought else set()

    def within(self, texts: Iterable[str]) -> set[Run]:
        present = runs_in(texts) - self._innocent if self._sought else set()
        return {run for runs in self._sought for run in present & runs}

    def masked(self, text: str) -> str:
        if not (repeated := self.within([text])):
            return text
        text = unicodedata.normalize("NFKC", text)
        found = [one for one in _WORD.finditer(text) if one[0].casefold() not in _IGNORED]
        words = [one[0].casefold() for one in found]
        hidden = {
            at
            for length in {len(run) for run in repeated}
            for start, run in enumerate(_runs(words, length))
            if run in repeated
            for at in range(start, start + length)
        }
        pieces, shown_from = [], 0
        for at in sorted(hidden):
            if at - 1 not in hidden:
                pieces += [text[shown_from : found[at].start()], MASK]
            shown_from = found[at].end()
        masked = "".join(pieces) + text[shown_from:]
        # Case folding can split a word differently, and a gap can bring two halves together.
        return MASK if self.within([masked]) else masked


def _runs(words: list[str], length: int) -> Iterator[Run]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _telling_words(sentences: list[str], is_ordinary: IsOrdinary) -> set[str]:
    written = [_WORD.findall(sentence) for sentence in sentences]
    lower_case = {word for words in written for word in words if word.islower()}
    names = {word.casefold() for words in written for word in words[1:] if word[0].isupper()}
    names -= lower_case
    return {
        word
        for word in {word.casefold() for words in written for word in words} - _IGNORED
        if len(word) >= SHORTEST_TELLING_WORD
        and (word in names or not word.isalpha() or not is_ordinary(word))
    }
