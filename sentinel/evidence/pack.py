"""The evidence for a period as one zip, written as it is sent."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

from sentinel.decisions.log import DecisionLog, DecisionQuery, open_log
from sentinel.errors import InvalidInputError, NotFoundError
from sentinel.evidence import pack_check
from sentinel.evidence.checkpoints import take_checkpoint
from sentinel.evidence.export import Evidence, read_evidence
from sentinel.evidence.page import headline, printable_page, source_file, templates
from sentinel.evidence.spreadsheet import decisions_csv
from sentinel.ledger.journal import Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Instant, Label
from sentinel.shares import giving_way

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

DECISIONS_AT_ONCE = 20
EVENTS_AT_ONCE = 500
_LONGEST_LISTED_QUESTION = 200
_CHECKER = Path(pack_check.__file__).read_bytes()

_IN_PERIOD = """
    SELECT subject FROM events
    WHERE namespace = $1 AND kind IN ('decision.logged', 'decision.reviewed')
      AND at >= $2 AND at < $3
    GROUP BY subject ORDER BY subject COLLATE "C"
"""
_EVENTS = """
    SELECT number, at, kind, subject, actor, detail, digest, hash FROM events
    WHERE namespace = $1 AND number BETWEEN $2 AND $3 ORDER BY number
"""
_SOURCE = "SELECT text FROM memories WHERE namespace = $1 AND id = $2 AND version = $3"


class Period(Input, kw_only=True):
    since: Annotated[Label, Meta(description="A date or a time.", examples=["2026-01-01"])]
    until: Annotated[
        Label | None, Meta(description="A time, or a date, which is included. Default: now.")
    ] = None


class _Listed(NamedTuple):
    """A decision's line in the index."""

    id: str
    asked_at: datetime
    question: str
    headline: str
    reviewed_by: str | None
    trial: bool


class _Outbox(io.RawIOBase):
    """Takes what the zip writes, until it is sent."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: "ReadableBuffer") -> int:
        self._written += data
        return memoryview(data).nbytes

    def take(self) -> bytes:
        taken = bytes(self._written)
        self._written.clear()
        return taken


async def evidence_pack(
    journal: Journal, decisions: DecisionLog, caller: Caller, period: Period
) -> AsyncIterator[bytes]:
    """Return the pack's bytes. Awaiting this raises any refusal before one is sent."""
    caller.require("reviewer", "auditor")
    since = _moment("since", period.since)
    until = Instant.of(journal.clock())
    if period.until is not None:
        until = _moment("until", period.until, is_end=True)
    if until <= since:
        raise InvalidInputError("since: Must be before until, which is now by default")
    return _Pack(journal, decisions, caller, since, until).chunks()


def _moment(name: str, written: str, *, is_end: bool = False) -> Instant:
    with suppress(ValueError, OverflowError):
        return Instant.of(date.fromisoformat(written) + timedelta(days=is_end))
    try:
        return Instant.parse(written)
    except ValueError as error:
        raise InvalidInputError(f"{name}: {error}") from error


class _Pack:
    """It holds a connection and a turn only while it reads, never while the client downloads."""

    def __init__(
        self,
        journal: Journal,
        decisions: DecisionLog,
        caller: Caller,
        since: Instant,
        until: Instant,
    ) -> None:
        self._journal, self._decisions, self._caller = journal, decisions, caller
        self._since, self._until = since, until
        self._outbox = _Outbox()
        self._zip = zipfile.ZipFile(self._outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._listed: list[_Listed] = []
        self._sources: set[tuple[str, int]] = set()
        self._first_event: int | None = None

    async def chunks(self) -> AsyncIterator[bytes]:
        caller, database = self._caller, self._journal.database
        async with database.heavy_work(caller.namespace):
            rows = await database.read(caller.namespace, _IN_PERIOD, self._since, self._until)
        for start in range(0, len(rows), DECISIONS_AT_ONCE):
            await self._add_decisions([row[0] for row in rows[start : start + DECISIONS_AT_ONCE]])
            yield self._outbox.take()
        for memory_id, version in sorted(self._sources):
            for (text,) in await database.read(caller.namespace, _SOURCE, memory_id, version):
                await asyncio.to_thread(self._add, source_file(memory_id, version), text)
            yield self._outbox.take()

        asked = DecisionQuery(asked_after=self._since, asked_before=self._until)
        streams = {"decisions.csv": await decisions_csv(self._decisions, caller, asked)}
        has_ledger = caller.has_role("auditor") and caller.scope_limit is None
        if has_ledger:
            checkpoint = await take_checkpoint(self._journal, caller)
            self._add("checkpoint.json", codec.encode(checkpoint))
            streams["ledger.jsonl"] = self._ledger(checkpoint.heads[0].event_count)
        streams["index.html"] = self._index(has_ledger)
        for name, parts in streams.items():
            with self._zip.open(self._entry(name), "w", force_zip64=True) as member:
                async for part in parts:
                    member.write(part)
                    if sent := self._outbox.take():
                        yield sent
        self._add("verify.py", _CHECKER)
        await asyncio.to_thread(self._zip.close)
        yield self._outbox.take()

    async def _add_decisions(self, decision_ids: Iterable[str]) -> None:
        namespace, found = self._caller.namespace, []
        async with (
            self._journal.database.heavy_work(namespace),
            open_log(self._journal, namespace) as log,
        ):
            for decision_id in decision_ids:
                # The caller may lack its scopes.
                with suppress(NotFoundError):
                    found.append(
                        await read_evidence(log, self._caller, decision_id, with_sources=False)
                    )
        async for evidence in giving_way(found):
            self._add_decision(evidence)

    def _add_decision(self, evidence: Evidence) -> None:
        decision = evidence.decision
        self._add(f"decisions/{decision.id}.html", printable_page(evidence, in_pack=True))
        self._add(f"decisions/{decision.id}.json", codec.encode(evidence))
        self._sources.update(
            (one.id, one.version) for one in evidence.memories if one.status != "erased"
        )
        numbers = [event.link.number for event in evidence.events if event.link]
        self._first_event = min(filter(None, [self._first_event, *numbers]), default=None)
        question = decision.question[:_LONGEST_LISTED_QUESTION]
        question += "…" if question != decision.question else ""
        self._listed.append(
            _Listed(
                *(decision.id, decision.asked_at, question, headline(decision)),
                *(decision.review.by, decision.trial),
            )
        )

    async def _ledger(self, last: int) -> AsyncIterator[bytes]:
        """Yield the chain up to event `last`, from the one before the pack's first."""
        database, namespace = self._journal.database, self._caller.namespace
        for start in range((self._first_event or last) - 1, last + 1, EVENTS_AT_ONCE):
            end = min(start + EVENTS_AT_ONCE - 1, last)
            rows = await database.read(namespace, _EVENTS, start, end)
            yield b"".join(codec.encode(dict(row)) + b"\n" for row in rows)

    async def _index(self, has_ledger: bool) -> AsyncIterator[bytes]:
        page = (
            templates()
            .get_template("pack.html")
            .stream(
                exporter=self._caller,
                since=self._since,
                until=self._until,
                exported_at=self._journal.clock(),
                listed=self._listed,
                has_ledger=has_ledger,
            )
        )
        page.enable_buffering(200)
        async for part in giving_way(page):
            yield part.encode()

    def _add(self, name: str, content: str | bytes) -> None:
        self._zip.writestr(self._entry(name), content, compresslevel=1)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        entry = zipfile.ZipInfo(name, self._journal.clock().timetuple()[:6])
        entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
        return entry
