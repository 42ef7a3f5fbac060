"""Each citation's three checks: its id, its quote and its claim."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from sentinel.citations.details import Details
from sentinel.citations.evidence import Evidence, describe_age, describe_facts, describe_record
from sentinel.citations.folding import fold
from sentinel.citations.quotes import Quotable, Quote
from sentinel.citations.support import Claim, Support, SupportChecker, read_claim, support_of
from sentinel.schemas.assessment import ClaimedCitation
from sentinel.schemas.decision import Citation, Question, RejectedCitation, RejectionReason
from sentinel.text.excerpts import ExcerptedMemory

_MOST_PLACES_READ = 20
_MOST_PLACES_JUDGED = 2
_FACTS_CHARACTERS = 400
_REPEATED = Support(supported=True, score=1.0)
_OUTER_MARKS = re.compile(r"^[ ']+|[ '.;,。]+$")


class Place(NamedTuple):
    """Somewhere that a citation's quote stands. `claim` is None where it needs no checker."""

    memory: ExcerptedMemory
    quote: Quote
    claim: Claim | None


class Located(NamedTuple):
    """A citation whose id and quote hold, with the places to judge its claim by."""

    cited: ClaimedCitation
    places: list[Place]


class Verified(NamedTuple):
    """A citation that passed, with the clauses that it rests on."""

    citation: Citation
    quote: Quote
    evidence: Evidence


class Locator:
    """Finds citations among the clauses of one prompt."""

    def __init__(
        self, history: Sequence[ExcerptedMemory], question: Question, today: datetime
    ) -> None:
        self._shown = {memory.id: (memory, Quotable(memory.clauses)) for memory in history}
        facts = describe_facts(question.facts)
        self._asked = Details(question.question, facts)
        self._facts = facts[:_FACTS_CHARACTERS]
        self._today = today

    def locate(self, cited: ClaimedCitation) -> Located | RejectedCitation:
        # The prompt shows each id in brackets, which no id can hold.
        memory_id = cited.memory_id.strip("[] ")
        if memory_id not in self._shown:
            return _rejected(cited, "unknown_id", "No memory with this id was in the history.")
        memory, quotable = self._shown[memory_id]
        places: dict[Evidence, Quote] = {}
        for quote in islice(quotable.find(cited.quote), _MOST_PLACES_READ):
            if self._only_repeats(cited, quote):
                return Located(cited, [Place(memory, quote, None)])
            places.setdefault(Evidence.of(memory.id, quote.clauses), quote)
        if not places:
            detail = "The memory doesn't hold these words, or they are too few to show anything."
            return _rejected(cited, "quote_not_found", detail)
        said = Details(cited.claim)
        nearest = sorted(places, key=lambda one: -said.share_in(Details(one.in_setting)))
        return Located(
            cited,
            [
                Place(memory, places[one], self._claim(cited.claim, memory, places[one], one))
                for one in nearest[:_MOST_PLACES_JUDGED]
            ],
        )

    def _only_repeats(self, cited: ClaimedCitation, quote: Quote) -> bool:
        """Whether the claim is whole clauses, word for word, that no lead-in qualifies."""
        if not quote.is_whole or any(one.lead_in or one.kind == "lead_in" for one in quote.clauses):
            return False
        wordings = (
            cited.quote,
            quote.text,
            quote.stored,
            " ".join(clause.text for clause in quote.clauses),
        )
        return _bare(cited.claim) in map(_bare, wordings)

    def _claim(self, text: str, memory: ExcerptedMemory, quote: Quote, evidence: Evidence) -> Claim:
        first, last = quote.clauses[0], quote.clauses[-1]
        neighbours = [
            clause.text
            for clause in memory.clauses
            if clause.position in (first.position - 1, last.position + 1)
        ]
        number = first.number and f"Section {first.number}."
        # What the claim has no use for would only distract the model.
        age = describe_age(memory, self._today) if " ago" in text else None
        name = memory.id if memory.id in text else None
        record = describe_record(memory, with_id=any(map(str.isdigit, text)))
        context = [record, age, first.heading, number, *neighbours, self._facts]
        setting = " ".join(filter(None, [name, evidence.setting]))
        return read_claim(
            text, evidence.text, setting, "\n".join(filter(None, context)), self._asked
        )


async def verify(
    located: Sequence[Located | RejectedCitation], checker: SupportChecker
) -> list[Verified | RejectedCitation]:
    """Judge the claims of all of an answer's citations at once."""
    places = [place for one in located if isinstance(one, Located) for place in one.places]
    verdicts = iter(await support_of([place.claim for place in places if place.claim], checker))
    return [
        _verdict_on(one, [next(verdicts) if place.claim else _REPEATED for place in one.places])
        if isinstance(one, Located)
        else one
        for one in located
    ]


def _verdict_on(located: Located, verdicts: Iterable[Support]) -> Verified | RejectedCitation:
    judged = list(zip(located.places, verdicts, strict=True))
    (memory, quote, _), support = max(judged, key=lambda one: one[1].supported)
    if not support.supported:
        return _rejected(located.cited, "unsupported", support.detail, round(support.score, 3))
    start, end = quote.utf16_span
    first = quote.clauses[0]
    citation = Citation(
        memory_id=memory.id,
        version=memory.version,
        quote=quote.stored,
        claim=located.cited.claim,
        start=start,
        end=end,
        occurred_at=memory.occurred_at,
        support=round(support.score, 3),
        review_status=memory.review_status,
        title=memory.title or first.title,
        heading=first.heading,
        lead_in=first.lead_in,
        clause=" ".join(clause.text for clause in quote.clauses),
    )
    return Verified(citation, quote, Evidence.of(memory.id, quote.clauses, is_cited=True))


def _bare(text: str) -> str:
    return _OUTER_MARKS.sub("", fold(text))


def _rejected(
    cited: ClaimedCitation, reason: RejectionReason, detail: str, support: float | None = None
) -> RejectedCitation:
    return RejectedCitation(
        memory_id=cited.memory_id,
        quote=cited.quote,
        claim=cited.claim,
        reason=reason,
        detail=detail,
        support=support,
    )
