"""What one decision loses, given the memory versions and the words that are being erased.

A decision that rests on an erased source loses its whole answer, since it may paraphrase it. One
that only met another decision's words loses just those words.
"""

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Literal

from sentinel.decisions.erasing import Records
from sentinel.decisions.grounds import Version
from sentinel.erasure.fields import Authorship, Edit, StoredText, edited, texts_in
from sentinel.erasure.text_match import QUOTATION_WORDS, IsOrdinary, Repeats, Wording, WordRun
from sentinel.schemas.decision import Answer, WarningCode
from sentinel.schemas.fields import RISK_RANK
from sentinel.text.normalise import normalise

Cause = Literal["requested", "cited", "repeated"]

# These only point at a memory. Any other warning that names one compared the answer with it.
_POINTERS: frozenset[WarningCode] = frozenset({"overlooked_precedent", "policy_expired"})
_WORDINGS_KEPT = 512


@dataclass(frozen=True)
class SourceWords:
    """The words of the memory, or of the question, whose erasure was asked for.

    Its `quotations` are in no other memory. A question has no `versions`.
    """

    versions: Set[Version] = frozenset()
    quotations: Set[WordRun] = frozenset()
    phrases: Set[WordRun] = frozenset()
    telling_words: Set[WordRun] = frozenset()
    titles: Collection[str] = ()

    @property
    def signs(self) -> list[Set[WordRun]]:
        """What gives away a repeat by someone who had read it."""
        return [self.quotations, self.phrases, self.telling_words]


@dataclass(frozen=True)
class Loss:
    """The texts that an erased decision loses: its asker's, its reviewers' and its model's."""

    decision_id: str
    question: str
    asked: tuple[str, ...]
    remarks: tuple[str, ...]
    generated: tuple[str, ...]


@dataclass(frozen=True)
class Trail:
    """The erased words that a record held. With `is_whole` it goes, and otherwise only they do.

    `loss` is an erased decision's own texts, and `repeated` what it had from earlier ones. A
    decision's memory passes on only those of them that are in its text, which is `shown`.
    """

    is_whole: bool
    loss: Loss | None = None
    repeated: frozenset[WordRun] = frozenset()
    shown: str | None = None

    def __or__(self, other: "Trail") -> "Trail":
        return replace(
            self,
            is_whole=self.is_whole or other.is_whole,
            loss=self.loss or other.loss,
            repeated=self.repeated | other.repeated,
        )


@dataclass(frozen=True)
class Redaction:
    """`trail` is what the decision passes on, and `mask` takes erased words from its memory.

    With a `cause`, it is marked erased and its memory goes. `is_masked` if, without one, it lost
    words of its own. `was_prompted` if the model was shown erased words.
    """

    before: Records
    after: Records
    cause: Cause | None
    trail: Trail
    was_prompted: bool = True
    is_masked: bool = False
    mask: Repeats = field(default_factory=lambda: Repeats([]))


