"""Importing files that were sent to the server: held for a preview, or run as a job.

They wait in the database and are read in memory, so no copy is ever left on disk.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import PureWindowsPath

import asyncpg
import msgspec
import structlog

from sentinel.db.database import Row, Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.db.jobs import RetryLaterError, enqueue, parked_payloads
from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    SentinelError,
    UnavailableError,
)
from sentinel.imports.listing import Listing, list_uploads
from sentinel.imports.options import ImportOptions
from sentinel.imports.report import ImportPreview, ImportResult
from sentinel.imports.run import Import, import_turn
from sentinel.imports.source import Skipped
from sentinel.imports.upload_reports import (
    REPORT_COLUMNS,
    Report,
    Upload,
    as_seen_by,
    hide_erased_files,
)
from sentinel.ledger.journal import Journal
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.fields import Page
from sentinel.telemetry.logs import fault_fields

IMPORT_JOB = "import_upload"
HELD_FOR = timedelta(hours=1)
REPORT_KEPT_FOR = timedelta(days=7)
_LONGEST_NAME_BYTES = 255
_LONGEST_PATH_BYTES = 1_000
_WAIT_FOR_A_TURN_SECONDS = 0.5
# Uploads keep their order, unless an earlier one has been stuck for this long.
_OVERTAKEN_AFTER = timedelta(minutes=10)
_PARKED = "A fault in Sentinel kept stopping this import. The log has its trace."

File = tuple[str, bytes]

# A report can quote rows, so it is for its uploader and for admins, while they hold its scopes.
_OWN = f"""
    namespace = $1 AND ($2::text IS NULL OR uploaded_by = $2) AND {in_scope("$3", "writer_scopes")}
