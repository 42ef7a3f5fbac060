"""What a long query is really asking, and how much each of its terms counts."""

import math

from sentinel.memory.search.passages import title_of
from sentinel.memory.search.terms import term_counts
from sentinel.text.sentences import sentence_spans

# Fewer terms than this ("Should we approve it?") lean on the sentence before.
_SELF_CONTAINED_TERMS = 3
_LONGEST_QUESTION = 400
# A question may be followed by a sign-off.
_CLOSING_SENTENCES = 3
# Past this many characters, an untitled query's last sentence is taken for the request.
_LONG_BACKGROUND = 1_000
_TITLE_REPEATS = 2
# BM25's k3: how slowly a repeated query term stops gaining weight.
_REPEAT_SATURATION = 8
# The question's weight as a multiple of its background's, however long that is.
_QUESTION_LEAD = 1.5


def focus(text: str) -> tuple[str, dict[int, float]]:
    """The text with its most telling parts put first, and the weight of each term."""
    title = title_of(text)
    counts = term_counts(text)
    for term, count in term_counts(title).items():
        counts[term] += _TITLE_REPEATS * count
    weights = {
        term: count * (_REPEAT_SATURATION + 1) / (count + _REPEAT_SATURATION)
        for term, count in counts.items()
    }
    question = _question(text, has_title=bool(title))
    asked = term_counts(question).keys() & weights.keys()
    if not asked:
        return text, weights
    background = math.hypot(*(weight for term, weight in weights.items() if term not in asked))
    # A title that says something is as good a guide as a question further down.
    is_titled = (
        len(term_counts(title)) >= _SELF_CONTAINED_TERMS and len(text) < 2 * _LONG_BACKGROUND
    )
    lead = _QUESTION_LEAD / (4 if is_titled else 1)
    for term in asked:
        weights[term] = max(weights[term], lead * background / math.sqrt(len(asked)))
    return (text if is_titled else f"{question} {text}"), weights


def _question(text: str, *, has_title: bool) -> str:
    """The request that closes or opens a text of several sentences, if there is one."""
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if len(sentences) <= 1:
        return ""
    last = len(sentences) - 1
    places = [*range(last, max(last - _CLOSING_SENTENCES, 0), -1), 0]
    place = next((at for at in places if sentences[at].endswith(("?", "？"))), None)
    if place is None:
        if has_title or len(text) < _LONG_BACKGROUND:
            return ""
        place = last
    question = sentences[place][-_LONGEST_QUESTION:]
    if place and len(term_counts(question)) < _SELF_CONTAINED_TERMS:
        return f"{question} {sentences[place - 1][-_LONGEST_QUESTION:]}"
    return question
