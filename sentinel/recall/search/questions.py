"""Reads a question whole: what it asks, what is background, and how much each term counts."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sentinel.recall.search.embedder import Embedder, in_parts
from sentinel.recall.search.terms import identifier_terms, name_terms, named_id_terms, term_counts
from sentinel.recall.search.types import Query, QueryTerms
from sentinel.recall.search.vectors import Floats, unit
from sentinel.text.sentences import sentence_spans
from sentinel.text.words import WORD, content_stems

# A question up to this long is read in one pass. A longer one, or a ticket's body, is read in
# parts side by side, since the model's time grows faster than a pass's length.
_LONGEST_SINGLE_PASS = 96
_TOKENS_PER_PART = 56
_LONGEST_TITLE = 200
_LONGEST_COURTESY = 32
# Fewer terms than this ("Should we approve it?") lean on the sentence before.
_SELF_CONTAINED_TERMS = 3
_QUESTION_MARKS = ("?", "？")
_LONGEST_QUESTION = 400
# A question may be followed by a sign-off.
_CLOSING_SENTENCES = 3
# Past this many characters, a text with no question mark is taken to ask in its last sentence.
_LONG_BACKGROUND = 1_000
# Past this many, a closing question leads even a text that has a title.
_LONG_TITLED_BACKGROUND = 2_000
_TITLE_LEAD = 1.3
_TITLE_REPEATS = 4
# BM25's k3: how slowly a repeated query term stops gaining weight.
_REPEAT_SATURATION = 4
# The question's weight against all of its background's: the longer that is, the more is noise.
_SHORT_AND_LONG_CHARACTERS = (300, 3_000)
_QUESTION_LEAD = (0.6, 4.0)


class Reading(NamedTuple):
    """A text cut into the parts that the model reads: its body's, its title and its question."""

    text: str
    title: str
    question: str
    parts: list[list[int]]
    # What the title and the question each count for, beside the whole body's 1.
    weights: list[float]


def read_question(embedder: Embedder, text: str) -> Reading:
    title, body = _title_and_body(text)
    question = question_in(text)
    tokens = embedder.tokens(body)
    is_long = len(tokens) > _LONGEST_SINGLE_PASS
    if is_long:
        tokens = embedder.tokens(_without_repeats(body))
    parts = in_parts(tokens, _TOKENS_PER_PART) if is_long or title else [tokens]
    weights = []
    for lead, weight in ((title, _TITLE_LEAD), (question, _lead(text))):
        if lead:
            parts.append(embedder.tokens(lead))
            weights.append(weight)
    return Reading(text, title, question, parts, weights)


def may_hold_courtesies(text: str) -> bool:
    """Whether a text opens or closes with a short sentence. It calls no model."""
    return any(_is_short(text, span) for span in _outer_sentences(text))


def without_courtesies(embedder: Embedder, text: str) -> str:
    """The text without a greeting or thanks around it, which would move its history."""
    for _ in range(_CLOSING_SENTENCES):
        spans = [
            span
            for span in _outer_sentences(text)
            if _is_short(text, span) and embedder.is_a_courtesy(text[slice(*span)])
        ]
        if not spans:
            break
        start, end = spans[-1]
        text = (text[:start] + text[end:]).strip()
    return text


def weigh_terms(reading: Reading) -> QueryTerms:
    counts = term_counts(reading.text)
    for term, count in term_counts(reading.title).items():
        counts[term] += _TITLE_REPEATS * count
    weights = {
        term: count * (_REPEAT_SATURATION + 1) / (count + _REPEAT_SATURATION)
        for term, count in counts.items()
    }
    if asked := term_counts(reading.question).keys() & weights.keys():
        background = math.hypot(*(weight for term, weight in weights.items() if term not in asked))
        least = _lead(reading.text) * background / math.sqrt(len(asked))
        weights |= {term: max(weights[term], least) for term in asked}
    text = reading.text
    return QueryTerms(weights, identifier_terms(text), name_terms(text), named_id_terms(text))


