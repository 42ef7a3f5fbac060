"""Conditions and limits, which can be put either way round but not left out."""

from sentinel.citations.wording.lexicon import is_reporting, words
from sentinel.citations.wording.places import Place, content_keys
from sentinel.citations.wording.stance import force_named, is_denial

ONLY = words("only solely")
LIMITS = ONLY | words("some certain sometimes limited exceptionally generally")
_CONDITIONS = words("if when once after with provided subject first")
_FIRM_EXCEPTIONS = words("without unless until except")
_ONLY_OPENS = words("if when after with for in on once to by from where during")


def says_it_the_other_way(negative: Place, positive: Place) -> bool:
    return _restates_a_condition(negative, positive) or _mirrors_a_limit(negative, positive)


def _restates_a_condition(negative: Place, positive: Place) -> bool:
    """Whether "not X without Y" is put as "X only with Y" or "X needs Y"."""
    exceptions = [term for term in negative.clause if term.is_exception]
    if not exceptions or any(map(is_denial, positive.clause)):
        return False
    forces = {term.force for term in positive.clause}
    if "optional" in forces:
        return False
    if positive.clause_has(LIMITS):
        return True
    names_it = not content_keys(exceptions).isdisjoint(positive.text.by_key)
    return names_it and (positive.clause_has(_CONDITIONS) or bool(forces & {"required", "advised"}))


def _mirrors_a_limit(negative: Place, positive: Place) -> bool:
    """Whether "not for more than 30 days" is put as "for at most 30 days"."""
    limits = [term.quantity for term in negative.clause if term.quantity]
    return any(
        term.quantity.size == limit.size and term.quantity.opposes(limit)
        for term in positive.clause
        if term.quantity
        for limit in limits
    )


def drops_a_condition(said: Place, given: Place) -> bool:
    """Whether the claim copies a rule up to its "unless" or "only if", and stops there."""
    if not given.text.has_conditions:
        return False
    clause = given.clause
    later = [term for term in clause if term.at > given.term.at]
    for at, term in enumerate(later[:-1]):
        is_exception = term.word in _FIRM_EXCEPTIONS and later[at + 1].is_exception
        if is_exception or (term.word in ONLY and later[at + 1].word in _ONLY_OPENS):
            rule = content_keys(one for one in clause if one.at < term.at)
            own = [
                one for one in said.text.content if not (is_reporting(one.word) or force_named(one))
            ]
            is_copied = content_keys(one for one in own if one.kind == "word") <= rule
            keeps_a_limit = said.clause_has(LIMITS | _FIRM_EXCEPTIONS | _CONDITIONS)
            is_asserted = (
                given.term.denied_by if is_exception else term is later[0] or given.term.is_governed
            )
            return is_copied and bool(is_asserted) and not keeps_a_limit
    return False
