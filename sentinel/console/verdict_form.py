"""The verdict form: what it shows of a decision, and the request that it makes."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import structs

from sentinel.console.fields import Fields, fingerprint
from sentinel.decisions.life_cycle import RULING_ERASED
from sentinel.decisions.standing import accepted_words
from sentinel.errors import InvalidInputError
from sentinel.reviews.decision_detail import DecisionDetail
from sentinel.schemas.decision import Citation, Decision, HistoryEntry
from sentinel.schemas.memory import Recalled
from sentinel.schemas.review import Review, ReviewRequest, RulingClause

_CITE = "cite-"
_OFFERED_OF_A_MEMORY = 4


@dataclass(frozen=True, kw_only=True)
class ClauseChoice:
    """A clause that a reviewer can tick. `value` is its memory's id, a space and its words."""

    name: str
    value: str
    words: str
    place: str
    is_ticked: bool


def correctable(decision: Decision) -> dict[str, str]:
    """Return the fields that a reviewer can correct, as approving would make them stand.

    That isn't how they stand now after a rejection or an erased ruling, or while a go-ahead is
    reopened.
    """
    standing, review = decision.standing, decision.review
    if review.verdict == "reject" or review.reopened_because == RULING_ERASED:
        standing = accepted_words(decision, Review(status="pending"))
    elif review.status == "reopened" and standing.outcome == "undetermined":
        standing = structs.replace(standing, outcome=accepted_words(decision, review).outcome)
    return {
        "outcome": standing.outcome,
        "conditions": "\n".join(standing.conditions),
        "risk_level": standing.risk_level,
        "recommendation": standing.recommendation,
        "summary": standing.summary,
    }


def cited_clauses(decision: Decision) -> list[Citation] | list[RulingClause]:
    """Return what the standing answer rests on."""
    return decision.review.clauses if decision.review.verdict else decision.citations


def citations_fingerprint(decision: Decision) -> str:
    return _fingerprint_of(
        _value(one.memory_id, one.clause or one.quote) for one in cited_clauses(decision)
    )


def clause_choices(
    detail: DecisionDetail, found: list[Recalled], form: Fields
) -> list[ClauseChoice]:
    """List the clauses cited, those that a search `found`, and those of the history in force."""
    decision = detail.decision
    offered = {
        _value(one.memory_id, one.clause or one.quote): (
            one.title or one.memory_id,
            one.heading,
            one.lead_in,
        )
        for one in cited_clauses(decision)
    }
    ticked = set(form.starting(_CITE).values() if "seen-citations" in form else offered)
    unchanged = [
        entry
        for entry in decision.history
        if (now := detail.current.get(entry.id))
        and (now.status, now.version) == ("active", entry.version)
    ]
    memories: list[Recalled | HistoryEntry] = [*found, *unchanged]
    for memory in memories:
        for one in memory.passages[:_OFFERED_OF_A_MEMORY] if memory.category != "decision" else ():
            place = (memory.title or memory.id, one.heading, one.lead_in)
            offered.setdefault(_value(memory.id, one.text), place)
    for value in sorted(ticked):
        offered.setdefault(value, (value.partition(" ")[0], None, None))
    return [
        ClauseChoice(
            name=_CITE + fingerprint(value),
            value=value,
            words=" ".join(filter(None, (lead_in, value.partition(" ")[2]))),
            place=" › ".join(filter(None, (title, heading))),
            is_ticked=value in ticked,
        )
        for value, (title, heading, lead_in) in offered.items()
    ]


def review_request(form: Fields, decision: Decision) -> ReviewRequest:
    """Read the form. Fields that are hidden for the verdict chosen keep their text, unused."""
    if "rationale" not in form:
        raise InvalidInputError("A verdict needs a rationale.")
    if form.get("verdict") == "reject":
        return form.read(ReviewRequest, valid_until=None, share=None)
    is_correction = form.get("verdict") == "correct"
    return form.read(
        ReviewRequest, correction=_correction(form, decision) if is_correction else None
    )


def _correction(form: Fields, decision: Decision) -> dict[str, object]:
    typed = form.changes(correctable(decision))
    changes: dict[str, object] = {name: text for name, text in typed.items() if text}
    if "conditions" in typed:
        changes["conditions"] = [line for line in typed["conditions"].splitlines() if line.strip()]
    ticked = list(form.starting(_CITE).values())
    if form.get("seen-citations") not in (None, _fingerprint_of(ticked)):
        parts = (value.partition(" ") for value in ticked)
        changes["citations"] = [{"memory_id": id_, "quote": quote} for id_, _, quote in parts]
    if not changes:
        raise InvalidInputError(
            "To correct it, change the risk, outcome, conditions, words or clauses."
        )
    return changes


def _value(memory_id: str, quote: str) -> str:
    return " ".join([memory_id, *quote.split()])


def _fingerprint_of(values: Iterable[str]) -> str:
    return fingerprint("\n".join(sorted(set(values))))