"""
_UPLOADER = "uploaded_by, writer_scopes, writer_roles"
_UNFINISHED = "status IN ('queued', 'running')"
_FILES = "name, content, is_bundle, options"

_log = structlog.get_logger()


class Uploads:
    def __init__(self, journal: Journal, writer: MemoryWriter) -> None:
        self._journal = journal
        self._database = journal.database
        self._writer = writer

    async def submit(
        self,
        caller: Caller,
        files: Sequence[File],
        options: ImportOptions,
        *,
        hold: bool = False,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> Upload:
        """Store files, each a name or a path, and its bytes. With `hold`, they wait for `start`."""
        _check_writer(caller, options)
        name, content, is_bundle = _packed(files)
        now = self._journal.clock()
        upload_id = timed_id(now)
        async with self._database.transaction(caller.namespace) as transaction:
            await transaction.run(
                f"""INSERT INTO uploads (namespace, id, {_FILES}, {_UPLOADER},
                                         uploaded_at, status)
                    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 'held')""",
                *(upload_id, name, content, is_bundle, codec.encode(options).decode()),
                *(caller.name, sorted(caller.scopes), sorted(caller.roles), now),
            )
            if not hold:
                await _queue(transaction, upload_id, options)
            await receipt.record(transaction, upload_id)
            return await _report(transaction, caller, upload_id)

    async def preview(
        self, caller: Caller, upload_id: str, options: ImportOptions | None = None
    ) -> ImportPreview:
        """Work out what importing held files would do, with their options or others."""
        async with self._database.heavy_work(caller.namespace):
            async with self._database.transaction(caller.namespace) as transaction:
                row = await _held(transaction, caller, upload_id, f"{_FILES}, {_UPLOADER}")
            options = options or codec.decode(row["options"], ImportOptions)
            uploader = _uploader(caller.namespace, row)
            _check_writer(uploader, options)
            run = Import(self._writer, uploader, options, dry_run=True)
            async for _ in run.of(await asyncio.to_thread(_listing, row), on_disk=False):
                pass
        assert isinstance(run.result, ImportPreview)
        return run.result

    async def start(
        self,
        caller: Caller,
        upload_id: str,
        options: ImportOptions | None = None,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> Upload:
        """Import files that are held, or whose import stopped to ask."""
        async with self._journal.change(caller.namespace, caller.name) as change:
            row = await _held(change, caller, upload_id, f"options, {_UPLOADER}")
            options = options or codec.decode(row["options"], ImportOptions)
            _check_writer(_uploader(caller.namespace, row), options)
            await _queue(change, upload_id, options)
            await receipt.record(change, upload_id)
            return await _report(change, caller, upload_id)

    async def get(self, caller: Caller, upload_id: str) -> Upload:
        async with self._database.transaction(caller.namespace) as transaction:
            return await _report(transaction, caller, upload_id)

    async def page(self, caller: Caller, paging: Paging) -> Page[Upload]:
        """List the caller's uploads, newest first."""
        pager = Pager(paging, f"{caller.namespace} uploads")
        async with self._database.transaction(caller.namespace) as transaction:
            rows = await transaction.rows(
                f"""SELECT {REPORT_COLUMNS} FROM uploads WHERE {_OWN} AND id < $4
                    ORDER BY id DESC LIMIT $5""",
                *(*_owner(caller), pager.after or "~", pager.fetch),
            )
            return pager.page(await _reports(transaction, caller, rows), lambda one: one.id)

    async def run(self, namespace: str, upload_id: str) -> None:
        """Run the job. After a crash it starts again, and finds what was written unchanged."""
        async with import_turn(self._database, namespace) as is_my_turn:
            async with self._database.transaction(namespace) as transaction:
                parked = await _parked(transaction)
                if not is_my_turn or await transaction.value(
                    """SELECT true FROM uploads
                       WHERE namespace = $1 AND id < $2 AND status = 'queued'
                         AND uploaded_at > $3 AND id <> ALL($4)""",
                    *(upload_id, self._journal.clock() - _OVERTAKEN_AFTER, parked),
                ):
                    raise RetryLaterError(_WAIT_FOR_A_TURN_SECONDS)
                row = await transaction.row(
                    f"SELECT * FROM uploads WHERE namespace = $1 AND id = $2 AND {_UNFINISHED}",
                    upload_id,
                )
            if row:
                if parked:
                    await self._give_up(namespace, parked)
                await self._import(namespace, row)

    async def _give_up(self, namespace: str, upload_ids: list[str]) -> None:
        """Store parked uploads as failed, so that no restart imports them over a later one."""
        with suppress(asyncpg.PostgresError):  # Their fault must not stop the later one too.
            async with self._database.transaction(namespace) as transaction:
                await transaction.run(
                    """UPDATE uploads SET status = 'failed', progress = 1, error = $3
                       WHERE namespace = $1 AND id = ANY($2)""",
                    *(upload_ids, _PARKED),
                )

    async def _import(self, namespace: str, row: Row) -> None:
        caller = _uploader(namespace, row)
        run = Import(self._writer, caller, codec.decode(row["options"], ImportOptions))
        report = Report.of(row)
        upload, result = report.upload, run.result
        upload.status, upload.error = "running", None
        try:
            async for step in run.of(await asyncio.to_thread(_listing, row), on_disk=False):
                # Lists wait for the end: rewriting them after each batch would be quadratic.
                upload.result = ImportResult(result.created, result.updated, result.unchanged)
                upload.progress = step.fraction
                async with self._database.transaction(namespace) as transaction:
                    await report.save(transaction)
        except UnavailableError:
            raise
        except SentinelError as error:
            upload.error = error.detail
        except Exception as error:
            _log.error("import_failed", namespace=namespace, id=upload.id, **fault_fields(error))
            upload.error = f"A fault in Sentinel ({type(error).__name__}). The log has its trace."
        upload.status, upload.progress = "failed" if upload.error else "done", 1
        upload.result, report.names = result, run.ids_by_file
        # Under the lock, so that an erasure either sees this report or is seen by it.
        async with self._journal.change(namespace, caller.name) as change:
            await hide_erased_files(change, report)
            await report.save(change)
            if not result.needs_confirmation:
                sql = "UPDATE uploads SET content = NULL WHERE namespace = $1 AND id = $2"
                await change.run(sql, upload.id)


async def forget_old_uploads(transaction: Transaction, now: datetime) -> None:
    """Drop files that have waited an hour to be started, and reports that are a week old."""
    await transaction.run(
        """DELETE FROM uploads WHERE namespace = $1 AND (
               (status = 'held' AND uploaded_at <= $2)
               OR (status IN ('done', 'failed') AND uploaded_at <= $3))""",
        *(now - HELD_FOR, now - REPORT_KEPT_FOR),
    )
    await transaction.run(
        """UPDATE uploads SET content = NULL
           WHERE namespace = $1 AND status = 'failed' AND content IS NOT NULL
             AND uploaded_at <= $2""",
        now - HELD_FOR,
    )


