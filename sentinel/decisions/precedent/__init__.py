"""The engine that needs no model: it quotes the history and carries its ratings forward.

It raises no governance flags. A flag is a judgement, and a high rating already opens a review.
"""

from collections.abc import Collection, Sequence

from sentinel.citations.check import CLOSE_SHARE_OF_BEST
from sentinel.decisions.precedent import wording
from sentinel.decisions.precedent.passages import choose_passages
from sentinel.decisions.precedent.rating import Grounds, weigh
from sentinel.decisions.precedent.terms import question_terms, searchable
from sentinel.prompting.prompt import date_order
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.decision import DecisionKind, Question, Recurrence
from sentinel.schemas.memory import Recalled

_MOST_CITED: dict[DecisionKind, int] = {"decision": 5, "reflection": 10}
_MOST_GRAVER = 9


def assess_from_precedent(
    question: Question,
    history: Sequence[Recalled],
    recurrence: Recurrence,
    *,
    kind: DecisionKind = "decision",
    same_matter: Collection[str] = (),
) -> Assessment:
    """`history` is best first.

    `same_matter` adds the earlier decisions that `recurrence` counts but doesn't list.
    """
    grounds = weigh(question, history, {*recurrence.decision_ids, *same_matter})
    terms = question_terms(question.question)
    bearing = grounds.evidence if kind == "reflection" else _bearing(grounds, terms)
    cited = _worth_citing(grounds, bearing, _MOST_CITED[kind])
    if kind == "reflection":
        cited.sort(key=date_order)
    quoted = choose_passages(cited, terms)
    return Assessment(
        summary=wording.summary(grounds, quoted, recurrence, kind),
        risk_level=grounds.risk_level,
        confidence=grounds.confidence,
        recommendation=wording.recommendation(grounds, quoted, kind),
        tradeoffs=wording.tradeoffs(grounds, has_facts=bool(question.facts)),
        governance_flags=[],
        citations=[
            ClaimedCitation(memory_id=one.memory.id, quote=quote, claim=quote)
            for one in quoted
            for quote in one.quotes
        ],
    )


def _bearing(grounds: Grounds, terms: list[bytes]) -> list[Recalled]:
    """With no model to pass over it, a distant match would be quoted as if it mattered."""
    best = max((one.similarity for one in grounds.evidence if not one.decision_id), default=0)
    return [
        memory
        for memory in grounds.evidence
        if memory.similarity >= CLOSE_SHARE_OF_BEST * best
        or memory in grounds.close
        or (memory.category == "policy" and any(map(searchable(memory.excerpt).count, terms)))
    ]


def _worth_citing(grounds: Grounds, bearing: list[Recalled], most: int) -> list[Recalled]:
    """What set the rating, then what speaks against it, then the best of the rest."""
    leading = [grounds.ruling, grounds.rated_by, *grounds.graver[:_MOST_GRAVER]]
    unique = {memory.id: memory for memory in [*leading, *bearing] if memory}
    return list(unique.values())[: max(most, len(leading))]