class Redactor:
    """Judges decisions for one erasure. The plan fills in `versions` and `decisions`."""

    def __init__(
        self, source: SourceWords, requested: Collection[str], is_ordinary: IsOrdinary
    ) -> None:
        self.source = source
        self.versions: dict[Version, Trail] = dict.fromkeys(source.versions, Trail(is_whole=True))
        self.decisions: dict[str, Trail] = {}
        self._requested = requested
        self._source_ids = {memory_id for memory_id, _ in source.versions}
        self._wording = lru_cache(_WORDINGS_KEPT)(lambda texts: Wording(texts, is_ordinary))

    def redact(self, records: Records) -> Redaction:
        answer, real_ids = records.answer, _real_ids(records.answer)
        texts = texts_of(records)
        seen = self._seen(answer, texts)
        earlier = [self.decisions.get(one or "") for one in (answer.follows, answer.answered_by)]
        trails = [*seen.values(), *filter(None, earlier)]

        quotes = Repeats([self.source.quotations])
        # A repeat of an erased question is its own asker's.
        was_asked_with_it = bool(self.source.versions and quotes.within(_of(texts, "asked")))
        has_read = trails or was_asked_with_it or quotes.within(_of(texts, "remark"))
        of_source = self.source.signs if has_read else []
        in_question = Repeats(of_source if was_asked_with_it else [])
        # A reviewer can read an erased question. The model had only what the trails hold of it.
        of_memory, of_question = (of_source, []) if self.source.versions else ([], of_source)
        known = _known_elsewhere(answer, texts, seen, in_question, of_memory)
        repeats = partial(Repeats, known_elsewhere=known, word_by_word=not self.source.versions)
        in_remarks = repeats(chain(of_source, self._signs(trails, answer)))
        in_answer = repeats(chain(of_memory, self._signs(trails, answer, loosely=True)))
        cause = self._cause(answer, texts, seen, known, was_asked_with_it=was_asked_with_it)

        def edit(text: StoredText) -> str | None:
            trail = seen[text.memory_id or ""] if self._is_affected(text, seen) else None
            if text.author == "named_id" and text.value in real_ids:
                return text.value
            if cause == "requested":
                return None
            if text.author in ("asked", "remark"):
                return (in_question if text.author == "asked" else in_remarks).masked(text.value)
            if (trail and trail.is_whole) or (cause and text.author != "copied"):
                return None
            return in_answer.masked(text.value) if trail or text.author != "copied" else text.value

        after, lost = _rewritten(records, edit)
        own = [text for text in lost if text.author != "copied"]
        inherited = repeats(chain(of_question, self._signs(trails, answer, loosely=True)))
        repeated = frozenset(inherited.within(text.value for text in own))
        if cause:
            loss = _loss_of(answer, own, cause)
            return Redaction(records, after, cause, Trail(True, loss, repeated))
        return Redaction(
            *(records, after, None, Trail(False, None, repeated)),
            was_prompted=bool(trails),
            is_masked=any(text.memory_id not in seen for text in own),
            mask=repeats([*of_memory, repeated]),
        )

    def _seen(self, answer: Answer, texts: list[StoredText]) -> dict[str, Trail]:
        """Map the id of each affected memory that the decision holds words of to its trail."""
        named = [(one.id, one.version) for one in answer.history]
        named += [(text.memory_id or "", text.version or 0) for text in texts]
        seen = {one[0]: self.versions[one] for one in named if one in self.versions}
        return seen | {one: Trail(is_whole=True) for one, _ in named if one in self._source_ids}

    def _is_affected(self, text: StoredText, seen: Mapping[str, Trail]) -> bool:
        """Whether a text is from an affected version. A reviewer may have cited a later one."""
        return text.memory_id in seen and (
            text.version is None or (text.memory_id, text.version) in self.versions
        )

    def _cause(
        self,
        answer: Answer,
        texts: list[StoredText],
        seen: Mapping[str, Trail],
        known: list[str],
        *,
        was_asked_with_it: bool,
    ) -> Cause | None:
        if answer.id in self._requested:
            return "requested"
        sources = self._source_ids & seen.keys()
        rejected = {one.memory_id for one in answer.rejected_citations}
        if sources & ({one.memory_id for one in answer.citations} | rejected):
            return "cited"
        compared = {one.memory_id for one in answer.warnings if one.code not in _POINTERS}
        # What a warning says of the source goes in any case, and is no repeat by the answer.
        prose = _of([text for text in texts if text.memory_id not in sources], "generated")
        was_shown = any(entry.id in sources for entry in answer.history)
        # A title or a lone word shows no more than that it was seen, so it is only masked.
        quotations, titles = self.source.quotations, self.source.titles
        in_prose = Repeats([quotations, self.source.phrases], [*known, *titles])
        is_repeated = (was_shown and in_prose.within(prose)) or (
            was_asked_with_it and Repeats([quotations], titles).within(_of(texts, "asked"))
        )
        return "repeated" if is_repeated or sources & compared else None

    def _signs(
        self, trails: Iterable[Trail], answer: Answer, *, loosely: bool = False
    ) -> Iterable[Set[WordRun]]:
        """Yield the runs that show a repeat of what the decision was shown of earlier ones.

        Reviewers have stock phrases, so only an answer is searched `loosely`, for short ones.
        """
        for trail in trails:
            for runs in self._signs_of(trail, answer, loosely=loosely):
                is_all_shown = trail.shown is None or not runs
                yield runs if is_all_shown else runs & self._wording((trail.shown,)).every_run

    def _signs_of(self, trail: Trail, answer: Answer, *, loosely: bool) -> Iterable[Set[WordRun]]:
        yield {run for run in trail.repeated if loosely or len(run) in (1, QUOTATION_WORDS)}
        if (loss := trail.loss) is None:
            return
        asked, remarks, generated = map(self._wording, (loss.asked, loss.remarks, loss.generated))
        yield from (asked.words, generated.telling_words)
        yield from [remarks.words] if loosely else [remarks.telling_words, remarks.long_runs]
        if loosely and answer.answered_by == loss.decision_id:
            yield from (generated.long_runs, generated.short_sentences)
        # Two answers to one question are worded alike, whether or not one saw the other.
        elif normalise(answer.question) != normalise(loss.question):
            yield generated.long_runs


