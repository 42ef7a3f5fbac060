"""The answer with no model: the rule, the precedents and one line on what to do.

It gives no outcome. Only a model or a reviewer can say whether a rule allows a proposal.
"""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from sentinel.decisions.precedent.quotes import Quote, best_of, leading_rules
from sentinel.decisions.precedent.rating import Rating, rate, risk_rank
from sentinel.decisions.precedent.restriction import policy_applies, rule_first
from sentinel.prompting.prompt import date_order
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.decision import Citation, Question
from sentinel.schemas.fields import RISK_RANK
from sentinel.text.excerpts import ExcerptedMemory

POLICY_APPLIES = "policy_applies"
_MOST_PRECEDENTS = 3
_MOST_IN_A_TIMELINE = 10
_MOST_NAMED = 5
# A ruling is found by its question, and any two "can I...?" questions look somewhat alike.
_LEAST_FOR_A_RULING = 0.55
_NOTHING_FOUND = "No rule or record in the history bears closely on this question."
_ASK_THE_OWNER = "Take this to whoever owns the risk: that nothing was found is not an approval."
_COMPARE = "Compare the records in order: a person must judge whether they share a cause."
_REWORD = "Ask in the words that the records would use, or import the ones that are missing."


class QuotedAssessment(NamedTuple):
    """An assessment whose citations were cut from the memories, and so need no checking."""

    assessment: Assessment
    citations: list[Citation]


def assess_decision(question: Question, history: Sequence[ExcerptedMemory]) -> QuotedAssessment:
    """Quote the leading policy clauses, then the closest precedents. `history` is best first."""
    rating, rules = (
        rate(question, history),
        rule_first(question.question, leading_rules(question.question, history)),
    )
    precedents = [
        quote for record in _precedents(rating, rules, history) for quote in best_of(record)
    ]
    is_restricted = policy_applies(question.question, rules, history)
    lines = [*accounts_of(rules), *accounts_of(precedents)]
    assessment = Assessment(
        citations=[],
        summary="\n".join(lines) or _NOTHING_FOUND,
        risk_level=rating.risk_level,
        confidence=rating.confidence,
        recommendation=_course(rating, is_restricted) if lines else _ASK_THE_OWNER,
        tradeoffs=_doubts(rating, has_facts=bool(question.facts and lines)),
        governance_flags=[POLICY_APPLIES] if is_restricted else [],
    )
    return QuotedAssessment(assessment, [quote.citation() for quote in rules + precedents])


def assess_reflection(question: Question, history: Sequence[ExcerptedMemory]) -> QuotedAssessment:
    """Quote the related records, oldest first."""
    rating = rate(question, history)
    evidence = [memory for memory in history if not memory.is_unreviewed][:_MOST_IN_A_TIMELINE]
    quotes = [quote for record in sorted(evidence, key=date_order) for quote in best_of(record)]
    assessment = Assessment(
        citations=[],
        summary="\n".join(accounts_of(quotes)) or _NOTHING_FOUND,
        risk_level=rating.risk_level,
        confidence=rating.confidence,
        recommendation=_COMPARE if quotes else _REWORD,
        tradeoffs=_doubts(rating, has_facts=False),
        governance_flags=[],
    )
    return QuotedAssessment(assessment, [quote.citation() for quote in quotes])


def accounts_of(quotes: Sequence[Quote]) -> list[str]:
    """One line for each memory's run of quotes."""
    lines = []
    for memory, own in groupby(quotes, key=lambda quote: quote.memory):
        # Only a ruling's opening goes in the prose, or each new ruling would hold all before it.
        if memory.decision_id:
            lines.append(
                f"A reviewer's ruling on a similar question, which doesn't answer this one, is "
                f"cited. It opens: “{_first_line(memory)}”"
            )
        else:
            lines.append(f"{_described(memory)}: {' '.join(map(_in_quotation_marks, own))}")
    return lines


def _precedents(
    rating: Rating, rules: list[Quote], history: Sequence[ExcerptedMemory]
) -> list[ExcerptedMemory]:
    """What set the rating, then the best of the other close records and rulings."""
    least = min((memory.similarity for memory in rating.close), default=0)
    least = max(least, _LEAST_FOR_A_RULING)
    close = [
        memory
        for memory in history
        if memory.category != "policy"
        and not memory.is_unreviewed
        and (memory.similarity >= least if memory.decision_id else memory in rating.close)
    ]
    quoted = {rule.memory.id for rule in rules}
    unique = {one.id: one for one in [rating.rated_by, *close] if one and one.id not in quoted}
    return list(unique.values())[:_MOST_PRECEDENTS]


def _course(rating: Rating, is_restricted: bool) -> str:
    rated_by = rating.rated_by
    if rated_by and risk_rank(rated_by) >= RISK_RANK["HIGH"]:
        return f"Get a review before going ahead: {_name(rated_by)} was rated {rating.risk_level}."
    if is_restricted:
        return "Keep to the rule, and ask its owner before you do anything that it may not allow."
    return "Check your case against these words: whoever owns the risk gives the yes or no."


def _doubts(rating: Rating, *, has_facts: bool) -> list[str]:
    doubts = []
    if rating.graver:
        doubts.append(
            f"The rating leaves out graver but less similar history: {_listed(rating.graver)}."
        )
    if lower := [one for one in rating.close if 0 < risk_rank(one) < RISK_RANK[rating.risk_level]]:
        doubts.append(f"The rating may be too cautious, given {_listed(lower)}.")
    if has_facts:
        doubts.append("The facts given were not weighed: check whether they set this case apart.")
    return doubts


def _first_line(memory: ExcerptedMemory) -> str:
    first, *rest = memory.clauses
    line = [first, *takewhile(lambda clause: "\n" not in clause.gap, rest)]
    return " ".join(clause.text for clause in line)


def _in_quotation_marks(quote: Quote) -> str:
    heading = quote.clauses[0].heading
    return f"“{quote.text}” ({heading})" if heading else f"“{quote.text}”"


def _name(memory: ExcerptedMemory) -> str:
    return memory.shown_title or memory.id


def _described(memory: ExcerptedMemory) -> str:
    details: list[str] = [memory.category]
    if memory.occurred_at:
        details.append(str(memory.occurred_at.date()))
    if risk_rank(memory):
        details.append(f"rated {memory.risk_level}")
    return f"{_name(memory)} ({', '.join(details)})"


def _listed(memories: Sequence[ExcerptedMemory]) -> str:
    names = [_described(memory) for memory in memories[:_MOST_NAMED]]
    return "; ".join(names) + ("; and others" if len(memories) > len(names) else "")
