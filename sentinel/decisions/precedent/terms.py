"""The words of a question, in a form that is quick to look for in a long text."""

import re
from itertools import pairwise

from sentinel.text.scripts import UNSPACED_LETTERS
from sentinel.text.sentences import sentence_spans
from sentinel.text.words import content_stems

_MOST_TERMS = 40
_SHORTEST_PREFIX = 4
_ASKING_WORDS = frozenset(content_stems("get let go ahead without okay ok use"))
_UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]{{2,}}")
_MARKS_TO_SPACES = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256))


def question_terms(question: str) -> list[bytes]:
    """Each is a substring of `searchable(text)` when the text has that word, in any inflection."""
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    # Background may run on for pages, so the sentences that ask come first.
    sentences.sort(key=lambda sentence: not sentence.endswith(("?", "？")))
    text = " ".join(sentences)
    terms = [first + second for run in _UNSPACED.findall(text) for first, second in pairwise(run)]
    for stem in content_stems(_UNSPACED.sub(" ", text)):
        if stem not in _ASKING_WORDS:
            # The stem of "policy" is "polici", and that of "store" must find "storing".
            terms.append(f" {stem} " if len(stem) < _SHORTEST_PREFIX else f" {_prefix(stem)}")
    return [term.encode(errors="replace") for term in dict.fromkeys(terms)][:_MOST_TERMS]


def searchable(text: str) -> bytes:
    return f" {text.casefold()} ".encode(errors="replace").translate(_MARKS_TO_SPACES)


def _prefix(stem: str) -> str:
    return stem[:-1] if stem.endswith(("i", "e")) and len(stem) > _SHORTEST_PREFIX else stem
