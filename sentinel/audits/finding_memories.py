"""A finding as a memory that decisions can cite.

It has one memory in its series, which gains a version only when the finding opens, closes or moves
to another risk level. So an approval that cites it reopens on those, and not on every run.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sentinel.audits.secrets import without_secrets
from sentinel.audits.series import place_in_time
from sentinel.audits.shapes import Differences, Finding, RunRecord
from sentinel.db.database import Row
from sentinel.schemas.fields import Instant, RiskLevel
from sentinel.schemas.memory import MemoryInput

_LONGEST_TAG = 200


@dataclass
class Versions:
    """A run that arrives late can open and close one finding, so `opening` is written first."""

    opening: list[MemoryInput]
    closing: list[MemoryInput]


def memory_versions(
    run: RunRecord,
    before: list[Finding],
    differences: Differences,
    rechecked_by: Mapping[str, RunRecord],
    current: Mapping[str, Row],
) -> Versions:
    """List the versions that a run gives its findings' memories.

    `rechecked_by` has the next run of each check that has run since; `current` is by memory.
    """
    reworded = [pair for pair in differences.changed if pair.is_reworded]
    parents = {pair.after.memory_id: pair.before.memory_id for pair in reworded}
    was = {one.finding_id: one.risk_level for one in before}
    # A finding that gains or loses its rating persists, but its memory must say so.
    rated = [one for one in differences.persistent if one.risk_level != was[one.finding_id]]
    opening, closing = [], []
    for finding in [*differences.new, *(pair.after for pair in differences.changed), *rated]:
        later = rechecked_by.get(finding.check_id)
        if later is None or finding.memory_id not in current:
            opening.append(_open(run, finding))
            if later:
                closing.append(_closed(later, finding))
    ended: list[tuple[Finding, Finding | None]] = [(one, None) for one in differences.resolved]
    for finding, child in ended + [(pair.before, pair.after) for pair in reworded]:
        if finding.check_id not in rechecked_by:
            closing.append(_closed(run, finding, child))
    return Versions(_writable(opening, current, parents), _writable(closing, current, parents))


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."


def _writable(
    memories: list[MemoryInput], current: Mapping[str, Row], parents: Mapping[str, str]
) -> list[MemoryInput]:
    """Keep what people did to a memory: erasure, retraction and scopes."""
    kept = []
    for memory in memories:
        row = current.get(memory.id or "")
        if row and (row["erased_at"] or row["retracted_at"]):
            continue
        # A finding in new words is as private as the one that it replaces.
        for earlier in filter(None, (row, current.get(parents.get(memory.id or "", "")))):
            memory.scopes = sorted({*(memory.scopes or ()), *earlier["scopes"]})
        kept.append(memory)
    return kept


def _open(run: RunRecord, finding: Finding) -> MemoryInput:
    sentences = [f"Open {_subject(run, finding)}, reported by {_audit(run)}: {finding.claim}"]
    if finding.severity:
        sentences.append(f"Severity: {finding.severity}")
    if finding.evidence:
        sentences.append(f"Evidence then: {finding.evidence}")
    return _memory(run, finding, "open", sentences, finding.risk_level)


def _closed(run: RunRecord, finding: Finding, child: Finding | None = None) -> MemoryInput:
    # The state and the claim share a sentence, so that quoting one brings the other.
    state = "superseded" if child else "resolved"
    sentences = [
        f"{state.capitalize()} {_subject(run, finding)}, no longer reported by {_audit(run)}: "
        f"{without_secrets(finding.claim or '')}"
    ]
    if child:
        sentences.append(f"The check still failed, with finding {child.finding_id} in its place")
    if finding.severity:
        sentences.append(f"Its severity was {finding.severity}")
    return _memory(run, finding, state, sentences, None)


def _subject(run: RunRecord, finding: Finding) -> str:
    return f"audit finding on {run.target} (check {finding.check_id})"


def _audit(run: RunRecord) -> str:
    if run.occurred_at:
        return f"the audit of {run.occurred_at.date()}"
    return f"an audit recorded on {run.recorded_at.date()}"


def _memory(
    run: RunRecord, finding: Finding, state: str, sentences: list[str], risk: RiskLevel | None
) -> MemoryInput:
    happened_at = place_in_time(run.occurred_at, run.recorded_at)
    known = [f"target:{run.target}", f"check:{finding.check_id}", f"status:{state}"]
    return MemoryInput(
        id=finding.memory_id,
        text=" ".join(map(as_sentence, sentences)),
        category="finding",
        occurred_at=Instant.of(happened_at) if run.occurred_at else None,
        risk_level=risk,
        tags=[*run.tags, *(tag[:_LONGEST_TAG] for tag in known)],
        scopes=run.scopes,
        context=f"{state} audit finding {finding.finding_id}",
        source=f"audit run {run.id}",
    )
