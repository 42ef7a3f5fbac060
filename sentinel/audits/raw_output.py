"""Findings that the model writes from raw check output.

Silence resolves nothing here: a finding closes only if the model says so and its check ran.
"""

from sentinel.access.limits import Limits
from sentinel.audits import store
from sentinel.audits.findings import distinct_findings
from sentinel.audits.lineage import Coverage
from sentinel.audits.plan import Posting, RunReport
from sentinel.audits.secrets import without_secrets
from sentinel.audits.series import memory_id_prefix
from sentinel.audits.shapes import Finding, FindingInput
from sentinel.decisions.attempts import log_attempts, without_text
from sentinel.errors import InvalidInputError, SentinelError
from sentinel.ledger.journal import Change, Journal
from sentinel.llm.client import ModelClient
from sentinel.llm.errors import InvalidAnswerError
from sentinel.memory.store import current_versions
from sentinel.prompting.audit_output import OutputFindings, WrittenFinding, build_output_prompt
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.text.normalise import normalise


class OutputReader:
    """One request's exchange with the model. Its attempts are logged under the run's id."""

    def __init__(self, journal: Journal, caller: Caller, posting: Posting) -> None:
        self._journal = journal
        self._caller = caller
        self._posting = posting
        self._output = without_secrets(posting.request.output or "")
        self._shown: list[Finding] = []
        self._attempts: list[Attempt] = []

    async def ask(self, model: ModelClient | None, limits: Limits) -> RunReport:
        if model is None:
            raise InvalidInputError(
                "output: Reading raw output takes a model, and none is configured. "
                "Send findings or sarif, or set SENTINEL_MODEL."
            )
        request = self._posting.request
        self._shown = await self._previous_findings()
        previous = [(one.check_id, without_secrets(one.claim or "")) for one in self._shown]
        prompt = build_output_prompt(
            *(request.target, self._output, request.checks_run, previous),
            budget_tokens=model.prompt_budget_tokens,
        )
        await limits.count_model_call(self._caller.namespace)
        try:
            return self._report(await model.ask(prompt, OutputFindings, self._attempts), model.name)
        except SentinelError:
            # No finding comes of this output, so no erasure would ever find it.
            attempts = [without_text(attempt) for attempt in self._attempts]
            async with self._journal.change(self._caller.namespace, self._posting.by) as change:
                await log_attempts(change, self._posting.id, attempts, self._posting.scopes, [])
            raise

    async def log(self, change: Change, findings: list[Finding]) -> None:
        prefix = memory_id_prefix(self._posting.series)
        # The output may repeat an erased finding in words that the model didn't report.
        any_erased = await change.value(
            """SELECT EXISTS (SELECT FROM memories WHERE namespace = $1 AND id > $2 AND id < $3
                              AND erased_at IS NOT NULL)""",
            *(prefix, prefix + "~"),
        )
        attempts = [without_text(one) if any_erased else one for one in self._attempts]
        memory_ids = sorted({one.memory_id for one in [*self._shown, *findings]})
        memories = (await current_versions(change, memory_ids)).values()
        scopes = sorted(set(self._posting.scopes).union(*(row["scopes"] for row in memories)))
        await log_attempts(change, self._posting.id, attempts, scopes, memory_ids)

    async def _previous_findings(self) -> list[Finding]:
        ordered_at = self._posting.ordered_at(self._journal.clock())
        async with self._journal.database.transaction(self._caller.namespace) as transaction:
            previous = await store.run_before(transaction, self._posting.series, ordered_at)
            findings = await store.open_findings(transaction, previous)
            findings = await store.readable(transaction, self._caller, findings)
        named = self._posting.request.checks_run
        checks = {one.check_id for one in findings} if named is None else set(named)
        return [one for one in findings if one.claim and one.check_id in checks]

    def _report(self, answer: OutputFindings, model: str) -> RunReport:
        request = self._posting.request
        by_number = dict(enumerate(self._shown, 1))
        if any(entry.number not in by_number for entry in answer.previous):
            raise InvalidAnswerError("it names a previous finding that it was not shown")
        applying, resolved, unchecked = (
            {entry.number for entry in answer.previous if entry.status == status}
            for status in ("still_applies", "resolved", "not_checked")
        )
        output = normalise(self._output)
        findings = distinct_findings(_as_input(one, output) for one in answer.new_findings)
        if not (answer.checks_run or findings or applying):
            raise InvalidInputError("output: The model found no check's result in it")
        skipped = frozenset(request.checks_skipped or ())
        ran = set(answer.checks_run) - skipped
        if request.checks_run is not None:
            ran = set(request.checks_run)
        ran |= {one.check_id for one in [*findings, *(by_number[at] for at in applying)]}
        closing = frozenset(by_number[at].finding_id for at in resolved - applying - unchecked)
        coverage = Coverage(frozenset(ran), skipped)
        return RunReport(
            "output", findings, coverage, model, lambda one: one.finding_id not in closing
        )


def _as_input(written: WrittenFinding, output: str) -> FindingInput:
    quote = normalise(written.evidence)
    return FindingInput(
        check_id=written.check_id,
        claim=written.claim,
        severity=None if written.severity == "UNKNOWN" else written.severity,
        evidence=written.evidence if quote and quote in output else None,
    )
