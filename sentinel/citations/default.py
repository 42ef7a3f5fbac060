"""The support check that needs no model: rules for what disagrees, a score for what is shared."""

import asyncio
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sentinel.citations.support import RESTATED, Claim, Support, unsupported
from sentinel.citations.wording.conditions import LIMITS
from sentinel.citations.wording.conflicts import stance_conflicts
from sentinel.citations.wording.lexicon import is_ordinary, is_reporting, words
from sentinel.citations.wording.reading import Reading
from sentinel.citations.wording.specifics import is_given_by, specific_conflicts
from sentinel.citations.wording.stance import can_turn_a_statement, force_named
from sentinel.citations.wording.terms import Term

PASS_MARK = 0.5
CLOSE_WORDING = 0.7
LONGEST_CLAIM = 2_000
_LONG_CHARACTERS = 1_500
_CREDIT_FROM_ELSEWHERE = 0.5
# That both texts speak of Acme says little of whether they say the same about it.
_WEIGHT_OF_A_NAME = 0.2
# One of these changes a decision, however many words around it agree.
_VERDICTS = words(
    "approved complied complies compliant certified safe safely securely encrypted exempt "
    "fined sued arrested convicted bankrupt reimbursed refunded deliberately intentionally "
    "knowingly negligently repeatedly"
)
# "Fixed by a rollback" may only name the remedy, but a bare "was fixed" closes the matter.
_CLOSINGS = words("fixed resolved remediated repaired mitigated")
_SHORTEST_ADDITION = 3
_MOST_WORDS_NAMED = 6
_SHORTEST_EXCERPT = 4
_LEFT_OUT_WORD = re.compile(r"[a-z]+|\d+")
# "t" is what is left of "can't".
_QUALIFIERS = LIMITS | words("t cannot could rather opposed apart other than most least")


class Comparison(NamedTuple):
    """`overlap` is the share of the claim's terms that the evidence has; `missing`, the rest."""

    wrong_detail: str | None
    wrong_stance: str | None
    overlap: float
    missing: list[str]

    @property
    def conflict(self) -> str | None:
        return self.wrong_detail or self.wrong_stance

    @property
    def plain_conflict(self) -> str | None:
        """What no model may overrule. Stance rules are sure only where the wording is close."""
        return self.conflict if self.overlap >= CLOSE_WORDING else self.wrong_detail


class DefaultChecker:
    async def check(self, claim: Claim) -> Support:
        if _is_a_harmless_excerpt(claim):
            return RESTATED
        comparison = await compare_off_loop(claim)
        if comparison.conflict:
            return unsupported(comparison.conflict)
        if comparison.overlap < PASS_MARK:
            return unsupported(_beyond(comparison.missing), comparison.overlap)
        return Support(supported=True, score=comparison.overlap)


def _is_a_harmless_excerpt(claim: Claim) -> bool:
    """The passage's own words, where those left out can't change what they mean."""
    said = claim.text.split()
    if len(said) < _SHORTEST_EXCERPT or len(claim.text) > LONGEST_CLAIM:
        return False
    before, found, after = " ".join(claim.passage.split()).partition(" ".join(said))
    if not found or before[-1:].isalnum() or after[:1].isalnum() or not (before + after).isascii():
        return False
    left_out = _LEFT_OUT_WORD.findall(f"{before} {after}".lower())
    return not any(
        word in _QUALIFIERS or word.isdigit() or can_turn_a_statement(word) for word in left_out
    )


async def compare_off_loop(claim: Claim) -> Comparison:
    """Long texts are compared on a thread, so that other requests go on meanwhile."""
    if len(claim.text) + len(claim.passage) + len(claim.facts) > _LONG_CHARACTERS:
        return await asyncio.to_thread(compare, claim)
    return compare(claim)


def compare(claim: Claim) -> Comparison:
    if len(claim.text) > LONGEST_CLAIM:
        return Comparison(f"The claim is over {LONGEST_CLAIM:,} characters long.", None, 0.0, [])
    said, passage = Reading(claim.text), Reading(claim.passage)
    if not said.content:
        return Comparison("The claim says nothing.", None, 0.0, [])
    sources = [passage, *map(Reading, (claim.surroundings, claim.record, claim.facts))]
    distinct = {term.key: term for term in said.content}
    credits = {key: _credit(term, said, sources) for key, term in distinct.items()}
    counted = [(distinct[key], credit) for key, credit in credits.items() if credit is not None]
    return Comparison(
        wrong_detail=next(specific_conflicts(said, sources), None),
        wrong_stance=next(stance_conflicts(said, sources[:2]), None) or _addition(said, credits),
        overlap=_overlap(counted),
        missing=[term.text for term, credit in counted if credit == 0],
    )


def _addition(said: Reading, credits: dict[str, float | None]) -> str | None:
    """A verdict or a whole statement of the claim's own, among words that the passage has."""
    for term in said.content:
        is_asserted = not term.denials_around and term.force in (None, "permitted")
        is_closing = term.word in _CLOSINGS and term is said.phrase_of(term)[-1]
        if (term.word in _VERDICTS or is_closing) and is_asserted and credits[term.key] == 0:
            return _beyond([term.text])
    for start, group in groupby(said.content, key=lambda term: term.phrase):
        terms = [term for term in group if credits[term.key] is not None]
        if start and len(terms) >= _SHORTEST_ADDITION and not any(credits[t.key] for t in terms):
            return _beyond([term.text for term in terms])
    return None


def _beyond(missing: Sequence[str]) -> str:
    named = ", ".join(missing[:_MOST_WORDS_NAMED]) or "its subject"
    return f"The claim goes beyond the quoted passage, which doesn't mention: {named}."


def _overlap(counted: Sequence[tuple[Term, float]]) -> float:
    if not any(credit == 1 for _, credit in counted):
        return 0.0
    weights = [_WEIGHT_OF_A_NAME if credit and _is_name(term) else 1 for term, credit in counted]
    earned = sum(weight * credit for weight, (_, credit) in zip(weights, counted, strict=True))
    return earned / sum(weights)


def _is_name(term: Term) -> bool:
    opens_with_a_word = term.opens_sentence and is_ordinary(term.word)
    return term.text != term.text.lower() and not opens_with_a_word


def _credit(term: Term, said: Reading, sources: Sequence[Reading]) -> float | None:
    """None for a term that only points at the memory, such as its id or "the policy states"."""
    passage, surroundings, record, facts = sources
    if term.key in passage.by_key or is_given_by(term, said, passage, sources):
        return 1
    if is_reporting(term.word) or force_named(term):
        return None
    if is_given_by(term, said, record, sources):
        return None
    if any(is_given_by(term, said, source, sources) for source in (surroundings, facts)):
        return _CREDIT_FROM_ELSEWHERE if term.kind == "word" and not _is_name(term) else None
    return 0
