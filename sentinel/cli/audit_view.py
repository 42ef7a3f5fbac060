"""Audits as a person reads them in a terminal."""

from collections.abc import Iterator

from sentinel.audits.shapes import (
    ChangedFinding,
    Comparison,
    Compliance,
    Finding,
    RunChecks,
    Target,
)
from sentinel.cli.terminal import inert

_LISTED_OF_EACH_KIND = 50
_CHECK_LABELS = {"non_adhering": "Non-adhering", "partial": "Partial", "no_data": "No data"}


def target_lines(target: Target) -> Iterator[str]:
    latest = target.latest
    yield f"{_title(target.target, target.scopes)}, last audited {latest.at.date()}"
    yield f"  {latest.changes}"
    yield f"  {_compliance(latest.compliance)}"
    yield f"  Open findings: {' -> '.join(str(point.open_findings) for point in target.trend)}"


def run_lines(comparison: Comparison, checks: RunChecks, target: Target) -> Iterator[str]:
    since = f"since {comparison.since}" if comparison.since else "its first"
    yield f"{_title(target.target, target.scopes)}: run {comparison.id}, {since}"
    yield str(comparison.changes)
    if comparison.incomplete:
        yield "The tool reported errors, so what it couldn't read was not resolved."
    yield from _section("Resolved", [_finding(one) for one in comparison.resolved])
    yield from _section(
        "Changed",
        [f"{_finding(one.after)}\n    was: {_earlier(one)}" for one in comparison.changed],
    )
    yield from _section("New", [_finding(one) for one in comparison.new])
    yield from _section("Persistent", [_finding(one) for one in comparison.persistent])
    yield from _section("Not checked this time", [_finding(one) for one in comparison.not_checked])
    yield f"\n{_compliance(checks.compliance)}"
    for status, label in _CHECK_LABELS.items():
        named = [_one_line(check.check_id) for check in checks.checks if check.status == status]
        yield from _section(label, named)
    yield "\nTrend"
    for point in target.trend:
        yield (
            f"  {point.at.date()}  {point.audit_id}  {_rate(point.compliance):>7}  "
            f"Open: {point.open_findings}  {point.changes}"
        )


def _section(heading: str, entries: list[str]) -> Iterator[str]:
    if entries:
        yield f"\n{heading}"
    yield from (f"  {entry}" for entry in entries[:_LISTED_OF_EACH_KIND])
    if len(entries) > _LISTED_OF_EACH_KIND:
        yield f"  ... and {len(entries) - _LISTED_OF_EACH_KIND} more; --json has them all"


def _title(target: str, scopes: list[str]) -> str:
    return _one_line(f"{target} [{', '.join(scopes)}]" if scopes else target)


def _finding(finding: Finding) -> str:
    severity = f" ({finding.severity})" if finding.severity else ""
    return f"{finding.finding_id}  {_one_line(finding.check_id + severity)}: {_claim(finding)}"


def _earlier(pair: ChangedFinding) -> str:
    return _claim(pair.before) if pair.is_reworded else pair.before.risk_level or "unrated"


def _claim(finding: Finding) -> str:
    return _one_line(finding.claim or "[erased]")


def _compliance(compliance: Compliance) -> str:
    return (
        f"Compliance: {_rate(compliance)}  In policy: {compliance.in_policy}  "
        f"Partial: {compliance.partial}  Non-adhering: {compliance.non_adhering}  "
        f"No data: {compliance.no_data}"
    )


def _rate(compliance: Compliance) -> str:
    rate = compliance.rate
    if rate is None:
        return "no data"
    # Rounding must not make one failing check in a thousand read as 100%, or the reverse as 0%.
    return f"{rate if rate in (0, 1) else min(max(rate, 0.01), 0.99):.0%}"


def _one_line(text: str) -> str:
    return " ".join(inert(text).split())
