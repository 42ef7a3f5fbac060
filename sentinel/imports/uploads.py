"""Importing a file that was sent to the server: held for a preview, or run as a job."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from pathlib import Path, PureWindowsPath
from typing import Literal

from msgspec import Struct, structs

from sentinel.db.database import Row, Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.db.jobs import enqueue
from sentinel.db.paging import Pager, Paging
from sentinel.errors import ConflictError, InvalidInputError, NotFoundError, SentinelError
from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import read_path
from sentinel.imports.run import Import, ImportPreview, ImportResult
from sentinel.imports.source import Source
from sentinel.ledger.journal import Journal
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.fields import Page

IMPORT_JOB = "import_upload"
HELD_FOR = timedelta(hours=1)
REPORT_KEPT_FOR = timedelta(days=7)
_LONGEST_NAME_BYTES = 255

# A report can name rows that only its uploader's scopes allow.
_OWN = "namespace = $1 AND ($2::text IS NULL OR (uploaded_by = $2 AND writer_scopes <@ $3))"
_COLUMNS = "id, name, status, progress, uploaded_by, uploaded_at, result, error"


class Upload(Struct, kw_only=True):
    """`progress` runs from 0 to 1, and `result` counts what has been written so far."""

    id: str
    name: str
    status: Literal["held", "queued", "running", "done", "failed"]
    progress: float
    uploaded_by: str
    uploaded_at: datetime
    result: ImportResult | None
    error: str | None


class Uploads:
    def __init__(self, journal: Journal, writer: MemoryWriter) -> None:
        self._journal = journal
        self._database = journal.database
        self._writer = writer

    async def submit(
        self,
        caller: Caller,
        name: str,
        content: bytes,
        options: ImportOptions,
        *,
        hold: bool = False,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> Upload:
        """With `hold`, nothing is imported until `start`."""
        _check_writer(caller, options)
        name = _file_name(name)
        if not content:
            raise InvalidInputError(f"{name}: The file is empty.")
        now = self._journal.clock()
        upload_id = timed_id(now)
        async with self._database.transaction(caller.namespace) as transaction:
            await transaction.run(
                "INSERT INTO uploads VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'held')",
                *(upload_id, name, content, codec.encode(options).decode()),
                *(caller.name, sorted(caller.scopes), now),
            )
            if not hold:
                await _queue(transaction, upload_id, options)
            await receipt.record(transaction, upload_id)
            return _upload(await _own(transaction, caller, upload_id, _COLUMNS))

    async def preview(
        self, caller: Caller, upload_id: str, options: ImportOptions | None = None
    ) -> ImportPreview:
        """What importing a held file would do, with its own options or with others."""
        async with self._database.transaction(caller.namespace) as transaction:
            row = await _held(transaction, caller, upload_id, "name, content, options")
        options = options or codec.decode(row["options"], ImportOptions)
        _check_writer(caller, options)
        run = Import(self._database, self._writer, caller, dry_run=True)
        async for _ in _importing(run, row, options):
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
        async with self._journal.change(caller.namespace, caller.name) as change:
            row = await _held(change, caller, upload_id, "options")
            options = options or codec.decode(row["options"], ImportOptions)
            _check_writer(caller, options)
            await _queue(change, upload_id, options)
            await receipt.record(change, upload_id)
            return _upload(await _own(change, caller, upload_id, _COLUMNS))

    async def get(self, caller: Caller, upload_id: str) -> Upload:
        async with self._database.transaction(caller.namespace) as transaction:
            return _upload(await _own(transaction, caller, upload_id, _COLUMNS))

    async def page(self, caller: Caller, paging: Paging) -> Page[Upload]:
        """Newest first."""
        pager = Pager(paging, f"{caller.namespace} uploads")
        async with self._database.transaction(caller.namespace) as transaction:
            rows = await transaction.rows(
                f"""SELECT {_COLUMNS} FROM uploads WHERE {_OWN} AND id < $4
                    ORDER BY id DESC LIMIT $5""",
                *(*_owner(caller), pager.after or "~", pager.fetch),
            )
        return pager.page([_upload(row) for row in rows], lambda upload: upload.id)

    async def run(self, namespace: str, upload_id: str) -> None:
        """The job. After a crash it starts again, and what was written counts as unchanged."""
        async with self._database.transaction(namespace) as transaction:
            row = await transaction.row(
                """SELECT * FROM uploads
                   WHERE namespace = $1 AND id = $2 AND status IN ('queued', 'running')""",
                upload_id,
            )
        if row is None:
            return
        scopes = frozenset(row["writer_scopes"])
        caller = Caller(
            namespace=namespace, name=row["uploaded_by"], roles=frozenset({"writer"}), scopes=scopes
        )
        run = Import(self._database, self._writer, caller)

        async def report(status: str, progress: float, error: str | None = None) -> None:
            is_over = status != "running"
            # Skipped rows are listed at the end: rewriting them each batch would be quadratic.
            result = run.result if is_over else structs.replace(run.result, skipped=[])
            async with self._database.transaction(namespace) as transaction:
                await transaction.run(
                    """UPDATE uploads SET status = $3, progress = $4, result = $5, error = $6,
                              content = CASE WHEN NOT $7 THEN content END
                       WHERE namespace = $1 AND id = $2""",
                    *(upload_id, status, progress, codec.encode(result).decode(), error, is_over),
                )

        try:
            async for source in _importing(run, row, codec.decode(row["options"], ImportOptions)):
                await report("running", source.fraction_read())
        except InvalidInputError as error:
            await report("failed", 1, error.detail)
        except SentinelError:
            raise
        except Exception as error:
            await report("failed", 1, f"The file could not be read ({type(error).__name__}).")
        else:
            await report("done", 1)


async def forget_old_uploads(transaction: Transaction, now: datetime) -> None:
    await transaction.run(
        """DELETE FROM uploads WHERE namespace = $1 AND (
               (status = 'held' AND uploaded_at <= $2)
               OR (status IN ('done', 'failed') AND uploaded_at <= $3))""",
        *(now - HELD_FOR, now - REPORT_KEPT_FOR),
    )


async def _importing(run: Import, row: Row, options: ImportOptions) -> AsyncIterator[Source]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / row["name"]
        await asyncio.to_thread(path.write_bytes, row["content"])
        async for source in run.of(read_path(path, options)):
            yield source


def _file_name(written: str) -> str:
    """Ids and the format depend on the name, so it is kept, less any folders."""
    name = PureWindowsPath(written).name
    if not name.strip(". ") or len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES:
        raise InvalidInputError("name: Must be a file's name, such as incidents.csv")
    return codec.convert({"name": name}, dict[str, str])["name"]


def _check_writer(caller: Caller, options: ImportOptions) -> None:
    caller.require("writer")
    caller.narrowed(options.scopes)


def _owner(caller: Caller) -> tuple[str | None, list[str]]:
    caller.require("writer")
    return None if caller.has_role("admin") else caller.name, sorted(caller.scopes)


async def _own(transaction: Transaction, caller: Caller, upload_id: str, columns: str) -> Row:
    sql = f"SELECT {columns} FROM uploads WHERE {_OWN} AND id = $4"
    if row := await transaction.row(sql, *_owner(caller), upload_id):
        return row
    raise NotFoundError(f"There is no import with the id {upload_id!r}.")


async def _held(transaction: Transaction, caller: Caller, upload_id: str, columns: str) -> Row:
    row = await _own(transaction, caller, upload_id, f"status, {columns}")
    if row["status"] != "held":
        raise ConflictError(f"This import is already {row['status']}.")
    return row


async def _queue(transaction: Transaction, upload_id: str, options: ImportOptions) -> None:
    await transaction.run(
        "UPDATE uploads SET status = 'queued', options = $3 WHERE namespace = $1 AND id = $2",
        *(upload_id, codec.encode(options).decode()),
    )
    payload = {"namespace": transaction.namespace, "upload_id": upload_id}
    await enqueue(transaction.connection, IMPORT_JOB, payload)


def _upload(row: Row) -> Upload:
    result = row["result"] and codec.decode(row["result"], ImportResult)
    return Upload(**{**dict(row), "result": result})
