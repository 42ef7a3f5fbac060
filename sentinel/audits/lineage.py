"""What changed between two audits, and where each check then stands. No database, no clock."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Self

from msgspec import Struct, structs

from sentinel.audits.pairing import pair_closest
from sentinel.audits.shapes import (
    ChangeCounts,
    ChangedFinding,
    CheckStanding,
    CheckStatus,
    Compliance,
    Differences,
    Finding,
    RunRecord,
    TrendPoint,
)

CheckStandings = dict[str, CheckStanding]
# Findings that reword one another, by id, share a name here.
Lineages = Mapping[str, str]
_Key = Callable[[Finding], str | None]
EVERY_CHECK = ("",)


class Coverage(Struct, frozen=True):
    """Which checks a run ran: those named, and any other with one of `prefixes` unless skipped."""

    named: frozenset[str]
    skipped: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: RunRecord) -> Self:
        named, skipped = frozenset(run.checks_run), frozenset(run.checks_skipped)
        return cls(named, skipped, tuple(run.check_prefixes))

    def and_since(self, before: CheckStandings, after: CheckStandings) -> Self:
        """Add the checks that other runs ran between two standings of one series."""
        moved = {
            name for name, check in after.items() if check.audit_id and check != before.get(name)
        }
        return structs.replace(self, named=self.named | moved)

    def ran(self, check_id: str) -> bool:
        return check_id in self.named or (
            check_id.startswith(self.prefixes) and check_id not in self.skipped
        )


def lineages_from(links: Iterable[tuple[str, str]]) -> Lineages:
    """Name each id after one of those that it is linked with, at any remove."""
    linked: dict[str, list[str]] = {}
    for one, other in links:
        linked.setdefault(one, []).append(other)
        linked.setdefault(other, []).append(one)
    names: dict[str, str] = {}
    for name in linked:
        waiting = [name]
        while waiting:
            if (one := waiting.pop()) not in names:
                names[one] = name
                waiting += linked[one]
    return names


def compare(
    before: Sequence[Finding],
    after: Sequence[Finding],
    coverage: Coverage,
    lineages: Lineages | None = None,
) -> Differences:
    """Sort findings by what became of them. `coverage` is that of the run that found `after`."""
    earlier = {one.finding_id: one for one in before}
    later = {one.finding_id for one in after}
    missing = [one for one in before if one.finding_id not in later]
    gone = [one for one in missing if coverage.ran(one.check_id)]
    appeared = [one for one in after if one.finding_id not in earlier]
    again = [
        ChangedFinding(earlier[one.finding_id], one) for one in after if one.finding_id in earlier
    ]
    rerated = [pair for pair in again if _is_rerated(pair)]
    changed = rerated + _reworded(gone, appeared, lineages or {})
    paired = {one.finding_id for pair in changed for one in (pair.before, pair.after)}
    resolved = [one for one in gone if one.finding_id not in paired]
    new = [one for one in appeared if one.finding_id not in paired]
    persistent = [pair.after for pair in again if pair.after.finding_id not in paired]
    return Differences(
        changes=ChangeCounts(len(resolved), len(changed), len(new), len(persistent)),
        resolved=resolved,
        changed=changed,
        new=new,
        persistent=persistent,
        not_checked=[one for one in missing if not coverage.ran(one.check_id)],
    )


def advance(
    before: CheckStandings, run_id: str, coverage: Coverage, findings: Sequence[Finding]
) -> CheckStandings:
    """Return where each check stands after a run: as the last run that ran it left it."""
    by_check = _by_check(findings)
    standing: CheckStandings = {}
    for check_id in sorted({*before, *coverage.named, *coverage.skipped}):
        if coverage.ran(check_id):
            found = by_check.get(check_id, [])
            standing[check_id] = CheckStanding(
                check_id=check_id, status=_status(found), open_findings=len(found), audit_id=run_id
            )
        else:
            never_ran = CheckStanding(check_id=check_id, status="no_data")
            standing[check_id] = before.get(check_id, never_ran)
    return standing


def compliance(standing: CheckStandings) -> Compliance:
    counts = Counter(check.status for check in standing.values())
    with_data = len(standing) - counts["no_data"]
    return Compliance(
        rate=counts["in_policy"] / with_data if with_data else None,
        in_policy=counts["in_policy"],
        partial=counts["partial"],
        non_adhering=counts["non_adhering"],
        no_data=counts["no_data"],
    )


def trend_point(
    run_id: str, at: datetime, changes: ChangeCounts, standing: CheckStandings
) -> TrendPoint:
    return TrendPoint(
        audit_id=run_id,
        at=at,
        changes=changes,
        open_findings=sum(check.open_findings for check in standing.values()),
        compliance=compliance(standing),
    )


def _status(findings: list[Finding]) -> CheckStatus:
    if not findings:
        return "in_policy"
    # A finding with no rating isn't known to be minor.
    is_minor = all(one.risk_level in ("LOW", "MEDIUM") for one in findings)
    return "partial" if is_minor else "non_adhering"


def _is_rerated(pair: ChangedFinding) -> bool:
    was, now = pair.before.risk_level, pair.after.risk_level
    return bool(was and now and was != now)


def _reworded(
    gone: list[Finding], appeared: list[Finding], lineages: Lineages
) -> list[ChangedFinding]:
    gone_by_check = _by_check(gone)
    changed = []
    for check_id, children in _by_check(appeared).items():
        parents = gone_by_check.get(check_id, [])
        pairs = _pairs(parents, children, lineages)
        changed += [ChangedFinding(parents[pairs[at]], children[at]) for at in sorted(pairs)]
    return changed


def _pairs(parents: list[Finding], children: list[Finding], lineages: Lineages) -> dict[int, int]:
    """Map children's positions to parents'. Links come before words, which erasure may take."""
    old, new = dict(enumerate(parents)), dict(enumerate(children))
    pairs: dict[int, int] = {}

    def pair_by(of_parent: _Key, of_child: _Key) -> None:
        free: dict[str | None, list[int]] = {}
        for at, parent in old.items():
            free.setdefault(of_parent(parent), []).append(at)
        for at, child in list(new.items()):
            if (key := of_child(child)) and free.get(key):
                pairs[at] = free[key].pop()
                del new[at], old[pairs[at]]

    def lineage(finding: Finding) -> str | None:
        return lineages.get(finding.finding_id)

    pair_by(lambda parent: parent.finding_id, lambda child: child.supersedes)
    pair_by(lineage, lineage)
    closest = pair_closest(*([one.claim or "" for one in side.values()] for side in (old, new)))
    old_at, new_at = list(old), list(new)
    return pairs | {new_at[child]: old_at[parent] for child, parent in closest.items()}


def _by_check(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = {}
    for one in findings:
        grouped.setdefault(one.check_id, []).append(one)
    return grouped
