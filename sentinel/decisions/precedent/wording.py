"""The prose of an answer from precedent. Every id and date in it is one that it was given."""

from collections.abc import Sequence

from sentinel.decisions.precedent.passages import Quoted
from sentinel.decisions.precedent.rating import Grounds, rank
from sentinel.schemas.decision import DecisionKind, Recurrence
from sentinel.schemas.fields import RISK_RANK
from sentinel.schemas.memory import Recalled

_MOST_NAMED = 5
_MOST_QUOTED_IN_SUMMARY = 3
_MOST_QUOTED_CHARACTERS = 5_000


def summary(
    grounds: Grounds, quoted: list[Quoted], recurrence: Recurrence, kind: DecisionKind
) -> str:
    if not grounds.evidence:
        sentences = ["No record in the history bears on this question, so the risk is unknown."]
    elif kind == "reflection":
        sentences = ["The related history, oldest first.", *accounts_of(quoted), _rating(grounds)]
    else:
        quoted = _with_a_policy_early(quoted)
        sentences = accounts_of(quoted[:_MOST_QUOTED_IN_SUMMARY])
        if others := [one.memory for one in quoted[_MOST_QUOTED_IN_SUMMARY:]]:
            sentences.append(f"See also {_named(others)}.")
        sentences.insert(0 if grounds.rated_by else len(sentences), _rating(grounds))
    if grounds.unreviewed:
        sentences.append(
            f"Not counted as evidence until reviewed: {_named(grounds.unreviewed)}, "
            "assessed earlier."
        )
    if recurrence.note:
        sentences.append(recurrence.note)
    return " ".join(sentences)


def recommendation(grounds: Grounds, quoted: list[Quoted], kind: DecisionKind) -> str:
    if not grounds.evidence:
        return (
            "Take this to whoever owns the risk: the lack of a precedent is not an approval. "
            "Record what they decide and why, so that the next person to ask finds it."
        )
    if kind == "reflection":
        return (
            "Compare the quoted records in order. They show what was recorded and when; "
            "whether they share a cause is for a person to judge."
        )
    sentences = [_course(grounds)]
    if grounds.ruling and grounds.ruling is grounds.rated_by:
        sentences += [f"“{quote}”" for quote in quoted[0].quotes[1:]]
    if policies := [one.memory for one in quoted if one.memory.category == "policy"]:
        check = f"Check the proposal against {_named(policies)}: "
        check += "a departure from policy needs a recorded exception."
        sentences = [*sentences, check] if grounds.rated_by else [check]
    if not grounds.ruling:
        sentences.append("Whoever owns the risk should give the yes or no.")
    return " ".join(sentences)


def tradeoffs(grounds: Grounds, *, has_facts: bool) -> list[str]:
    found = []
    if grounds.graver:
        why = "The reviewed decision outweighs" if grounds.ruling else "The rating leaves out"
        found.append(f"{why} graver history: {_named(grounds.graver, described=True)}.")
    lower = [one for one in grounds.close if 0 < rank(one) < RISK_RANK[grounds.risk_level]]
    if lower:
        found.append(f"The rating may be too cautious, given {_named(lower, described=True)}.")
    if has_facts and grounds.evidence and not grounds.ruling:
        found.append("The facts given were not weighed: check whether they set this case apart.")
    return found


def _with_a_policy_early(quoted: list[Quoted]) -> list[Quoted]:
    """The rule itself is worth more to the reader than a third precedent."""
    place = _MOST_QUOTED_IN_SUMMARY - 1
    policy = next((one for one in quoted if one.memory.category == "policy"), None)
    if policy is None or policy in quoted[:place]:
        return quoted
    return [*quoted[:place], policy, *(one for one in quoted[place:] if one is not policy)]


def _rating(grounds: Grounds) -> str:
    rated_by, ruling, risk = grounds.rated_by, grounds.ruling, grounds.risk_level
    if rated_by is None:
        return "The risk is unknown: no closely related record gives ground for a rating."
    if rated_by is ruling:
        return f"A reviewer has already ruled on this question, with the risk at {risk}."
    if ruling and rank(ruling):
        return f"The risk is {risk}: {rated_by.id} came after the reviewed decision on this."
    alike = [memory for memory in grounds.close if memory.risk_level == risk]
    return f"The risk is {risk}, going by the rating of {_named(alike)}."


def _course(grounds: Grounds) -> str:
    rated_by, ruling = grounds.rated_by, grounds.ruling
    if ruling and rated_by and rank(rated_by) > rank(ruling):
        return f"Have the reviewed decision {ruling.id} looked at again in light of {rated_by.id}."
    if ruling:
        return f"Follow the reviewed decision {ruling.id}, unless the circumstances have changed."
    if rated_by is None:
        return "Read the cited records, and have the risk rated."
    if rank(rated_by) >= RISK_RANK["HIGH"]:
        if rated_by.category in ("incident", "finding"):
            return f"Get a review first, and show what would prevent a repeat of {rated_by.id}."
        return f"Get a review first, and show how the proposal answers {rated_by.id}."
    return f"Confirm that this case is like {rated_by.id} before relying on its rating."


def accounts_of(quoted: list[Quoted]) -> list[str]:
    accounts, room = [], _MOST_QUOTED_CHARACTERS
    for one in quoted:
        account = f"{_described(one.memory)} says: “{one.reading}”"
        account += "" if one.reading.endswith((".", "!", "?", "…", "。")) else "."
        room -= len(account)
        accounts.append(account if room > 0 else f"Then {_described(one.memory)}.")
    return accounts


def _described(memory: Recalled) -> str:
    details = [
        f"{memory.review_status or ''} {memory.category}".strip(),
        str(memory.occurred_at.date()) if memory.occurred_at else "undated",
    ]
    if rank(memory):
        details.append(f"rated {memory.risk_level}")
    return f"{memory.id} ({', '.join(details)})"


def _named(memories: Sequence[Recalled], *, described: bool = False) -> str:
    names = [_described(one) if described else one.id for one in memories[:_MOST_NAMED]]
    if len(memories) > len(names):
        names[-1] = "others"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
