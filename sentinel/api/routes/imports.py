import hashlib
from pathlib import PureWindowsPath
from typing import Annotated

from litestar.datastructures import UploadFile
from msgspec import Meta, structs

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.imports.report import ImportPreview
from sentinel.imports.upload_reports import Upload
from sentinel.imports.uploads import File
from sentinel.schemas import codec
from sentinel.schemas.fields import Category, Input, Label, Line, Page

_NOT_HELD = {409: "The import has already started."}


class UploadQuery(Input, kw_only=True):
    name: Annotated[
        Label | None,
        Meta(description="The file's own name, on which ids and format depend. Not for a form."),
    ] = None
    hold: Annotated[bool, Meta(description="Keep it for a preview, and import nothing yet.")] = (
        False
    )
    category: Category | None = None
    scope: Label | None = None
    tag: Label | None = None
    options: Annotated[Line | None, Meta(description="Any `ImportOptions`, as JSON.")] = None

    def import_options(self) -> ImportOptions:
        try:
            options = codec.decode(self.options or "{}", ImportOptions)
        except InvalidInputError as error:
            raise InvalidInputError(f"options: {error.detail}") from error
        return structs.replace(
            options,
            category=self.category or options.category,
            scopes=[*(options.scopes or ()), self.scope] if self.scope else options.scopes,
            tags=[*(options.tags or ()), self.tag] if self.tag else options.tags,
        )


class OtherOptions(Input, kw_only=True):
    """`options` replaces all those that the file was uploaded with."""

    options: ImportOptions | None = None


@endpoint(
    "POST",
    "/imports",
    status=202,
    idempotent=True,
    upload="The bytes of one file or zip, or several files as multipart/form-data.",
)
async def create_import(call: Call, query: UploadQuery) -> Upload:
    """Import files as a background job.

    A zip is a whole source: policies that were in it last time, and are not now, are withdrawn.
    Read the import for its progress and its report. Takes the role `writer`.
    """
    uploads, files = call.services.uploads, await _files_sent(call, query.name)
    for name, content in files:
        call.content += name.encode(errors="replace") + hashlib.sha256(content).digest()
    return await call.once(
        lambda receipt: uploads.submit(
            call.caller, files, query.import_options(), hold=query.hold, receipt=receipt
        ),
        lambda result: uploads.get(call.caller, result),
    )


@endpoint("GET", "/imports")
async def list_imports(call: Call, query: Paging) -> Page[Upload]:
    """List the caller's imports of the last week, newest first."""
    return await call.services.uploads.page(call.caller, query)


@endpoint("GET", "/imports/{import_id}")
async def get_import(call: Call, import_id: str) -> Upload:
    """Read an import's progress and result."""
    return await call.services.uploads.get(call.caller, import_id)


@endpoint("POST", "/imports/{import_id}/preview", errors=_NOT_HELD, example={})
async def preview_import(call: Call, import_id: str, body: OtherOptions) -> ImportPreview:
    """Show how held files are understood, and what importing them would change."""
    return await call.services.uploads.preview(call.caller, import_id, body.options)


@endpoint(
    "POST",
    "/imports/{import_id}/start",
    status=202,
    idempotent=True,
    errors=_NOT_HELD,
    example={"options": {"date_order": "day-first"}},
)
async def start_import(call: Call, import_id: str, body: OtherOptions) -> Upload:
    """Import held files, or go on with an import that stopped to ask before withdrawing."""
    uploads = call.services.uploads
    return await call.once(
        lambda receipt: uploads.start(call.caller, import_id, body.options, receipt),
        lambda result: uploads.get(call.caller, result),
    )


async def _files_sent(call: Call, name: str | None) -> list[File]:
    if call.request.content_type[0] == "multipart/form-data":
        parts = [part for _, part in (await call.request.form()).multi_items()]
        if not all(isinstance(part, UploadFile) for part in parts):
            raise InvalidInputError(
                "Each part of the form must be a file. Options go in the query."
            )
        return [(part.filename, await part.read()) for part in parts]
    if name is None:
        raise InvalidInputError("name: Required, unless the files are sent as a form")
    return [(PureWindowsPath(name).name, await call.request.body())]


ENDPOINTS = [create_import, list_imports, get_import, preview_import, start_import]
