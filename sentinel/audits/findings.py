"""A finding's identity and risk level."""

import hashlib
from collections.abc import Iterable

from msgspec import structs

from sentinel.audits.secrets import secrets_in, without_secrets
from sentinel.audits.shapes import MAX_EVIDENCE_CHARACTERS, Finding, FindingInput
from sentinel.db.database import Row
from sentinel.schemas.fields import RISK_RANK, RiskLevel
from sentinel.text.normalise import normalise
from sentinel.text.severity import level_of_finding


def finding_id(check_id: str, claim: str) -> str:
    named = f"{check_id}|{normalise(claim)}".encode()
    return hashlib.sha1(named, usedforsecurity=False).hexdigest()[:16]


def risk_level_of(severity: str | None) -> RiskLevel | None:
    return level_of_finding(severity) if severity else None


def distinct_findings(sent: Iterable[FindingInput]) -> list[Finding]:
    """Hide secrets, and merge repeats into one with the worst severity and all their evidence."""
    repeats: dict[str, list[FindingInput]] = {}
    for one in map(_without_secrets, sent):
        repeats.setdefault(finding_id(one.check_id, one.claim), []).append(one)
    return [_merged(id_, group) for id_, group in repeats.items()]


def finding_from(row: Row) -> Finding:
    return Finding(**{name: row[name] for name in Finding.__struct_fields__})


def without_words(finding: Finding) -> Finding:
    return structs.replace(finding, claim=None, severity=None, evidence=None)


def _without_secrets(sent: FindingInput) -> FindingInput:
    found = [*secrets_in(sent.claim), *secrets_in(sent.evidence or "")]
    if not found:
        return sent
    evidence = sent.evidence and without_secrets(sent.evidence, found)
    return structs.replace(sent, claim=without_secrets(sent.claim, found), evidence=evidence)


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
