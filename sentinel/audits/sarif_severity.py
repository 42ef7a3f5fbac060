"""A severity from a SARIF property bag, where tools put CVSS under names of their own."""

import re
from typing import Any

from sentinel.schemas import codec
from sentinel.schemas.fields import RiskLevel
from sentinel.text.severity import level_of_cvss, level_of_word

# Matched against a property's path without its punctuation, so `cvssv3_baseScore` is the same as
# `cvss.v3.score`. A vector, a version and the partial scores don't match.
_RATING = re.compile(
    r"securityseverity|cvss(?:v?(?P<version>\d)\d?)?(?:base)?(?:score|severity|rating)?"
)
_GITHUBS_OWN = 10


def rated_severity(properties: dict[str, Any] | None) -> RiskLevel | None:
    """Read `security-severity`, else the newest CVSS version's score, else its word."""
    ratings = []
    for path, value in codec.leaves(properties or {}):
        named = _RATING.fullmatch(re.sub(r"[^a-z0-9]", "", path.lower()))
        if named and not isinstance(value, bool):
            version = int(named["version"] or 0) if named[0].startswith("cvss") else _GITHUBS_OWN
            score = _level_of_score(value)
            if level := score or (level_of_word(value) if isinstance(value, str) else None):
                ratings.append((version, bool(score), level))
    return max(ratings, key=lambda rating: rating[:2])[2] if ratings else None


def _level_of_score(value: Any) -> RiskLevel | None:
    try:
        return level_of_cvss(float(value))
    except (TypeError, ValueError, OverflowError):
        return None
