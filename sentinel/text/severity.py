"""The severity scale: a risk level from a word, a priority or a score."""

import re
import unicodedata
from functools import lru_cache

from sentinel.schemas.fields import RiskLevel

_WORDS: dict[RiskLevel, str] = {
    "CRITICAL": "critical|blocker|highest|very high|extreme|catastrophic|severe|emergency|urgent"
    "|critique|kritisch|sehr hoch|tres elevee?|critic[oa]|muy alt[oa]",
    "HIGH": "high|major|serious|significant|important|red|medium high|elevee?|haute?|hoch|alt[oa]",
    "MEDIUM": "medium|med|moderate|normal|amber|yellow|low medium|moyen(?:ne)?|mittel|medi[oa]",
    "LOW": "low|lowest|very low|minor|trivial|negligible|insignificant|minimal|none|planning|info"
    "|informational|green|(?:tres )?faible|basse?|niedrig|gering|baj[oa]",
}
_LEVELS = [
    (
        level,
        re.compile(
            rf"(?:(?:p|sev|s)? ?\d+ )?(?:{words})(?: risk| impact| priority| severity)?(?: \d+)?"
        ),
    )
    for level, words in _WORDS.items()
]
_INITIALS: dict[str, RiskLevel] = {
    "vh": "CRITICAL",
    "h": "HIGH",
    "m": "MEDIUM",
    "l": "LOW",
    "vl": "LOW",
}
# What a scanner calls its levels. In a spreadsheet, "Error" or "Note" is no rating.
_SCANNER_LEVELS: dict[str, RiskLevel] = {
    "error": "HIGH",
    "warning": "MEDIUM",
    "warn": "MEDIUM",
    "note": "LOW",
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_RANKED = re.compile(r"(?:p|s|sev|severity|priority) ?(\d)")
_EXPLANATION = re.compile(r" [-–—] |[:,;.] ")


def level_of_word(severity: str) -> RiskLevel | None:
    """Read `High`, `2 - High`, `High (12)`, `P2` and `SEV-2`. A bare number needs its scale."""
    return _level_of_word(severity[:80])


def level_of_finding(severity: str) -> RiskLevel | None:
    """Read a scanner's severity: any word of the scale, or a level such as `error`."""
    return _SCANNER_LEVELS.get(_plain(severity[:80])) or level_of_word(severity)


@lru_cache(maxsize=1024)
def _level_of_word(severity: str) -> RiskLevel | None:
    parts = [severity, *_EXPLANATION.split(_ASIDE.sub(" ", severity))[:2]]
    names = [_plain(part) for part in parts]
    for name in names:
        for level, pattern in _LEVELS:
            if pattern.fullmatch(name):
                return level
    if ranked := _RANKED.fullmatch(names[1]):
        return level_of_rank(int(ranked[1]))
    return _INITIALS.get(names[0])


def _plain(words: str) -> str:
    """Lower-case words, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", words).casefold())
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    return " ".join(re.findall(r"[^\W_]+", unaccented))


def level_of_rank(rank: float) -> RiskLevel | None:
    """A ticket's priority, where 1 is the worst."""
    if not 0 <= rank <= 5:
        return None
    return "CRITICAL" if rank <= 1 else "HIGH" if rank <= 2 else "MEDIUM" if rank <= 3 else "LOW"


def level_of_cvss(score: float) -> RiskLevel | None:
    """A CVSS score, by the standard's own bands."""
    return _by_thresholds(score / 10, (0.9, 0.7, 0.4))


def level_of_rating(rating: float, scale: int) -> RiskLevel | None:
    """One axis of a risk matrix, where the highest number is the worst."""
    return _by_thresholds(rating / max(scale, 4), (0.9, 0.7, 0.5))


def level_of_product(product: float, scale: int) -> RiskLevel | None:
    """Likelihood times impact. On a 5 by 5 matrix, the levels start at 5, 10 and 20."""
    return _by_thresholds(product / scale**2, (0.8, 0.4, 0.2) if scale > 3 else (1, 0.6, 0.3))


def _by_thresholds(share: float, lowest: tuple[float, float, float]) -> RiskLevel | None:
    critical, high, medium = lowest
    if not 0 < share <= 1:
        return None
    if share >= high:
        return "CRITICAL" if share >= critical else "HIGH"
    return "MEDIUM" if share >= medium else "LOW"
