from typing import get_args

from litestar.datastructures import UploadFile

from sentinel.console.routing import page
from sentinel.console.visit import Fields, Html, Visit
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
    file = (await visit.request.form()).get("file")
    if not isinstance(file, UploadFile):
        raise InvalidInputError("Choose a file first.")
    held = await visit.services.uploads.submit(
        visit.caller, [(file.filename, await file.read())], ImportOptions(), hold=True
    )
    return visit.redirect(f"/console/imports/{held.id}")


@page("GET", "/imports/{upload_id}")
async def one_import(visit: Visit, upload_id: str) -> Html:
    """A held file is previewed with the options in the address; any other shows its progress."""
    uploads = visit.services.uploads
    found = await uploads.get(visit.caller, upload_id)
    if found.status != "held":
        return visit.page("import.html", upload=found)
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
        roles=get_args(Role),
        date_orders=get_args(DateOrder),
        no_column=NO_COLUMN,
    )


@page("POST", "/imports/{upload_id}", form_page=one_import)
async def start(visit: Visit, upload_id: str) -> Html:
    """The options are those in the address, so what is imported is what was previewed."""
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
