"""Findings from a SARIF 2.1 log. A check's id is `tool/rule`, so tools never resolve each other's.

A claim names the file and not the line, since lines move. Snippets are left out: a secret
scanner's snippet is the secret, and is hidden where the message repeats it.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import TypeVar

from sentinel.audits.findings import distinct_findings
from sentinel.audits.lineage import Coverage
from sentinel.audits.plan import RunReport
from sentinel.audits.sarif_severity import rated_severity
from sentinel.audits.sarif_shapes import (
    Location,
    Result,
    Rule,
    RuleReference,
    SarifLog,
    SarifRun,
    SarifText,
)
from sentinel.audits.secrets import literals_in, without_secrets
from sentinel.audits.shapes import MAX_CHECKS, MAX_FINDINGS, Finding, FindingInput
from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.schemas import codec
from sentinel.schemas.fields import RiskLevel

T = TypeVar("T")

_MOST_TOOLS = 100
_LONGEST_MESSAGE = 4_000
_LONGEST_PLACE = 1_000
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,3})\}")
# In a rule's id, name or tags. The weaknesses are a hard-coded password, key and credential.
_FINDS_SECRETS = re.compile(r"cwe-0*(?:259|321|798)\b|secret|password|credential", re.IGNORECASE)


def read_sarif(document: bytes) -> RunReport:
    try:
        return _read(codec.decode(document, SarifLog, strict=False))
    except InvalidInputError as error:
        raise type(error)(f"sarif: {error.detail}") from error


def _read(log: SarifLog) -> RunReport:
    if not log.version.startswith("2.1"):
        raise InvalidInputError("version: Only SARIF 2.1 is read")
    if not log.runs:
        raise InvalidInputError("runs: Holds no run")
    if len({run.tool.driver.name for run in log.runs}) > _MOST_TOOLS:
        raise TooLargeError(f"runs: From more than {_MOST_TOOLS} tools")
    findings: list[FindingInput] = []
    ran: set[str] = set()
    skipped: set[str] = set()
    prefixes: set[str] = set()
    failed: list[_Scan] = []
    for at, run in enumerate(log.runs):
        if run.results is None or not all(x.execution_successful for x in run.invocations or ()):
            raise InvalidInputError(
                f"runs[{at}]: The tool failed or gave no results, so nothing can count as resolved"
            )
        scan = _Scan(run)
        findings += islice(map(scan.finding, filter(_is_problem, run.results)), MAX_FINDINGS + 1)
        failed += [scan] if scan.unread else []
        coverage = scan.coverage()
        ran |= coverage.named
        skipped |= coverage.skipped
        prefixes.update(coverage.prefixes)
        if len(findings) > MAX_FINDINGS or len(ran) + len(skipped) > MAX_CHECKS:
            raise TooLargeError(f"More than {MAX_FINDINGS} findings or {MAX_CHECKS} rules")
    return RunReport(
        "sarif",
        distinct_findings(findings),
        Coverage(frozenset(ran), frozenset(skipped - ran), tuple(sorted(prefixes))),
        stays_open=lambda finding: any(scan.may_have_missed(finding) for scan in failed),
        incomplete=bool(failed),
    )


def _is_problem(result: Result) -> bool:
    suppressions = result.suppressions or []
    is_suppressed = suppressions and all(one.status in (None, "accepted") for one in suppressions)
    is_gone = result.baseline_state == "absent"
    return result.kind in ("fail", "open", "review") and not is_suppressed and not is_gone


class _Scan:
    def __init__(self, run: SarifRun) -> None:
        self._run = run
        self._prefix = f"{run.tool.driver.name.strip()[:100]}/"
        components = [run.tool.driver, *(run.tool.extensions or ())]
        self._rules = {rule.id: rule for one in components for rule in one.rules or ()}
        self._ratings: dict[str, RiskLevel | None] = {}
        self._overrides = {
            self._rule(override.descriptor).id: override.configuration
            for invocation in run.invocations or ()
            for override in invocation.rule_configuration_overrides or ()
        }

    @cached_property
    def unread(self) -> set[str | None]:
        """The files that the tool reported an error in. None stands for an error with no file."""
        return {
            self._place(location)[0]
            for invocation in self._run.invocations or ()
            for notification in [
                *(invocation.tool_execution_notifications or ()),
                *(invocation.tool_configuration_notifications or ()),
            ]
            if notification.level == "error"
            for location in notification.locations or [Location()]
        }

    def may_have_missed(self, finding: Finding) -> bool:
        """Whether an error could be why the tool no longer reports an earlier finding."""
        if not finding.check_id.startswith(self._prefix):
            return False
        _, named, place = (finding.claim or "").removesuffix(")").rpartition(" (in ")
        # A tool may give an error's path from another root than a result's.
        return not named or None in self.unread or PurePosixPath(place).name in self._unread_names

    @cached_property
    def _unread_names(self) -> set[str]:
        return {PurePosixPath(place).name for place in self.unread if place}

    def coverage(self) -> Coverage:
        if self.unread and not self._run.results:
            return Coverage(frozenset(), frozenset(map(self._check_id, self._rules)))
        results = [(self._rule_of(result).id, result) for result in self._run.results or ()]
        reported = {rule_id for rule_id, _ in results}
        applied = {rule_id for rule_id, result in results if result.kind != "notApplicable"}
        quiet = self._rules.keys() - reported
        ran = applied | {rule_id for rule_id in quiet if self._is_enabled(self._rules[rule_id])}
        # Many tools list only the rules that fired. Then a rule that is absent has passed.
        lists_every_rule = any(self._is_enabled(self._rules[rule_id]) for rule_id in quiet)
        return Coverage(
            frozenset(map(self._check_id, ran)),
            frozenset(map(self._check_id, (reported | quiet) - ran)),
            () if lists_every_rule else (self._prefix,),
        )

    def finding(self, result: Result) -> FindingInput:
        rule = self._rule_of(result)
        claim = without_secrets(self._message(result.message, rule), _secrets_of(result, rule))
        evidence = None
        place, line = self._place(result.locations[0]) if result.locations else (None, None)
        if place:
            place = place[:_LONGEST_PLACE]
            claim, evidence = f"{claim} (in {place})", f"{place}:{line}" if line else place
        return FindingInput(
            check_id=self._check_id(rule.id),
            claim=claim,
            severity=self._severity(result, rule),
            evidence=evidence,
        )

    def _check_id(self, rule_id: str) -> str:
        return (self._prefix + rule_id)[:500]

    def _is_enabled(self, rule: Rule) -> bool:
        settings = [
            one for one in (self._overrides.get(rule.id), rule.default_configuration) if one
        ]
        return next((one.enabled for one in settings if one.enabled is not None), True)

    def _rule_of(self, result: Result) -> Rule:
        return self._rule(result.rule, result.rule_id, result.rule_index)

    def _rule(self, reference: RuleReference, rule_id: str | None = None, index: int = -1) -> Rule:
        tool, rule_id = self._run.tool, rule_id or reference.id
        if rule_id in self._rules:
            return self._rules[rule_id]
        component = _at(tool.extensions, reference.tool_component.index) or tool.driver
        return _at(component.rules, max(index, reference.index)) or Rule(id=rule_id or "unnamed")

    def _message(self, message: SarifText, rule: Rule) -> str:
        shared = self._run.tool.driver.global_message_strings or {}
        template = (rule.message_strings or {}).get(message.id or "") or shared.get(
            message.id or ""
        )
        sources = [one for one in (message, template, rule.short_description) if one]
        texts = ((one.text or one.markdown or "")[:_LONGEST_MESSAGE].strip() for one in sources)
        text = next(filter(None, texts), "")
        if message.arguments is not None:
            text = _filled(text, message.arguments)
        return text.strip() or rule.id[:_LONGEST_MESSAGE].strip() or "No message"

    def _place(self, location: Location) -> tuple[str | None, int | None]:
        if (physical := location.physical_location) and (file := physical.artifact_location):
            listed = _at(self._run.artifacts, file.index)
            uri = file.uri or (listed.location.uri if listed and listed.location else None)
            return uri, physical.region.start_line if physical.region else None
        logical = _at(location.logical_locations, 0)
        return (logical.fully_qualified_name or logical.name if logical else None), None

    def _rating_of(self, rule: Rule) -> RiskLevel | None:
        if rule.id not in self._ratings:
            self._ratings[rule.id] = rated_severity(rule.properties)
        return self._ratings[rule.id]

    def _severity(self, result: Result, rule: Rule) -> str:
        if level := rated_severity(result.properties) or self._rating_of(rule):
            return level.lower()
        settings = (self._overrides.get(rule.id), rule.default_configuration)
        levels = [result.level, *(one.level for one in settings if one)]
        return next(filter(None, levels), "warning" if result.kind == "fail" else "none")[:200]


def _filled(template: str, arguments: list[str]) -> str:
    room = _LONGEST_MESSAGE

    def fill(mark: re.Match[str]) -> str:
        nonlocal room
        if mark[1] is None:
            return mark[0][0]
        argument = _at(arguments, int(mark[1]))
        written = (mark[0] if argument is None else argument)[:room]
        room -= len(written)
        return written

    return _PLACEHOLDER.sub(fill, template)


def _secrets_of(result: Result, rule: Rule) -> list[str]:
    """List what a rule that looks for secrets matched in the code."""
    physical = result.locations[0].physical_location if result.locations else None
    snippet = physical and physical.region and physical.region.snippet
    if not (snippet and snippet.text):
        return []
    about = f"{rule.id} {rule.name} {(rule.properties or {}).get('tags')}"
    return literals_in(snippet.text[:_LONGEST_MESSAGE]) if _FINDS_SECRETS.search(about) else []


def _at(items: Sequence[T] | None, index: int) -> T | None:
    return items[index] if items and 0 <= index < len(items) else None
