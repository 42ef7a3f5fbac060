"""One citation's three checks: its id, its quote and its claim."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from sentinel.citations.evidence import describe_age, describe_record
from sentinel.citations.passage import Passage, passage_around
from sentinel.citations.quotes import Quotable, Span, is_too_short
from sentinel.citations.restating import restates
from sentinel.citations.support import RESTATED, Claim, Support, SupportChecker
from sentinel.schemas.assessment import ClaimedCitation
from sentinel.schemas.decision import Citation, RejectedCitation, RejectionReason
from sentinel.schemas.memory import Recalled

_MOST_PLACES_READ = 20
_MOST_PLACES_JUDGED = 3


class Verifier:
    """Checks citations against the memories of one prompt."""

    def __init__(
        self, history: Sequence[Recalled], facts: str, today: datetime, checker: SupportChecker
    ) -> None:
        self._shown = {one.id: (one, Quotable(one.text, one.excerpt)) for one in history}
        self._facts = facts
        self._today = today
        self._checker = checker

    async def verify(self, cited: ClaimedCitation) -> Citation | RejectedCitation:
        # The prompt shows each id in brackets, which no id can hold.
        memory_id = cited.memory_id.strip("[] ")
        if memory_id not in self._shown:
            return _rejected(cited, "unknown_id", "No memory with this id was in the history.")
        memory, quotable = self._shown[memory_id]
        is_restated = restates(cited.claim, cited.quote, memory.id)
        places: dict[Passage, Span] = {}
        for span in islice(quotable.find(cited.quote), _MOST_PLACES_READ):
            passage = passage_around(memory.text, *span)
            if is_restated and passage.is_quoted_whole:
                return _verified(cited, memory, quotable, span, RESTATED)
            places.setdefault(passage, span)
        if not places:
            return _rejected(cited, "quote_not_found", "The memory doesn't hold these words.")
        if is_too_short(cited.quote):
            places = {passage: span for passage, span in places.items() if passage.is_quoted_whole}
        if not places:
            return _rejected(cited, "quote_not_found", "The quote is too short to show anything.")

        # A restatement still fails if the words around its quote turn it round.
        said = cited.quote if is_restated else cited.claim
        refusals = []
        for passage, span in islice(places.items(), _MOST_PLACES_JUDGED):
            support = await self._checker.check(self._claim(said, memory, passage))
            if support.supported:
                return _verified(cited, memory, quotable, span, support)
            refusals.append(support)
        return _rejected(cited, "unsupported", refusals[0].detail, round(refusals[0].score, 3))

    def _claim(self, said: str, memory: Recalled, passage: Passage) -> Claim:
        return Claim(
            text=said,
            passage=passage.text,
            surroundings=passage.surroundings,
            record=describe_record(memory) + describe_age(memory, self._today),
            facts=self._facts,
        )


def _verified(
    cited: ClaimedCitation, memory: Recalled, quotable: Quotable, span: Span, support: Support
) -> Citation:
    start, end = quotable.utf16_span(span)
    return Citation(
        memory_id=memory.id,
        version=memory.version,
        quote=memory.text[span[0] : span[1]],
        claim=cited.claim,
        start=start,
        end=end,
        occurred_at=memory.occurred_at,
        support=round(support.score, 3),
        review_status=memory.review_status,
    )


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