def build_query(
    embedder: Embedder, reading: Reading, vectors: Sequence[Floats], terms: QueryTerms
) -> Query:
    body = len(vectors) - len(reading.weights)
    leads = (weight * lead for weight, lead in zip(reading.weights, vectors[body:], strict=True))
    return Query(
        vector=unit(sum(leads, unit(np.sum(vectors[:body], axis=0)))),
        rule_direction=embedder.rule_direction,
        cosine_scale=embedder.cosine_scale,
        is_readable=embedder.can_read(reading.question or reading.text),
        terms=terms,
    )


def combined(queries: Sequence[Query]) -> Query:
    """One query that asks what all of these do, each with the same say."""
    weights: Counter[int] = Counter()
    for query in queries:
        length = math.hypot(*query.terms.weights.values())
        weights.update({term: each / length for term, each in query.terms.weights.items()})
    readable = [query for query in queries if query.is_readable]
    return Query(
        vector=unit(np.sum([query.vector for query in readable or queries], axis=0)),
        rule_direction=queries[0].rule_direction,
        cosine_scale=queries[0].cosine_scale,
        is_readable=bool(readable),
        terms=QueryTerms(
            dict(weights),
            {term for query in queries for term in query.terms.identifiers},
            {term for query in queries for term in query.terms.names},
            {term for query in queries for term in query.terms.named_ids},
        ),
    )


def question_in(text: str) -> str:
    """The sentence that asks, where it is only a part of the text."""
    is_long = len(text) >= _LONG_BACKGROUND
    if _title_and_body(text)[0]:
        return _closing_question(text) if len(text) >= _LONG_TITLED_BACKGROUND else ""
    if not is_long and not any(mark in text for mark in _QUESTION_MARKS):
        return ""
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if len(sentences) <= 1:
        return ""
    last = len(sentences) - 1
    places = [*range(last, max(last - _CLOSING_SENTENCES, 0), -1), 0, *range(last, 0, -1)]
    asking = (at for at in places if sentences[at].endswith(_QUESTION_MARKS))
    place = next(asking, last if is_long else None)
    if place is None:
        return ""
    question = sentences[place][-_LONGEST_QUESTION:]
    if place and not _is_self_contained(question):
        return f"{question} {sentences[place - 1][-_LONGEST_QUESTION:]}"
    return question


def _without_repeats(text: str) -> str:
    """Every word in order, but a pair of words only once: a pasted log says little, many times."""
    firsts: dict[tuple[str, str], str] = {}
    for before, word in pairwise(["", *WORD.findall(text)]):
        firsts.setdefault((before.lower(), word.lower()), word)
    return " ".join(firsts.values())


def _title_and_body(text: str) -> tuple[str, str]:
    """A short first line with more text below it is a title, as in a ticket."""
    line, _, rest = text.strip().partition("\n")
    is_a_title = rest and len(line) <= _LONGEST_TITLE and _is_self_contained(line, 2)
    return (line, rest) if is_a_title else ("", text)


def _closing_question(text: str) -> str:
    """Only a question that ends the text, and says enough by itself, outweighs a title."""
    ending = text.rstrip()[-_LONGEST_QUESTION:]
    if not ending.endswith(_QUESTION_MARKS):
        return ""
    last = ending[sentence_spans(ending)[-1][0] :]
    return last if _is_self_contained(last) else ""


def _outer_sentences(text: str) -> list[tuple[int, int]]:
    """The first and last sentences of a text that has more than one."""
    reach = 4 * _LONGEST_COURTESY
    opening = sentence_spans(text[:reach])
    offset = max(len(text) - reach, 0)
    closing = sentence_spans(text[offset:]) if offset else opening
    first = opening[:1] if len(opening) > 1 else []
    return first + [(offset + start, offset + end) for start, end in closing[1:][-1:]]


def _is_short(text: str, span: tuple[int, int]) -> bool:
    start, end = span
    return end - start <= _LONGEST_COURTESY and not text.endswith(_QUESTION_MARKS, start, end)


def _is_self_contained(sentence: str, least: int = _SELF_CONTAINED_TERMS) -> bool:
    return len(content_stems(sentence)) >= least


def _lead(text: str) -> float:
    return float(np.interp(len(text), _SHORT_AND_LONG_CHARACTERS, _QUESTION_LEAD))
