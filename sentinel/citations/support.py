"""What a support checker is asked, and what it answers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from sentinel.citations.details import Details
from sentinel.citations.evidence import Evidence
from sentinel.schemas.decision import WarningCode
from sentinel.schemas.fields import Outcome

_LONGEST_CLAIM = 2_000
_LONGEST_CONTEXT = 600
_MOST_CLAIMS = 20
# With fewer of its words in the passage, a claim would rest on the context alone.
_FEWEST_SHARED = 2


class Claim(Struct, frozen=True, kw_only=True):
    """A citation's claim with its evidence, and what code can tell of it without a model."""

    text: str
    # The clauses that hold the quote, read on from their lead-ins.
    passage: str
    # Their title and heading.
    setting: str
    # What may supply a detail but can't overrule the passage, such as the memory's date.
    context: str
    # Why no checker need be asked: a figure, date or identifier that the evidence lacks.
    conflict: str | None
    # Whether it is mostly the passage's words, and yet leaves many of them out.
    is_an_excerpt: bool


class Support(Struct, frozen=True, kw_only=True):
    """A verdict on a claim. `score` runs from 0 to 1, and `detail` says what disagreed."""

    supported: bool
    score: float
    detail: str = ""


class Statement(Struct, frozen=True, kw_only=True):
    """A sentence of the summary, or a condition, with the clauses that it speaks of."""

    text: str
    evidence: Evidence
    # What else it may rightly follow: other clauses, the facts, or what the asker said.
    alternatives: list[str]
    # Whether it repeats a part of the clause, whose rest neither the answer nor the asker mentions.
    is_an_excerpt: bool


class Omission(Struct, frozen=True, kw_only=True):
    """A quote, much of which neither its claim nor the answer repeats."""

    quote: str
    claim: str
    evidence: Evidence


class Conclusion(Struct, frozen=True, kw_only=True):
    """What an answer concludes, ready to be held against the clauses that it cites."""

    question: str
    facts: str
    # The sentence of the question that asks, without greetings or background.
    proposal: str
    # Whether its figures are under the cited clauses' figures, and those are caps or thresholds.
    is_under_figures: bool
    is_under_limits: bool
    outcome: Outcome
    # Of the summary and the conditions; and those that say something of a clause, with it.
    sentences: list[str]
    statements: list[Statement]
    # The verified citations' clauses and claims, nearest to the proposal first.
    cited: list[Evidence]
    claims: list[str]
    omissions: list[Omission]
    conditions: list[str]
    # Shown and not cited, though nearer to the question than what is cited, or next to it.
    passed_over: list[Evidence]

    @property
    def lead(self) -> str:
        """The first sentence that says something, which stands for the outcome."""
        return next((one.text for one in self.statements), self.prose)

    @property
    def prose(self) -> str:
        return " ".join(self.sentences)


class Objection(Struct, frozen=True):
    """Why a conclusion fails, with the sentence and the clauses that a reviewer should compare."""

    detail: str
    sentence: str
    evidence: Evidence | None
    code: WarningCode = "unsupported_conclusion"


class SupportChecker(Protocol):
    """Judges meaning. One that can't reach a verdict refuses, and says why."""

    def admitted(self) -> AbstractContextManager[None]:
        """Hold a place for one answer's checks, or raise a 503 if the caller's share is full."""

    async def check_claims(self, claims: Sequence[Claim]) -> list[Support]: ...

    async def check_conclusion(self, conclusion: Conclusion) -> list[Objection]: ...


def read_claim(
    text: str, passage: str, setting: str = "", context: str = "", asked: Details | None = None
) -> Claim:
    """Compare a claim's exact details with its evidence, to which what was `asked` may add."""
    said, quoted = Details(text[:_LONGEST_CLAIM]), Details(passage)
    conflict = None

    def lacking(given: Details) -> list[str]:
        figures = (one.text for one in said.new_figures(given, quoted))
        return [*said.new_dates(given), *said.new_identifiers(given), *figures]

    new = lacking(Details(passage, setting, context))
    if new and asked:
        new = [one for one in lacking(asked) if one in new]
    if len(text) > _LONGEST_CLAIM:
        conflict = f"The claim is over {_LONGEST_CLAIM:,} characters long."
    elif not said.stems:
        conflict = "The claim says nothing."
    elif replaced := said.replaced_figure(quoted):
        conflict = f'The claim says "{replaced[0]}" where the memory says "{replaced[1]}".'
    elif new:
        conflict = f'The claim says "{new[0]}", which the memory doesn\'t.'
    return Claim(
        text=text,
        passage=passage,
        setting=setting,
        context=context[:_LONGEST_CONTEXT]
        if len(said.stems & quoted.stems) >= _FEWEST_SHARED
        else "",
        conflict=conflict,
        is_an_excerpt=said.is_an_excerpt_of(quoted),
    )


async def support_of(claims: Sequence[Claim], checker: SupportChecker) -> list[Support]:
    """A verdict on each claim. The checker is asked about a bounded number that code lets by."""
    asked = [one for one in claims if not one.conflict][:_MOST_CLAIMS]
    verdicts = await checker.check_claims(asked) if asked else []
    judged = dict(zip(map(id, asked), verdicts, strict=False))
    cause = f"An answer may reword {_MOST_CLAIMS} quotes at most."
    return [
        unsupported(one.conflict) if one.conflict else judged.get(id(one), unchecked(cause))
        for one in claims
    ]


def unsupported(detail: str, score: float = 0.0) -> Support:
    return Support(supported=False, score=score, detail=detail)


def unchecked(cause: str) -> Support:
    return unsupported(f"The claim could not be checked. {cause}")


def unchecked_conclusion(conclusion: Conclusion, cause: str) -> list[Objection]:
    return [Objection(f"The conclusion could not be checked. {cause}", conclusion.prose, None)]
