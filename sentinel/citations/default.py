"""The support check that needs no model call."""

from sentinel.citations.support import Claim, Support
from sentinel.text.words import content_stems


class DefaultChecker:
    async def check(self, claim: Claim) -> Support:
        said = set(content_stems(claim.text))
        given = set(content_stems(f"{claim.passage} {claim.record} {claim.facts}"))
        score = len(said & given) / max(1, len(said))
        if score < 0.5:
            return Support(supported=False, score=score, detail="It is about something else.")
        return Support(supported=True, score=score)
