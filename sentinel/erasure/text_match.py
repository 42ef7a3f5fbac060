"""When one text repeats another.

Texts are compared as runs of content words, so case, punctuation and small words don't matter.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cached_property

from sentinel.text.sentences import sentence_spans
from sentinel.text.words import STOP_WORDS, WORD, split_words

MASK = "[erased]"
QUOTATION_WORDS = 6
SHORTEST_QUOTED_SENTENCE = 4
PHRASE_WORDS = 3
SHORTEST_TELLING_WORD = 3

_IGNORED = STOP_WORDS | {"erased"}
_PIECE = re.compile(r".{1,4000}\S*", re.DOTALL)

WordRun = tuple[str, ...]
IsOrdinary = Callable[[str], bool]


class Wording:
    """The runs of words by which a repeat of some texts is known. Each kind is made on demand.

    A quotation is too long to be chance. A phrase or a telling word (a name, a number, a rare
    word) is a repeat only from someone who had read the texts.
    """

    def __init__(self, texts: Iterable[str], is_ordinary: IsOrdinary) -> None:
        self._texts = {unicodedata.normalize("NFKC", text) for text in texts}
        self._is_ordinary = is_ordinary

    @cached_property
    def long_runs(self) -> set[WordRun]:
        return {run for words in self._words for run in _runs(words, QUOTATION_WORDS)}

    @cached_property
    def phrases(self) -> set[WordRun]:
        return {run for words in self._words for run in _runs(words, PHRASE_WORDS)}

    @cached_property
    def words(self) -> set[WordRun]:
        return {(word,) for words in self._words for word in words}

    @cached_property
    def every_run(self) -> set[WordRun]:
        return runs_in(self._texts)

    @cached_property
    def short_sentences(self) -> set[WordRun]:
        """Each sentence, and each whole text, that is shorter than a long run."""
        sentences = (content_words(one) for text in self._sentences for one in text)
        return {tuple(one) for one in (*sentences, *self._words) if 0 < len(one) < QUOTATION_WORDS}

    @cached_property
    def telling_words(self) -> set[WordRun]:
        return {(word,) for text in self._sentences for word in self._telling(text)}

    @cached_property
    def names(self) -> set[WordRun]:
        """The telling words that are written as names are."""
        written = {word for text in self._texts for word in WORD.findall(text)}
        return self.telling_words & {
            (word.casefold(),)
            for word in written
            if word.isalpha() and word[0].isupper() and not word.isupper()
        }

    @cached_property
    def quotations(self) -> set[WordRun]:
        """Long runs, all but the shortest sentences, and short texts that hold a telling word."""
        return (
            self.long_runs
            | {run for run in self.short_sentences if len(run) >= SHORTEST_QUOTED_SENTENCE}
            | {
                tuple(words)
                for words in self._words
                if 1 < len(words) < QUOTATION_WORDS
                and any((word,) in self.telling_words for word in words)
            }
        )

    @cached_property
    def _words(self) -> list[list[str]]:
        return [content_words(text) for text in self._texts]

    @cached_property
    def _sentences(self) -> list[list[str]]:
        return [[text[start:end] for start, end in sentence_spans(text)] for text in self._texts]

    def _telling(self, sentences: list[str]) -> set[str]:
        written = [WORD.findall(sentence) for sentence in sentences]
        lower_case = {word for words in written for word in words if word.islower()}
        names = {word.casefold() for words in written for word in words[1:] if word[0].isupper()}
        names -= lower_case
        return {
            word
            for word in content_words(" ".join(sentences))
            if len(word) >= SHORTEST_TELLING_WORD
            and (word in names or not word.isalpha() or not self._is_ordinary(word))
        }


def content_words(text: str) -> list[str]:
    return [word for word in split_words(text) if word not in _IGNORED]


def runs_in(texts: Iterable[str]) -> set[WordRun]:
    return set[WordRun]().union(*runs_by_piece(texts, range(1, QUOTATION_WORDS + 1)))


def runs_by_piece(texts: Iterable[str], lengths: Collection[int]) -> Iterator[Iterator[WordRun]]:
    """Yield the runs of these lengths a few pages at a time, so that a caller can pause between."""
    for text in texts:
        words: list[str] = []
        for piece in _PIECE.finditer(text):
            words = words[-QUOTATION_WORDS:] + content_words(piece[0])
            yield from (_runs(words, length) for length in lengths)


class Repeats:
    """Finds the `sought` runs, apart from those that the writer could have had from elsewhere.

    With `word_by_word`, a word that is known elsewhere stays even in the middle of a repeat.
    Neither is read until there is a text to search.
    """

    def __init__(
        self,
        sought: Iterable[Set[WordRun]],
        known_elsewhere: Iterable[str] = (),
        *,
        word_by_word: bool = False,
    ) -> None:
        self._offered = sought
        self._known_elsewhere = known_elsewhere
        self._word_by_word = word_by_word

    @cached_property
    def _sought(self) -> list[Set[WordRun]]:
        return [runs for runs in self._offered if runs]

    @cached_property
    def _innocent(self) -> set[WordRun]:
        return runs_in(self._known_elsewhere)

    def within(self, texts: Iterable[str]) -> set[WordRun]:
        texts = list(texts)
        present = runs_in(texts) if texts and self._sought else set()
        found = {run for runs in self._sought for run in present & runs}
        return {
            run for run in found if run not in self._innocent and not all(map(self._stays, run))
        }

    def _stays(self, word: str) -> bool:
        return self._word_by_word and (word,) in self._innocent

    def masked(self, text: str) -> str:
        """Return the text with `MASK` in place of each repeat."""
        if not (repeated := self.within([text])):
            return text
        text = unicodedata.normalize("NFKC", text)
        found = [(word, one) for one in WORD.finditer(text) for word in content_words(one[0])]
        words = [word for word, _ in found]
        hidden = {
            at
            for length in {len(run) for run in repeated}
            for start, run in enumerate(_runs(words, length))
            if run in repeated
            for at in range(start, start + length)
            if not self._stays(words[at])
        }
        pieces, shown_from = [], 0
        for at in sorted(hidden):
            if at - 1 not in hidden:
                pieces += [text[shown_from : found[at][1].start()], MASK]
            shown_from = found[at][1].end()
        masked = "".join(pieces) + text[shown_from:]
        # A gap can bring together the two halves of another repeat.
        return MASK if masked == text else self.masked(masked)


def _runs(words: list[str], length: int) -> Iterator[WordRun]:
    return zip(*(words[start:] for start in range(length)), strict=False)