def _packed(files: Sequence[File]) -> tuple[str, bytes, bool]:
    """Return an upload's name, its content, and whether that is a bundle of several files."""
    if not files:
        raise InvalidInputError("Send at least one file.")
    if len(files) == 1 and len(PureWindowsPath(files[0][0]).parts) <= 1:
        name, content = _checked_name(files[0][0]), files[0][1]
        if not content:
            raise InvalidInputError(f"{name}: The file is empty.")
        return name, content, False
    names = [_checked_name(name) for name, _ in files]
    if len(set(names)) < len(names):
        raise InvalidInputError("name: Two files have one name. Put each in a folder of its own.")
    return (
        names[0] if len(files) == 1 else f"{len(files):,} files",
        msgspec.msgpack.encode(files),
        True,
    )


def _listing(row: Row) -> Listing:
    """List an upload's files. Of several, one that can't be read is skipped, and stops no other."""
    if not row["is_bundle"]:
        return list_uploads([(row["name"], row["content"])])
    readable, left_out = [], []
    for name, content in msgspec.msgpack.decode(row["content"], type=list[File]):
        try:
            if name.lower().endswith(".zip"):
                list_uploads([(name, content)])
            readable.append((name, content))
        except InvalidInputError as error:
            left_out.append(Skipped(name, error.detail.removeprefix(f"{name}: ")))
    listing = list_uploads(readable)
    listing.left_out += left_out
    for file in listing.files:
        file.is_named = False
    return listing


def _checked_name(path: str) -> str:
    name = PureWindowsPath(path).name
    sizes = [len(one.encode(errors="replace")) for one in (name, path)]
    if not name.strip(". ") or sizes[0] > _LONGEST_NAME_BYTES or sizes[1] > _LONGEST_PATH_BYTES:
        raise InvalidInputError("name: Must be a file's name, such as incidents.csv")
    return codec.convert({"name": path}, dict[str, str])["name"]


def _uploader(namespace: str, row: Row) -> Caller:
    """Return who sent the files. An import has their rights, whoever starts it."""
    roles, scopes = frozenset(row["writer_roles"]), frozenset(row["writer_scopes"])
    return Caller(namespace=namespace, name=row["uploaded_by"], roles=roles, scopes=scopes)


def _check_writer(caller: Caller, options: ImportOptions) -> None:
    caller.require("writer")
    caller.narrowed(options.scopes)


def _owner(caller: Caller) -> tuple[str | None, list[str] | None]:
    caller.require("writer")
    return None if caller.has_role("admin") else caller.name, caller.scope_limit


async def _own(transaction: Transaction, caller: Caller, upload_id: str, columns: str) -> Row:
    sql = f"SELECT {columns} FROM uploads WHERE {_OWN} AND id = $4"
    if row := await transaction.row(sql, *_owner(caller), upload_id):
        return row
    raise NotFoundError(f"There is no import with the id {upload_id!r}.")


async def _report(transaction: Transaction, caller: Caller, upload_id: str) -> Upload:
    row = await _own(transaction, caller, upload_id, REPORT_COLUMNS)
    return (await _reports(transaction, caller, [row]))[0]


async def _reports(transaction: Transaction, caller: Caller, rows: list[Row]) -> list[Upload]:
    uploads, parked = await as_seen_by(transaction, caller, rows), await _parked(transaction)
    for upload in uploads:
        if upload.id in parked:
            upload.status, upload.progress, upload.error = "failed", 1, _PARKED
    return uploads


async def _parked(transaction: Transaction) -> list[str]:
    """List the unfinished uploads whose job is parked, which count as failed.

    The queue is asked, since the fault may be that the upload's own row can't be written.
    """
    ids = [payload["upload_id"] for payload in await parked_payloads(transaction, IMPORT_JOB)]
    sql = f"SELECT id FROM uploads WHERE namespace = $1 AND id = ANY($2) AND {_UNFINISHED}"
    return await transaction.column(sql, ids) if ids else []


async def _held(transaction: Transaction, caller: Caller, upload_id: str, columns: str) -> Row:
    has_files = "content IS NOT NULL AS has_files"
    row = await _own(transaction, caller, upload_id, f"status, {has_files}, {columns}")
    is_waiting = row["status"] in ("held", "failed") or upload_id in await _parked(transaction)
    if not (is_waiting and row["has_files"]):
        raise ConflictError(f"This import is already {row['status']}.")
    return row


async def _queue(transaction: Transaction, upload_id: str, options: ImportOptions) -> None:
    await transaction.run(
        """UPDATE uploads
           SET status = 'queued', options = $3, progress = 0, result = NULL, error = NULL
           WHERE namespace = $1 AND id = $2""",
        *(upload_id, codec.encode(options).decode()),
    )
    payload = {"namespace": transaction.namespace, "upload_id": upload_id}
    await enqueue(transaction.connection, IMPORT_JOB, payload)
