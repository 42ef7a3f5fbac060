"""Which quoted rules restrict what was asked, so that they lead and a person rules on it."""

import re
from collections.abc import Sequence

from sentinel.decisions.precedent.quotes import Quote, by_length
from sentinel.text.excerpts import ExcerptedMemory
from sentinel.text.figures import find_figures
from sentinel.text.words import content_stems

# How English forbids, requires or reserves something. With no model, nothing else can tell.
_RESTRICTS = re.compile(
    r"\b(?:must|shall|should|cannot|not|never|only|no|\w+n['’]t|needs? to|ha(?:ve|s) to"
    r"|prohibit\w*|forbid\w*|requir\w+|mandatory|approv\w+|authori[sz]\w+|permission)\b",
    re.IGNORECASE,
)
# Most handbooks say "must" somewhere near any topic, so the policy has to be well clear of the
# relevance floor: by this much for a short question, and for a long one.
_LEAST_MARGIN = (0.22, 0.0)
# Among only a few clauses, one that scores this well is no chance match.
_FEW_MATCHES = 20
_CLEAR_SIMILARITY = 0.33
# Of two clauses this close, a ban is the safer one to read first.
_NEAR_TIE = 0.06


def policy_applies(
    question: str, rules: Sequence[Quote], history: Sequence[ExcerptedMemory]
) -> bool:
    """Whether one of the leading rules restricts, and they are close to the question.

    A rule that gives an amount of the kind that the question gives, such as money, is close.
    """
    if not any(_restricts(rule.text) for rule in rules):
        return False
    asked = {figure.dimension for figure in find_figures(question)} - {None}
    if any(figure.dimension in asked for rule in rules for figure in find_figures(rule.text)):
        return True
    is_small = sum(len(memory.matches) for memory in history) < _FEW_MATCHES
    if is_small and any(rule.memory.similarity >= _CLEAR_SIMILARITY for rule in rules):
        return True
    return max(rule.memory.margin for rule in rules) >= by_length(question, _LEAST_MARGIN)


def rule_first(question: str, rules: Sequence[Quote]) -> list[Quote]:
    """Order the leading rules so that the first is the safest to act on.

    A restriction goes ahead of a near equal, and of the next sentence, which elaborates on it.
    Of two like clauses, the one whose heading the question names goes ahead.
    """
    asked = set(content_stems(question))

    def is_named_over(rule: Quote, other: Quote) -> bool:
        first, second = rule.clauses[0], other.clauses[0]
        own, others = (
            asked.intersection(content_stems(one.heading or "")) for one in (first, second)
        )
        are_alike = rule.memory is other.memory and first.lead_in == second.lead_in
        return are_alike and bool(first.lead_in) and own > others

    ordered: list[Quote] = []
    for rule in sorted(rules, key=lambda one: -one.similarity - _NEAR_TIE * _restricts(one.text)):
        behind = [_is_elaborated_by(rule, other) or is_named_over(rule, other) for other in ordered]
        ordered.insert([*behind, True].index(True), rule)
    return ordered


def _is_elaborated_by(rule: Quote, other: Quote) -> bool:
    first, then = rule.clauses[-1], other.clauses[0]
    is_next = other.memory is rule.memory and then.position == first.position + 1
    in_one_paragraph = first.kind == then.kind == "sentence" and then.gap.count("\n") < 2
    return is_next and in_one_paragraph and bool(_RESTRICTS.search(first.text))


def _restricts(text: str) -> bool:
    """An amount in a policy is a limit or a deadline, even in a table with no verb."""
    return bool(_RESTRICTS.search(text)) or any(one.dimension for one in find_figures(text))
