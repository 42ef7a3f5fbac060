"""A finding's identity and risk level."""

import hashlib
from collections.abc import Iterable

from msgspec import structs

from sentinel.audits.shapes import MAX_EVIDENCE_CHARACTERS, Finding, FindingInput
from sentinel.schemas.fields import RISK_RANK, RiskLevel
from sentinel.text.normalise import normalise

_SEVERITIES: dict[RiskLevel, tuple[str, ...]] = {
    "CRITICAL": ("critical", "blocker", "severe", "very high"),
    "HIGH": ("high", "major", "error", "important"),
    "MEDIUM": ("medium", "moderate", "warning", "warn"),
    "LOW": ("low", "minor", "note", "info", "informational", "negligible", "none"),
}
_LEVELS = {word: level for level, words in _SEVERITIES.items() for word in words}


def finding_id(check_id: str, claim: str) -> str:
    named = f"{check_id}|{normalise(claim)}".encode()
    return hashlib.sha1(named, usedforsecurity=False).hexdigest()[:16]


def risk_level_of(severity: str | None) -> RiskLevel | None:
    return _LEVELS.get(normalise(severity or ""))


def distinct_findings(sent: Iterable[FindingInput]) -> list[Finding]:
    """Repeats of one finding become one, with the worst severity and the evidence of them all."""
    repeats: dict[str, list[FindingInput]] = {}
    for one in sent:
        repeats.setdefault(finding_id(one.check_id, one.claim), []).append(one)
    return [_merged(id_, group) for id_, group in repeats.items()]


def without_words(finding: Finding) -> Finding:
    return structs.replace(finding, claim=None, severity=None, evidence=None)


def _merged(id_: str, repeats: list[FindingInput]) -> Finding:
    severities = [one.severity for one in repeats if one.severity]
    worst = max(
        severities, key=lambda word: RISK_RANK[risk_level_of(word) or "UNKNOWN"], default=None
    )
    evidence = "\n".join(dict.fromkeys(one.evidence for one in repeats if one.evidence))
    if len(evidence) > MAX_EVIDENCE_CHARACTERS:
        evidence = evidence[: MAX_EVIDENCE_CHARACTERS - 1] + "…"
    return Finding(
        finding_id=id_,
        check_id=repeats[0].check_id,
        claim=repeats[0].claim,
        severity=worst,
        evidence=evidence or None,
        risk_level=risk_level_of(worst),
    )
