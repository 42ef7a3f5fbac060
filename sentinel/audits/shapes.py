"""Audit runs as callers send and read them."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct, field

from sentinel.schemas.fields import (
    MAX_MEMORY_CHARACTERS,
    MAX_QUESTION_CHARACTERS,
    NOT_BLANK,
    Input,
    Instant,
    Label,
    Labels,
    Prose,
    RiskLevel,
)

MAX_FINDINGS = 10_000
MAX_CHECKS = 10_000
MAX_EVIDENCE_CHARACTERS = MAX_QUESTION_CHARACTERS

CheckId = Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]
CheckIds = Annotated[list[CheckId], Meta(max_length=MAX_CHECKS)]
# Left as JSON, so that only the parts that findings are read from are ever built.
SarifJson = Annotated[
    Raw, Meta(extra_json_schema={"anyOf": [{"type": "object"}, {"type": "null"}]})
]
RunSource = Literal["findings", "sarif", "output"]
CheckStatus = Literal["in_policy", "partial", "non_adhering", "no_data"]


class FindingInput(Input, kw_only=True):
    """What one check found. Put what varies between runs, such as a time, in `evidence`."""

    check_id: CheckId
    claim: Prose
    severity: Label | None = None
    evidence: Prose | None = None


class AuditRequest(Input, kw_only=True):
    """One run, as exactly one of `findings`, `sarif` (a SARIF 2.1 log) and `output` (raw text).

    With no `checks_run`, every check counts as run but those in `checks_skipped`. With no
    `scopes`, the run keeps those of the target's earlier runs.
    """

    target: Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]
    occurred_at: Instant | None = None
    checks_run: CheckIds | None = None
    checks_skipped: CheckIds | None = None
    findings: Annotated[list[FindingInput], Meta(max_length=MAX_FINDINGS)] | None = None
    sarif: SarifJson = field(default_factory=lambda: Raw(b"null"))
    output: Annotated[str, Meta(pattern=NOT_BLANK, max_length=MAX_MEMORY_CHARACTERS)] | None = None
    scopes: Labels | None = None
    tags: Annotated[list[Label], Meta(max_length=90)] | None = None

    @property
    def has_sarif(self) -> bool:
        return self.sarif != Raw(b"null")


class Finding(Struct, kw_only=True):
    """A finding as one run reported it.

    `claim`, `severity` and `evidence` are null if its memory was erased, or has a scope that the
    reader lacks.
    """

    finding_id: str
    check_id: str
    claim: str | None
    severity: str | None = None
    evidence: str | None = None
    risk_level: RiskLevel | None = None
    first_seen_audit: str = ""
    supersedes: str | None = None
    memory_id: str = ""


class ChangeCounts(Struct):
    resolved: int
    changed: int
    new: int
    persistent: int

    def __str__(self) -> str:
        return (
            f"Resolved: {self.resolved}  Changed: {self.changed}  "
            f"New: {self.new}  Persistent: {self.persistent}"
        )


class RunSummary(Struct, kw_only=True):
    """`changes` is against what was open at `previous_audit`, as known when this was recorded.

    With `incomplete`, the tool reported errors, and what it couldn't read was not resolved.
    """

    id: str
    target: str
    occurred_at: datetime | None
    recorded_at: datetime
    recorded_by: str
    source: RunSource
    model: str | None
    scopes: list[str]
    tags: list[str]
    previous_audit: str | None
    finding_count: int
    changes: ChangeCounts
    incomplete: bool = False


class RunRecord(RunSummary, kw_only=True):
    """Beyond `checks_run`, any check that starts with one of `check_prefixes` counts as run."""

    checks_run: list[str]
    checks_skipped: list[str]
    check_prefixes: list[str]


class AuditRun(RunRecord, kw_only=True):
    findings: list[Finding]


class ChangedFinding(Struct):
    """A finding that was reworded or, with one `finding_id`, moved to another risk level."""

    before: Finding
    after: Finding

    @property
    def is_reworded(self) -> bool:
        return self.before.finding_id != self.after.finding_id


class Differences(Struct, kw_only=True):
    """`not_checked` were open before, on checks that the later run didn't run."""

    changes: ChangeCounts
    resolved: list[Finding]
    changed: list[ChangedFinding]
    new: list[Finding]
    persistent: list[Finding]
    not_checked: list[Finding]


class Comparison(Differences, kw_only=True):
    """What was open after run `id`, against what was open after run `since`."""

    id: str
    since: str | None
    target: str
    incomplete: bool


class Compliance(Struct, kw_only=True):
    """Counts of checks. `rate` is the share in policy of those with data, and null with none."""

    rate: float | None
    in_policy: int
    partial: int
    non_adhering: int
    no_data: int


class TrendPoint(Struct, kw_only=True):
    """Where a target stood after one run."""

    audit_id: str
    at: datetime
    changes: ChangeCounts
    open_findings: int
    compliance: Compliance


class CheckStanding(Struct, kw_only=True):
    """`audit_id` is the last run that ran this check."""

    check_id: str
    status: CheckStatus
    open_findings: int = 0
    audit_id: str | None = None


class Target(Struct, kw_only=True):
    """`latest` is where it stands, and the last of `trend`, which is oldest first."""

    target: str
    scopes: list[str]
    run_count: int
    latest: TrendPoint
    trend: list[TrendPoint]


class RunChecks(Struct, kw_only=True):
    """Every check that the target has named up to a run, worst first."""

    id: str
    target: str
    compliance: Compliance
    checks: list[CheckStanding]
