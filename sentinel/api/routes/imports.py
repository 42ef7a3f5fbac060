import hashlib
from typing import Annotated

from msgspec import Meta, structs

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.imports.run import ImportPreview
from sentinel.imports.uploads import Upload
from sentinel.schemas import codec
from sentinel.schemas.fields import Category, Input, Label, Line, Page

_NOT_HELD = {409: "The import has already started."}


class UploadQuery(Input, kw_only=True):
    name: Annotated[Label, Meta(description="The file's own name: ids and format depend on it.")]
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
    upload="The file's bytes: CSV, Excel, JSON, JSON Lines, Markdown, text, PDF or Word.",
)
async def create_import(call: Call, query: UploadQuery) -> Upload:
    """Import a file as a background job.

    Read the import for its progress and its skipped rows. Takes the role `writer`.
    """
    uploads, content = call.services.uploads, await call.request.body()
    call.content += hashlib.sha256(content).digest()
    return await call.once(
        lambda receipt: uploads.submit(
            call.caller,
            query.name,
            content,
            query.import_options(),
            hold=query.hold,
            receipt=receipt,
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
    """Show how a held file is understood, with sample records. Nothing is written."""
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
    """Import a held file."""
    uploads = call.services.uploads
    return await call.once(
        lambda receipt: uploads.start(call.caller, import_id, body.options, receipt),
        lambda result: uploads.get(call.caller, result),
    )


ENDPOINTS = [create_import, list_imports, get_import, preview_import, start_import]
