"""An admin's page of API keys."""

from sentinel.access.keys import KeyRequest, NewKey
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.errors import InvalidInputError
from sentinel.settings import comma_separated


@page("GET", "/keys")
async def keys(visit: Visit, created: NewKey | None = None) -> Html:
    found = await visit.services.keys.page(visit.caller, visit.query.read(Paging))
    return visit.page("keys.html", keys=found, created=created)


@page("POST", "/keys", form_page=keys)
async def create(visit: Visit) -> Html:
    """Make a key. Its secret is on this one answer, so there is no redirect."""
    roles = list(visit.form.starting("role-"))
    if not roles:
        raise InvalidInputError("Tick at least one role.")
    scopes = comma_separated(visit.form.get("scopes", ""))
    request = visit.form.read(KeyRequest, roles=roles, scopes=scopes)
    store, caller, session = visit.services.keys, visit.caller, visit.cookies.get("session")
    created = await visit.once(
        lambda receipt: store.create(caller, request, session, receipt),
        lambda result: store.replay(caller, session, result),
    )
    visit.form.clear()
    return await keys.view(visit, created)


@page("POST", "/keys/{key_id}/revoke")
async def revoke(visit: Visit, key_id: str) -> Html:
    await visit.services.keys.revoke(visit.caller, key_id)
    return visit.redirect("/console/keys", done="revoked")


PAGES = [keys, create, revoke]
