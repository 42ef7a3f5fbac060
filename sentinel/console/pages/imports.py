"""Uploading files, previewing them, and following an import."""

from typing import get_args

from litestar.datastructures import UploadFile

from sentinel.console.fields import Fields
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.errors import InvalidInputError
from sentinel.imports.options import DateOrder, ImportOptions, Role
from sentinel.settings import comma_separated

NO_COLUMN = "(none)"


@page("GET", "/imports")
async def imports(visit: Visit) -> Html:
    found = await visit.services.uploads.page(visit.caller, visit.query.read(Paging))
    return visit.page("imports.html", uploads=found)


@page("POST", "/imports", takes_file=True, form_page=imports)
async def upload(visit: Visit) -> Html:
    chosen = (await visit.request.form()).getall("file", [])
    files = [(one.filename, await one.read()) for one in chosen if isinstance(one, UploadFile)]
    if not files:
        raise InvalidInputError("Choose a file first.")
    held = await visit.services.uploads.submit(visit.caller, files, ImportOptions(), hold=True)
    return visit.redirect(f"/console/imports/{held.id}")


@page("GET", "/imports/{upload_id}")
async def one_import(visit: Visit, upload_id: str) -> Html:
    """Preview held files with the options in the address, or show an import's progress."""
    uploads = visit.services.uploads
    found = await uploads.get(visit.caller, upload_id)
    if found.status != "held":
        reopened = await visit.decisions(found.result.reopened if found.result else ())
        return visit.page("import.html", upload=found, decisions=reopened)
    preview, obstacle = None, None
    try:
        preview = await uploads.preview(visit.caller, upload_id, _options(visit.query))
    except InvalidInputError as error:
        obstacle = error.detail
    return visit.page(
        "import_preview.html",
        upload=found,
        preview=preview,
        obstacle=obstacle,
        decisions=await visit.decisions(preview.reopened if preview else ()),
        roles=get_args(Role),
        date_orders=get_args(DateOrder),
        no_column=NO_COLUMN,
    )


@page("POST", "/imports/{upload_id}", form_page=one_import)
async def start(visit: Visit, upload_id: str) -> Html:
    """Import with the options in the address, so that it is what was previewed."""
    await visit.services.uploads.start(visit.caller, upload_id, _options(visit.query))
    return visit.redirect(f"/console/imports/{upload_id}")


def _options(fields: Fields) -> ImportOptions:
    chosen = {role: fields.get(f"column-{role}") for role in get_args(Role)}
    return fields.read(
        ImportOptions,
        scopes=comma_separated(fields.get("scopes", "")) or None,
        tags=comma_separated(fields.get("tags", "")) or None,
        columns={role: "" if name == NO_COLUMN else name for role, name in chosen.items() if name},
    )


PAGES = [imports, upload, one_import, start]
