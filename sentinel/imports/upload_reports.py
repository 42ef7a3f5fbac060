"""An upload's report, which follows the scopes and the erasure of the memories that it names."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import partial
from typing import Literal

from msgspec import Struct

from sentinel.db.database import Row, Transaction
from sentinel.imports.origins import erase_origins
from sentinel.imports.report import ImportResult
from sentinel.memory.rows import read_limits, readable_sql
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller

REPORT_COLUMNS = (
    "id, name, status, progress, uploaded_by, uploaded_at, result, error, document_names"
)
ERASED_NAME = "(erased)"
HIDDEN_NAME = "(restricted)"

_NAMED = f"""
    SELECT id, title, {readable_sql("$2", "$3")} AS is_readable, erased_at IS NOT NULL AS is_erased
    FROM memories WHERE namespace = $1 AND replaced_at IS NULL AND id = ANY($4)
"""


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


class Report:
    """An upload as stored. `names` has the id of each document's memory, by its file's name."""

    def __init__(self, upload: Upload, names: dict[str, str]) -> None:
        self.upload, self.names = upload, names

    @classmethod
    def of(cls, row: Row) -> "Report":
        fields = {name: row[name] for name in Upload.__struct_fields__}
        fields["result"] = row["result"] and codec.decode(row["result"], ImportResult)
        return cls(Upload(**fields), codec.decode(row["document_names"], dict[str, str]))

    @property
    def memory_ids(self) -> set[str]:
        result = self.upload.result
        return {*self.names.values(), *(result.memory_ids if result else ())}

    def hide_files(self, memory_ids: Collection[str], stand_in: str) -> None:
        """Stop naming the files that these memories came from."""
        names = [name for name, memory_id in self.names.items() if memory_id in memory_ids]
        if names:
            self.names = {name: self.names[name] for name in self.names.keys() - names}
            pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
            self.edit(partial(pattern.sub, stand_in))

    def edit(self, edit: Callable[[str], str]) -> None:
        """Rewrite every text that may come from a file or its name."""
        upload = self.upload
        upload.name, upload.error = edit(upload.name), upload.error and edit(upload.error)
        for skipped in upload.result.skipped if upload.result else ():
            skipped.where, skipped.reason = edit(skipped.where), edit(skipped.reason)
        for note in upload.result.notes if upload.result else ():
            note.where, note.note = edit(note.where), edit(note.note)

    async def save(self, transaction: Transaction) -> None:
        """Store the report. Titles are left out: they are read from the memories each time."""
        upload = self.upload
        result = upload.result and codec.encode(upload.result.without_titles()).decode()
        await transaction.run(
            """UPDATE uploads
               SET name = $3, status = $4, progress = $5, result = $6, error = $7,
                   document_names = $8
               WHERE namespace = $1 AND id = $2""",
            *(upload.id, upload.name, upload.status, upload.progress, result, upload.error),
            codec.encode(self.names).decode(),
        )


async def as_seen_by(transaction: Transaction, caller: Caller, rows: Iterable[Row]) -> list[Upload]:
    """Give reports their titles, and leave out the memories that the caller can't now read."""
    uploads = []
    for report in map(Report.of, rows):
        named = await _named(transaction, caller, report)
        hidden = {row["id"] for row in named if not row["is_readable"]}
        report.hide_files(hidden, HIDDEN_NAME)
        if result := report.upload.result:
            result.leave_out(hidden)
            result.titles = {row["id"]: row["title"] for row in named if row["title"]}
            result.drop_unlisted_titles()
        uploads.append(report.upload)
    return uploads


async def hide_erased_files(transaction: Transaction, report: Report) -> None:
    """Stop naming a file whose memory was erased before its import ended."""
    named = await _named(transaction, Caller.operator(transaction.namespace), report)
    report.hide_files({row["id"] for row in named if row["is_erased"]}, ERASED_NAME)


async def erase_from_imports(
    transaction: Transaction, memory_ids: Collection[str], mask: Callable[[str], str]
) -> None:
    """Remove erased memories' words from what imports keep.

    Files that wait for a preview or a confirmation are discarded, since they can't be searched.
    Reports stop naming those memories' files, and `mask` is applied to the rest of their text.
    """
    await erase_origins(transaction, memory_ids)
    await transaction.run("DELETE FROM uploads WHERE namespace = $1 AND status = 'held'")
    ended = "namespace = $1 AND status IN ('done', 'failed')"
    await transaction.run(f"UPDATE uploads SET content = NULL, options = '{{}}' WHERE {ended}")
    for upload_id in await transaction.column(f"SELECT id FROM uploads WHERE {ended}"):
        sql = f"SELECT {REPORT_COLUMNS} FROM uploads WHERE {ended} AND id = $2"
        for report in map(Report.of, await transaction.rows(sql, upload_id)):
            report.hide_files(memory_ids, ERASED_NAME)
            report.edit(mask)
            report.names = {mask(name): memory_id for name, memory_id in report.names.items()}
            await report.save(transaction)


async def _named(transaction: Transaction, caller: Caller, report: Report) -> list[Row]:
    ids = list(report.memory_ids)
    return await transaction.rows(_NAMED, *read_limits(caller), ids) if ids else []
