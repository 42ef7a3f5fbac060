"""What a long query is really asking, and how much each of its terms counts."""

import math

import numpy as np

from sentinel.recall.search.passages import title_of
from sentinel.recall.search.terms import term_counts
from sentinel.text.sentences import sentence_spans

# Fewer terms than this ("Should we approve it?") lean on the sentence before.
_SELF_CONTAINED_TERMS = 3
_QUESTION_MARKS = ("?", "？")
_LONGEST_QUESTION = 400
# A question may be followed by a sign-off.
_CLOSING_SENTENCES = 3
# Past this many characters, a question speaks for the query, above a title or the background.
_LONG_BACKGROUND = 1_000
_TITLE_REPEATS = 2
# BM25's k3: how slowly a repeated query term stops gaining weight.
_REPEAT_SATURATION = 8
# The question's weight against all of its background's: the longer that is, the more is noise.
_SHORT_AND_LONG_CHARACTERS = (300, 3_000)
_QUESTION_LEAD = (0.7, 4.0)


def focus(text: str) -> tuple[str, dict[int, float]]:
    """The text to embed, most telling part first, and the weight of each term."""
    counts, title = term_counts(text), term_counts(title_of(text))
    for term, count in title.items():
        counts[term] += _TITLE_REPEATS * count
    weights = {
        term: count * (_REPEAT_SATURATION + 1) / (count + _REPEAT_SATURATION)
        for term, count in counts.items()
    }
    is_long = len(text) >= _LONG_BACKGROUND
    has_title = len(title) >= _SELF_CONTAINED_TERMS
    if has_title:
        question = _closing_question(text) if is_long else ""
    else:
        question = _question(text, unmarked=is_long)
    asked = term_counts(question).keys() & weights.keys()
    if not asked:
        return text, weights
    background = math.hypot(*(weight for term, weight in weights.items() if term not in asked))
    lead = float(np.interp(len(text), _SHORT_AND_LONG_CHARACTERS, _QUESTION_LEAD))
    for term in asked:
        weights[term] = max(weights[term], lead * background / math.sqrt(len(asked)))
    return (question if is_long else f"{question} {text}"), weights


def _closing_question(text: str) -> str:
    """Only a question that ends the text, and says enough by itself, outweighs a title."""
    ending = text.rstrip()[-_LONGEST_QUESTION:]
    if not ending.endswith(_QUESTION_MARKS):
        return ""
    last = ending[sentence_spans(ending)[-1][0] :]
    return last if len(term_counts(last)) >= _SELF_CONTAINED_TERMS else ""


def _question(text: str, *, unmarked: bool) -> str:
    """The question that closes or opens a text; with `unmarked`, else its last sentence."""
    if not unmarked and not any(mark in text for mark in _QUESTION_MARKS):
        return ""
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if len(sentences) <= 1:
        return ""
    last = len(sentences) - 1
    places = [*range(last, max(last - _CLOSING_SENTENCES, 0), -1), 0]
    place = next((at for at in places if sentences[at].endswith(_QUESTION_MARKS)), None)
    if place is None:
        if not unmarked:
            return ""
        place = last
    question = sentences[place][-_LONGEST_QUESTION:]
    if place and len(term_counts(question)) < _SELF_CONTAINED_TERMS:
        return f"{question} {sentences[place - 1][-_LONGEST_QUESTION:]}"
    return question
