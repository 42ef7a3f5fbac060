"""The checker that judges claims and conclusions by an entailment model's readings.

The model is small. It reads one sentence well, but finds contradictions in sentences that are only
beside the point. So each check starts with one reading that clears most answers, and reads more
only to confirm a doubt.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from statistics import fmean
from typing import NamedTuple

from sentinel.citations.evidence import Evidence, in_setting
from sentinel.citations.support import (
    Claim,
    Conclusion,
    Objection,
    Statement,
    Support,
    unchecked,
    unchecked_conclusion,
    unsupported,
)
from sentinel.errors import SentinelError, TooLargeError
from sentinel.llm.entailment.model import Pair, Reading
from sentinel.llm.entailment.pool import EntailmentPool


class Marks(NamedTuple):
    """How sure the model must be of each finding. benchmarks/support_answers.py fits them."""

    # That a clause contradicts a sentence, forbids or allows the proposal, or demands approval.
    contradicted: float = 0.5
    forbidden: float = 0.5
    allowed: float = 0.8
    needs_approval: float = 0.7
    # That a claim is false without the condition that the answer left out.
    conditional: float = 0.9


# What is wrong with an outcome, and the clause that shows it.
_Fault = tuple[str, Evidence]
MARKS = Marks()
# That a claim follows. benchmarks/support.py fits it.
PASS_MARK = 0.3
_CERTAIN, _SURE, _PROBABLE, _LIKELY, _POSSIBLE, _CONCEIVABLE = 0.95, 0.9, 0.75, 0.5, 0.2, 0.02
_YES = "Yes, that is allowed."
_ASKS_LEAVE = re.compile(r"\b(?:can|may|could|should|shall) (?:I|we) ([^?]+)", re.IGNORECASE)
_NEEDS_APPROVAL = "This needs approval."
_WAS_APPROVED = "It has been approved."
_QUESTION_CHARACTERS = 600
_SENTENCES_AT_ONCE = 3
_MOST_CITED = 3
# What one round of reading may cost. An answer that needs more is held as unchecked.
_MOST_PAIRS = 24
_MOST_CHARACTERS = 16_000


def claim_support(reading: Reading, pass_mark: float = PASS_MARK) -> Support:
    """The verdict on a claim that code found nothing against."""
    if reading.contradicts >= _LIKELY:
        return unsupported("The quoted clause contradicts the claim.", reading.follows)
    if reading.follows < pass_mark or reading.contradicts >= _POSSIBLE:
        return unsupported("The claim doesn't follow from the quoted clause.", reading.follows)
    return Support(supported=True, score=reading.follows)


class EntailmentChecker:
    """Judges claims and conclusions with the model in `pool`."""

    def __init__(self, pool: EntailmentPool, marks: Marks = MARKS) -> None:
        self._pool = pool
        self._marks = marks

    def admitted(self) -> AbstractContextManager[None]:
        return self._pool.admitted()

    async def check_claims(self, claims: Sequence[Claim]) -> list[Support]:
        """Read each claim against its clauses and, if that leaves it open, in their context."""
        try:
            readings = await self._read(*((_premise(one), one.text) for one in claims))
            verdicts = list(map(claim_support, readings))
            left_open = {
                at: (f"{claim.context}\n{_premise(claim)}", claim.text)
                for at, claim in enumerate(claims)
                if claim.context and not verdicts[at].supported
                if readings[at].contradicts < _POSSIBLE
            }
            for at, reading in zip(left_open, await self._read(*left_open.values()), strict=True):
                verdicts[at] = claim_support(reading)
            excerpts = {
                at: (one.passage, one.text)
                for at, one in enumerate(claims)
                if one.is_an_excerpt and verdicts[at].supported
            }
            for at in await self._unconditional(excerpts):
                verdicts[at] = unsupported("The claim leaves out a condition of the quoted clause.")
        except SentinelError as error:
            return [unchecked(error.detail)] * len(claims)
        return verdicts

    async def _unconditional(self, excerpts: dict[int, Pair]) -> list[int]:
        """Find the excerpts that drop their clause's "if", which shows only with "in any case"."""
        always = {at: f"{text.rstrip('.')} in any case." for at, (_, text) in excerpts.items()}
        readings = await self._read(*((excerpts[at][0], always[at]) for at in excerpts))
        conditional = [
            at for at, one in zip(excerpts, readings, strict=True) if one.contradicts >= _CERTAIN
        ]
        # One that keeps the condition is at odds with "in any case" itself.
        readings = await self._read(*((excerpts[at][1], always[at]) for at in conditional))
        return [
            at for at, one in zip(conditional, readings, strict=True) if one.contradicts < _LIKELY
        ]

    async def check_conclusion(self, conclusion: Conclusion) -> list[Objection]:
        try:
            return [
                *await self._contradictions(conclusion.statements),
                *await self._outcome(conclusion),
                *await self._omissions(conclusion),
            ]
        except SentinelError as error:
            return unchecked_conclusion(conclusion, error.detail)

    async def _contradictions(self, statements: Sequence[Statement]) -> list[Objection]:
        """Read a few sentences together, as they were meant, and singly only if that jars."""
        cited = [one for one in statements if one.evidence.is_cited]
        groups = [
            cited[at:][:_SENTENCES_AT_ONCE] for at in range(0, len(cited), _SENTENCES_AT_ONCE)
        ]
        groups += [[one] for one in statements if not one.evidence.is_cited]
        readings = await self._read(*map(_together, groups))
        suspects = [
            suspect
            for group, reading in zip(groups, readings, strict=True)
            if reading.contradicts >= _CONCEIVABLE and reading.follows < _PROBABLE
            for suspect in await self._contradicted_in(group, reading)
        ]
        pairs = [(other, one.text) for one in suspects for other in one.alternatives]
        readings = await self._read(*pairs)
        rightly_said = {
            text for (_, text), one in zip(pairs, readings, strict=True) if one.follows >= _SURE
        }
        return [
            Objection(
                "A clause contradicts this sentence.",
                one.text,
                one.evidence,
                "unsupported_conclusion" if one.evidence.is_cited else "contradicts_history",
            )
            for one in suspects
            if one.text not in rightly_said
        ]

    async def _contradicted_in(self, group: list[Statement], together: Reading) -> list[Statement]:
        """The sentence most at odds with its clause, if any is. Contradiction runs both ways."""
        is_contradicted = together.contradicts >= self._marks.contradicted
        if len(group) == 1:
            (statement,), readings = group, [together]
            if not is_contradicted:
                readings = await self._read((statement.text, statement.evidence.text))
            return group if readings[0].contradicts >= self._marks.contradicted else []
        readings = await self._read(
            *((one.evidence.in_setting, one.text) for one in group),
            *((one.text, one.evidence.text) for one in group),
        )
        odds = [[one.contradicts for one in readings[at :: len(group)]] for at in range(len(group))]
        worst = max(range(len(group)), key=lambda at: sum(odds[at]))
        is_confirmed = is_contradicted or sum(odds[worst]) >= 2 * self._marks.contradicted
        return [group[worst]] if is_confirmed else []

    async def _outcome(self, conclusion: Conclusion) -> list[Objection]:
        """Hold a yes to the question against the cited clauses."""
        if not conclusion.cited or conclusion.outcome not in ("proceed", "do_not_proceed"):
            return []
        cited = Evidence.joined(conclusion.cited[:_MOST_CITED])
        yes = f"{conclusion.proposal} {_YES}"
        if conclusion.outcome == "proceed":
            fault = await self._forbidden(conclusion, cited, yes) or await self._unapproved(
                conclusion, cited
            )
        else:
            (reading,) = await self._read((cited.in_setting, yes))
            fault = (
                ("the clause allows it", cited) if reading.follows >= self._marks.allowed else None
            )
        if not fault:
            return []
        return [
            Objection(
                f"The outcome is `{conclusion.outcome}`, but {fault[0]}.", conclusion.lead, fault[1]
            )
        ]

    async def _forbidden(self, conclusion: Conclusion, cited: Evidence, yes: str) -> _Fault | None:
        wordings = list(dict.fromkeys([yes, _as_a_permission(conclusion.proposal) or yes]))
        by_answer, *by_clause = await self._read(
            (conclusion.prose, yes), *((cited.in_setting, one) for one in wordings)
        )
        if by_answer.contradicts >= _SURE:
            return "the summary rules it out", cited
        # The model takes any difference between two figures for a contradiction.
        if (
            max(one.contradicts for one in by_clause) >= _POSSIBLE
            and not conclusion.is_under_limits
        ):
            # The verified claims are the same rule in plainer words, and so a second opinion.
            claims = " ".join(conclusion.claims[:_MOST_CITED])
            by_claims = await self._read(*((claims, one) for one in wordings))
            if fmean(one.contradicts for one in by_clause + by_claims) >= self._marks.forbidden:
                return "the clause forbids it", cited
        for other in conclusion.passed_over:
            # With the cited clause too, which may be its exception or what its "it" means.
            (alone,) = await self._read((other.in_setting, yes))
            both = Evidence.joined([conclusion.cited[0], other]).in_setting
            pairs = [(both, one) for one in wordings if alone.contradicts >= _LIKELY]
            if pairs and fmean(one.contradicts for one in await self._read(*pairs)) >= _LIKELY:
                return "a clause that the answer doesn't cite forbids it", other
        return None

    async def _unapproved(self, conclusion: Conclusion, cited: Evidence) -> _Fault | None:
        """Find an approval that is still to be got, which makes the outcome `needs_approval`."""
        conditions = await self._read(
            *((f"This requires: {one}", _NEEDS_APPROVAL) for one in conclusion.conditions)
        )
        fault = None
        if any(one.follows >= _SURE for one in conditions):
            fault = "one of its conditions is an approval"
        elif not conclusion.is_under_figures:
            (demanded,) = await self._read((cited.text, _NEEDS_APPROVAL))
            if demanded.follows >= self._marks.needs_approval:
                (mentioned,) = await self._read((conclusion.prose, _NEEDS_APPROVAL))
                if mentioned.contradicts < _LIKELY:
                    fault = "the clause demands an approval that has not been given"
        if not fault:
            return None
        asked = f"{conclusion.question}\n{conclusion.facts}"[:_QUESTION_CHARACTERS]
        (granted,) = await self._read((asked, _WAS_APPROVED))
        return (fault, cited) if granted.follows < _LIKELY else None

    async def _omissions(self, conclusion: Conclusion) -> list[Objection]:
        """Object where the answer doesn't carry all of a quote, and what it left is a condition."""
        # Without its conditions a rule permits more, which a refusal doesn't rely on.
        if conclusion.outcome == "do_not_proceed":
            return []
        omissions, statements = conclusion.omissions, conclusion.statements
        readings = await self._read(
            *((f"{conclusion.prose} {one.claim}", one.quote) for one in omissions)
        )
        partial = [
            one
            for one, read in zip(omissions, readings, strict=True)
            if read.follows < _CONCEIVABLE
        ]
        readings = await self._read(
            *(
                (one.evidence.text, f"{one.claim.rstrip('.')}, with no other conditions.")
                for one in partial
            )
        )
        dropped = [
            (one.claim, one.evidence)
            for one, reading in zip(partial, readings, strict=True)
            if reading.contradicts >= self._marks.conditional
        ]
        excerpts = {
            at: (one.evidence.text, one.text)
            for at, one in enumerate(statements)
            if one.is_an_excerpt
        }
        for at in await self._unconditional(excerpts):
            dropped.append((statements[at].text, statements[at].evidence))
        return [
            Objection("The answer leaves out a condition of the clause.", *one) for one in dropped
        ]

    async def _read(self, *pairs: Pair) -> list[Reading]:
        if len(pairs) > _MOST_PAIRS or sum(len(a) + len(b) for a, b in pairs) > _MOST_CHARACTERS:
            raise TooLargeError("The answer is too long.")
        return await self._pool.read(pairs)


def _as_a_permission(question: str) -> str | None:
    """Turn "Can I delete my post?" into "You may delete your post.", which a model reads better."""
    if not (found := _ASKS_LEAVE.search(question)):
        return None
    action = re.sub(r"\b(?:my|our)\b", "your", re.sub(r"\b(?:I|we)\b", "you", found[1]))
    return f"You may {action}."


def _premise(claim: Claim) -> str:
    return in_setting(claim.setting, claim.passage)


def _together(group: Sequence[Statement]) -> Pair:
    clauses = Evidence.joined(one.evidence for one in group)
    return clauses.in_setting, " ".join(one.text for one in group)
