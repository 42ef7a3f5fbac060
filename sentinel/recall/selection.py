"""Which of a search's matches are returned, and which of them make a decision's history."""

from sentinel.recall.profiles import AnyRecalled, depth, spread_over_time
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.text.excerpts import ExcerptedMemory

FEWEST_PLACES_TO_SHARE = 3
# A faint match is worth showing when it is all there is, and is noise beside a good one.
FAINT_SIMILARITY = 0.2
FAINT_SHARE_OF_BEST = 0.45
# One that is below the relevance floor has to come this near to the best.
UNRELATED_SHARE_OF_BEST = 0.6
# Any two "should we" questions look a little alike, and an unreviewed decision is embedded as its
# question alone.
LEAST_FOR_A_REVIEWED_DECISION = 0.25
LEAST_FOR_AN_UNREVIEWED_DECISION = 0.35


def top(related: list[Recalled], others: list[Recalled], options: RecallOptions) -> list[Recalled]:
    """The results of a recall, from the matches above the relevance floor and those below it.

    Only related memories are spread over time, so that a quiet period can't bring in a poor match.
    """
    chosen = spread_over_time(related, options.top_k)
    return _best_first(chosen + others[: options.top_k - len(chosen)])


def keeps_a_place_for_policy(options: RecallOptions) -> bool:
    """A hundred like incidents say no more than four do, but the policy on them says what to do."""
    may_hold_one = not options.categories or "policy" in options.categories
    return may_hold_one and options.top_k >= FEWEST_PLACES_TO_SHARE


def history_of(
    evidence: list[ExcerptedMemory],
    unreviewed: list[ExcerptedMemory],
    expired: list[ExcerptedMemory],
    options: RecallOptions,
) -> tuple[list[ExcerptedMemory], list[ExcerptedMemory]]:
    """The history, and the expired policies that would have been in it.

    Unreviewed decisions get only the places that evidence leaves.
    """
    evidence = [
        one
        for one in evidence
        if not one.decision_id or one.similarity >= LEAST_FOR_A_REVIEWED_DECISION
    ]
    unreviewed = [one for one in unreviewed if one.similarity >= LEAST_FOR_AN_UNREVIEWED_DECISION]
    best = max((one.similarity for one in evidence if not one.decision_id), default=0)
    faintest = min(FAINT_SIMILARITY, FAINT_SHARE_OF_BEST * best)
    evidence = [
        one
        for one in evidence
        if one.margin >= 0 or one.similarity >= UNRELATED_SHARE_OF_BEST * best
    ]
    clear = [one for one in evidence[: depth(options)] if one.similarity >= faintest]
    chosen = spread_over_time(clear, options.top_k)
    is_full = len(chosen) == options.top_k
    if is_full and keeps_a_place_for_policy(options) and not _policies(chosen):
        policy = _policies(evidence)[:1]
        chosen = _best_first(chosen[:-1] + policy) if policy else chosen
        to_beat = policy[0].similarity if policy else 0
    else:
        to_beat = chosen[-1].similarity if is_full else faintest
    missed = [policy for policy in expired if policy.similarity >= to_beat]
    return (chosen + unreviewed)[: options.top_k], missed


def _policies(memories: list[ExcerptedMemory]) -> list[ExcerptedMemory]:
    return [memory for memory in memories if memory.category == "policy"]


def _best_first(memories: list[AnyRecalled]) -> list[AnyRecalled]:
    return sorted(memories, key=lambda memory: -memory.similarity)