def texts_of(records: Records) -> list[StoredText]:
    return texts_in(records.answer, *records.reviews.values(), *records.feedback.values())


def _loss_of(answer: Answer, lost: list[StoredText], cause: Cause) -> Loss | None:
    # Otherwise its people lose only the source's words, which are sought anyway.
    written = lost if cause == "requested" else []
    # The service wrote the warnings, and the precedent engine adds only fixed phrases to quotes.
    stock = set(texts_in(*answer.warnings))
    generated = _of((one for one in lost if one not in stock), "generated")
    loss = Loss(
        decision_id=answer.id,
        question=answer.question,
        asked=tuple(_of(written, "asked")),
        remarks=tuple(_of(written, "remark")),
        generated=tuple(generated) if answer.engine == "model" else (),
    )
    return loss if loss.asked or loss.remarks or loss.generated else None


def _rewritten(records: Records, edit: Edit) -> tuple[Records, list[StoredText]]:
    """Return the edited records, and the texts that changed."""
    lost = []

    def noting(text: StoredText) -> str | None:
        if (left := edit(text)) != text.value:
            lost.append(text)
        return left

    after = Records(
        edited(records.answer, noting),
        {revision: edited(review, noting) for revision, review in records.reviews.items()},
        {number: edited(given, noting) for number, given in records.feedback.items()},
    )
    return after, lost


def _of(texts: Iterable[StoredText], author: Authorship) -> list[str]:
    return [text.value for text in texts if text.author == author]


def _real_ids(answer: Answer) -> set[str | None]:
    pointed_at = {one.memory_id for one in answer.warnings if one.code in _POINTERS}
    return pointed_at | {entry.id for entry in answer.history}


def _known_elsewhere(
    answer: Answer,
    texts: list[StoredText],
    seen: Mapping[str, Trail],
    in_question: Repeats,
    of_memory: list[Set[WordRun]],
) -> list[str]:
    """List all else that the answer's writer was given."""
    copied = [text for text in texts if text.author == "copied"]
    trails = [(text.value, seen.get(text.memory_id or "")) for text in copied]
    given = [(one.id, one.occurred_at) for one in answer.history]
    return [
        *map(in_question.masked, _of(texts, "asked")),
        *(text for text, trail in trails if trail is None),
        # Another later decision's memory is still history, apart from what it repeated.
        *(
            Repeats([trail.repeated, *of_memory]).masked(text)
            for text, trail in trails
            if trail and not trail.is_whole
        ),
        *map(str, (*(part for pair in given for part in pair), answer.asked_at)),
        *(answer.recurrence.note or "", *RISK_RANK),
    ]
