import secrets
from datetime import timedelta
from urllib.parse import quote, unquote

from sentinel.access.keys import KeyRequest
from sentinel.console import sessions
from sentinel.console.groups import grants_by_group, seats_for
from sentinel.console.oidc import open_provider
from sentinel.console.protection import HOME, is_derived, local_path
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from sentinel.schemas import codec

ATTEMPT_LIFE = timedelta(minutes=10)


@page("GET", "")
async def home(visit: Visit) -> Html:
    first = "queue" if visit.caller.has_role("reviewer", "auditor") else "memories"
    return visit.redirect(f"{HOME}/{first}")


@page("GET", "/sign-in", public=True)
async def sign_in_form(visit: Visit) -> Html:
    visit.csrf_secret = visit.csrf_secret or secrets.token_hex(32)
    visit.cookies.set("visitor", visit.csrf_secret, sessions.SESSION_LIFE)
    return visit.page(
        "sign_in.html",
        has_provider=bool(visit.services.settings.oidc_issuer),
        next=local_path(visit.query.get("next")),
    )


@page("POST", "/sign-in", public=True, form_page=sign_in_form)
async def sign_in_with_key(visit: Visit) -> Html:
    session = await sessions.session_for_key(visit.journal, visit.form.get("key", "").strip())
    return _signed_in(visit, session, visit.query.get("next"))


@page("GET", "/sign-in/link", public=True, form_page=sign_in_form)
async def sign_in_with_link(visit: Visit) -> Html:
    session = await sessions.session_for_link(visit.journal, visit.query.get("code", ""))
    return _signed_in(visit, session, visit.query.get("next"))


@page("GET", "/sign-in/provider", public=True, form_page=sign_in_form)
async def go_to_provider(visit: Visit) -> Html:
    if not visit.services.settings.oidc_issuer:
        raise NotFoundError("No identity provider is set up. Sign in with a key.")
    attempt = f"{secrets.token_hex(32)}.{quote(local_path(visit.query.get('next')), safe='')}"
    async with open_provider(visit.services.settings) as provider:
        visit.cookies.set("attempt", attempt, ATTEMPT_LIFE)
        return visit.redirect(provider.authorization_url(attempt.partition(".")[0]))


@page("GET", "/sign-in/callback", public=True, form_page=sign_in_form)
async def return_from_provider(visit: Visit) -> Html:
    settings, journal = visit.services.settings, visit.journal
    attempt, _, wanted = visit.cookies.get("attempt").partition(".")
    if not (settings.oidc_issuer and is_derived(visit.query.get("state", ""), attempt, "state")):
        raise UnauthenticatedError("This sign-in took too long, or began in another browser.")
    visit.cookies.clear("attempt")
    if "code" not in visit.query:
        raise UnauthenticatedError("The identity provider didn't sign you in.")
    async with open_provider(settings) as provider:
        identity = await provider.identify(visit.query["code"], attempt)

    grants, namespaces = grants_by_group(settings), await journal.namespaces()
    theirs = (grant for group in identity.groups for grant in grants.get(group, []))
    seats = seats_for(grant for grant in theirs if grant.namespace in namespaces)
    if not seats:
        raise ForbiddenError(
            f"{identity.name} is in no group that has a role in one of this server's namespaces."
        )
    links = []
    for seat in seats:
        fields = {"name": identity.name, "roles": list(seat.roles), "scopes": list(seat.scopes)}
        person = codec.convert(fields, KeyRequest)
        links.append(await sessions.create_link(journal, seat.namespace, person, ATTEMPT_LIFE))
    if len(seats) == 1:
        session = await sessions.session_for_link(journal, links[0].partition("code=")[2])
        return _signed_in(visit, session, unquote(wanted))
    return visit.page("seats.html", name=identity.name, seats=list(zip(seats, links, strict=True)))


@page("POST", "/sign-out")
async def sign_out(visit: Visit) -> Html:
    await sessions.end_session(visit.journal, visit.caller.namespace, visit.cookies.get("session"))
    visit.cookies.clear("session")
    return visit.redirect(f"{HOME}/sign-in", done="signed-out")


def _signed_in(visit: Visit, session: str, wanted: str | None) -> Html:
    visit.cookies.set("session", session, sessions.SESSION_LIFE)
    return visit.redirect(local_path(wanted))


PAGES = [
    home,
    sign_in_form,
    sign_in_with_key,
    sign_in_with_link,
    go_to_provider,
    return_from_provider,
    sign_out,
]
