"""Record a run: the run, its memories and its event are written in one transaction."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime

from msgspec import structs

from sentinel.access.limits import Limits
from sentinel.audits import store
from sentinel.audits.findings import distinct_findings
from sentinel.audits.lineage import EVERY_CHECK, Coverage
from sentinel.audits.plan import Posting, RunPlan, RunReport, plan_run
from sentinel.audits.raw_output import OutputReader
from sentinel.audits.sarif import read_sarif
from sentinel.audits.scopes import chosen_scopes
from sentinel.audits.shapes import AuditRequest, AuditRun
from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.llm.client import ModelClient
from sentinel.memory.drafts import Draft
from sentinel.memory.writer import MemoryWriter
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id


@dataclass(frozen=True)
class RunRecorder:
    journal: Journal
    encoding: EmbeddingPool
    model: ModelClient | None
    limits: Limits

    async def record(
        self, caller: Caller, request: AuditRequest, receipt: IdempotencyReceipt = UNKEYED
    ) -> AuditRun:
        caller.require("writer")
        _check_shape(request)
        async with self.journal.database.transaction(caller.namespace) as transaction:
            earlier = await store.scopes_used(transaction, request.target)
        scopes = chosen_scopes(caller, request.scopes, earlier)
        posting = Posting(timed_id(self.journal.clock()), caller.name, request, scopes)
        if request.output is None:
            return await self._store(
                caller, posting, await asyncio.to_thread(_reported, request), receipt
            )
        output_reader = OutputReader(self.journal, caller, posting)
        report = await output_reader.ask(self.model, self.limits)
        return await self._store(caller, posting, report, receipt, output_reader)

    async def _store(
        self,
        caller: Caller,
        posting: Posting,
        report: RunReport,
        receipt: IdempotencyReceipt,
        output_reader: OutputReader | None = None,
    ) -> AuditRun:
        async def plan(reader: Transaction, now: datetime) -> tuple[RunPlan, list[list[Draft]]]:
            run = await plan_run(reader, posting, report, now)
            batches = (run.versions.opening, run.versions.closing)
            return run, [[*map(Draft, batch)] for batch in batches if batch]

        # A finding must close even if its memory has since gained a scope that this key lacks.
        keeper = Caller.operator(caller.namespace, caller.name)
        async with MemoryWriter(self.journal, self.encoding).write_planned(keeper, plan) as written:
            change, run = written.change, written.found
            if output_reader:
                await output_reader.log(change, run.findings)
            await store.add_run(change, run.record, run.findings)
            await receipt.record(change, posting.id)
            findings = await store.readable(change, caller, run.findings)
            return AuditRun(**structs.asdict(run.record), findings=findings)


def _check_shape(request: AuditRequest) -> None:
    if (request.findings is not None) + request.has_sarif + (request.output is not None) != 1:
        raise InvalidInputError("findings: Give exactly one of findings, sarif and output")
    if both := set(request.checks_run or ()) & set(request.checks_skipped or ()):
        raise InvalidInputError(f"checks_skipped: {min(both)!r} is also in checks_run")


def _reported(request: AuditRequest) -> RunReport:
    if not request.has_sarif:
        every_check = Coverage(frozenset(), prefixes=EVERY_CHECK)
        report = RunReport("findings", distinct_findings(request.findings or []), every_check)
    else:
        report = read_sarif(bytes(request.sarif))
    coverage = report.coverage
    if request.checks_run is not None and not (report.incomplete and not report.findings):
        coverage = Coverage(frozenset(request.checks_run))
    skipped = coverage.skipped.union(request.checks_skipped or ())
    # A finding shows that its check ran, whatever the lists say.
    named = (coverage.named - skipped) | {one.check_id for one in report.findings}
    return replace(report, coverage=Coverage(named, skipped, coverage.prefixes))
