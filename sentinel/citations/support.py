"""What a support checker is asked, and what it answers."""

from typing import Protocol

from msgspec import Struct


class Claim(Struct, frozen=True, kw_only=True):
    """A claim with its evidence. `passage` is the whole sentences that hold the quote.

    `surroundings` is the memory's title and the neighbouring sentences, `record` its id, date and
    labels, and `facts` the caller's. They may supply a detail, but can't overrule the passage.
    """

    text: str
    passage: str
    surroundings: str = ""
    record: str = ""
    facts: str = ""


class Support(Struct, frozen=True, kw_only=True):
    """`score` runs from 0 to 1. `detail` says what disagreed, if anything did."""

    supported: bool
    score: float
    detail: str = ""


RESTATED = Support(supported=True, score=1.0)


def unsupported(detail: str, score: float = 0.0) -> Support:
    return Support(supported=False, score=score, detail=detail)


class SupportChecker(Protocol):
    async def check(self, claim: Claim) -> Support:
        """A checker that can't reach a verdict answers "unsupported", and says why."""
