"""Conditions and limits, which can be put either way round but not left out."""

from itertools import pairwise, takewhile

from sentinel.citations.wording.lexicon import is_reporting, words
from sentinel.citations.wording.places import Place, content_keys
from sentinel.citations.wording.stance import force_named, is_denial
from sentinel.citations.wording.terms import Term

ONLY = words("only solely")
LIMITS = ONLY | words("some certain sometimes limited exceptionally generally")
_CONDITIONS = words("if when once after with provided subject first")
_FIRM_EXCEPTIONS = words("without unless until except")
_ONLY_OPENS = words("if when after with for in on once to by from where during")
_UNTIL = words("until")
_UP_TO = _UNTIL | words("before")
_PAST = words("was were did")
_EVERY = words("all every each any")
_PART = words("some few several most many")


def says_it_the_other_way(negative: Place, positive: Place) -> bool:
    ways = (_restates_a_condition, _mirrors_a_limit, _restates_a_delay)
    return any(way(negative, positive) for way in ways)


def _restates_a_delay(negative: Place, positive: Place) -> bool:
    """Whether "was not told until 4 March" is put as "was told on 4 March"."""
    if not (negative.clause_has(_UNTIL) and negative.clause_has(_PAST)):
        return False
    times = {one.key for one in negative.clause if one.is_exception and (one.quantity or one.days)}
    return not positive.clause_has(_UP_TO) and any(
        term.key in times and not (term.quantity and term.quantity.bound == "at most")
        for term in positive.clause
    )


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
    if not given.text.has_conditions or _restates_a_delay(given, said):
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


def widens(said: Place, given: Place) -> bool:
    """Whether "all" is put for "two of the five", or for "those above $100,000"."""
    if said.term.kind != "word" or said.term.denials_around:
        return False
    at = said.term.at
    leading = (term for term in said.text.terms[max(0, at - 4) : at] if term.word in _EVERY)
    if not any(term in _determiners(said) for term in leading):
        return False
    before = _determiners(given)
    limits = [one for one, following in pairwise(before) if one.quantity and following.word == "of"]
    after = given.text.beside(given.term, 1)
    if after and after.quantity and after.quantity.bound in ("at least", "at most"):
        limits.append(after)
    return any(term.word in _PART for term in before[-1:]) or any(
        term.key not in said.text.by_key for term in limits
    )


def _determiners(place: Place) -> list[Term]:
    """The small words and figures that lead up to a word."""
    before = reversed([term for term in place.phrase if term.at < place.term.at])
    leading = takewhile(
        lambda term: term.kind in ("small", "quantity") or term.word in _EVERY | _PART, before
    )
    return list(leading)[::-1]
