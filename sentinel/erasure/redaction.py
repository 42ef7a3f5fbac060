"""What one decision loses, given the memory versions that are being erased."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Literal

from sentinel.erasure.records import (
    Records,
    Version,
    asked_texts,
    generated_texts,
    quoted_in_warnings,
    strings_in,
    with_question_edited,
    with_remarks_edited,
    without_any_text,
    without_excerpts,
    without_generated_text,
)
from sentinel.erasure.text_match import Repeats, Run, Wording
from sentinel.schemas.decision import Answer
from sentinel.schemas.fields import RISK_RANK
from sentinel.text.normalise import normalise

Cause = Literal["requested", "cited", "repeated"]


@dataclass(frozen=True)
class Loss:
    """The words that a decision is losing, which a later one may have had from its memory."""

    question: str
    wording: Wording


@dataclass(frozen=True)
class Redaction:
    """With a `cause`, the decision is marked erased and its memory goes. Without one it loses at
    most excerpts of its history and words of its feedback."""

    before: Records
    after: Records
    cause: Cause | None

    @property
    def erases(self) -> bool:
        return self.cause is not None and self.after != self.before

    def lost_texts(self) -> set[str]:
        return _own_texts(self.before) - _own_texts(self.after)


def redact_wholly(records: Records) -> Redaction:
    return Redaction(records, without_any_text(records), "requested")


def redact(records: Records, source: Wording, erased: Mapping[Version, Loss | None]) -> Redaction:
    """`source` is the wording of the memory whose erasure was asked for, if it was a memory's."""
    original = records.answer
    seen = [(one.id, one.version) for one in original.history if (one.id, one.version) in erased]
    answer = without_excerpts(original, set(seen))
    quotes = Repeats([source.quotations])
    of_a_reader = [source.quotations, source.phrases, source.telling_words]

    was_asked_with_it = bool(quotes.within(asked_texts(answer)))
    if was_asked_with_it:
        answer = with_question_edited(answer, Repeats(of_a_reader).masked)

    # Its reviewer is pointed to an expired policy that it missed.
    was_missed = any((one.memory_id, 1) in erased for one in answer.warnings if one.memory_id)
    has_read = seen or was_asked_with_it or was_missed or quotes.within(records.remarks)
    sought = of_a_reader if has_read else []
    for loss in filter(None, (erased[version] for version in seen)):
        sought = [*sought, *_signs_of(loss, original)]
    repeats = Repeats(sought, _known_elsewhere(answer))

    cited = {one.memory_id for one in answer.citations}
    cited |= {one.memory_id for one in answer.rejected_citations}
    seen_ids = {memory_id for memory_id, _ in seen}
    was_restated = bool(seen_ids & quoted_in_warnings(answer))
    cause: Cause | None = None
    if seen_ids & cited:
        cause = "cited"
    elif was_asked_with_it or was_restated or (seen and repeats.within(generated_texts(answer))):
        cause = "repeated"
    if cause:
        answer = without_generated_text(answer)
    after = with_remarks_edited(records, answer, repeats.masked)
    if after.reviews != records.reviews:
        cause = cause or "repeated"
    return Redaction(records, after, cause)


def _signs_of(loss: Loss, answer: Answer) -> list[Set[Run]]:
    """Two answers to one question will be worded alike, whether or not one saw the other."""
    if normalise(answer.question) == normalise(loss.question):
        return [loss.wording.telling_words]
    return [loss.wording.telling_words, loss.wording.quotations]


def _known_elsewhere(answer: Answer) -> list[str]:
    """All else that the answer's writer was given."""
    history = [(one.id, one.excerpt, one.source, one.occurred_at) for one in answer.history]
    given = [history, answer.asked_at, answer.recurrence.note, list(RISK_RANK)]
    return [*asked_texts(answer), *strings_in(given)]


def _own_texts(records: Records) -> set[str]:
    answer = records.answer
    # The precedent engine adds only fixed phrases to what it quotes.
    generated = generated_texts(answer) if answer.engine == "model" else []
    return {*asked_texts(answer), *generated, *records.remarks}
