import secrets
from datetime import timedelta
from urllib.parse import quote, unquote

from sentinel.access import oidc
from sentinel.access.groups import seats_of
from sentinel.access.keys import KeyRequest
from sentinel.console import sessions
from sentinel.console.protection import HOME, derived, is_derived, local_path
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.errors import NotFoundError, UnauthenticatedError
from sentinel.schemas import codec

ATTEMPT_LIFE = timedelta(minutes=10)


@page("GET", "")
async def home(visit: Visit) -> Html:
    first = "queue" if visit.caller.has_role("reviewer", "auditor") else "memories"
    return visit.redirect(f"{HOME}/{first}")


@page("GET", "/sign-in", public=True)
async def sign_in_form(visit: Visit) -> Html:
    _allow_a_form(visit)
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
async def offer_link(visit: Visit) -> Html:
    """Show a button and spend nothing, since chat and mail programs fetch a link to preview it."""
    await sessions.holder_of_link(visit.journal, code := visit.query.get("code", ""))
    _allow_a_form(visit)
    return visit.page("sign_in_link.html", code=code, next=local_path(visit.query.get("next")))


@page("POST", "/sign-in/link", public=True, form_page=sign_in_form)
async def sign_in_with_link(visit: Visit) -> Html:
    session = await sessions.session_for_link(visit.journal, visit.form.get("code", ""))
    return _signed_in(visit, session, visit.query.get("next"))


@page("GET", "/sign-in/provider", public=True, form_page=sign_in_form)
async def go_to_provider(visit: Visit) -> Html:
    if not visit.services.settings.oidc_issuer:
        raise NotFoundError("No identity provider is set up. Sign in with a key.")
    secret, wanted = secrets.token_hex(32), quote(local_path(visit.query.get("next")), safe="")
    url = await oidc.authorization_url(visit.services.settings, _attempt(secret))
    visit.cookies.set("attempt", f"{secret}.{wanted}", ATTEMPT_LIFE)
    return visit.redirect(url)


@page("GET", "/sign-in/callback", public=True, form_page=sign_in_form)
async def return_from_provider(visit: Visit) -> Html:
    settings, journal = visit.services.settings, visit.journal
    secret, _, wanted = visit.cookies.get("attempt").partition(".")
    if not (settings.oidc_issuer and is_derived(visit.query.get("state", ""), secret, "state")):
        raise UnauthenticatedError("This sign-in took too long, or began in another browser.")
    visit.cookies.clear("attempt")
    if "code" not in visit.query:
        raise UnauthenticatedError("The identity provider didn't sign you in.")
    identity = await oidc.identify(settings, visit.query["code"], _attempt(secret))
    seats, codes = seats_of(identity, settings, await journal.namespaces()), []
    for seat in seats:
        fields = {"name": identity.name, "roles": list(seat.roles), "scopes": list(seat.scopes)}
        person = codec.convert(fields, KeyRequest)
        link = await sessions.create_link(journal, seat.namespace, person, ATTEMPT_LIFE)
        codes.append(link.partition("code=")[2])
    if len(seats) == 1:
        session = await sessions.session_for_link(journal, codes[0])
        return _signed_in(visit, session, unquote(wanted))
    _allow_a_form(visit)
    return visit.page(
        "seats.html",
        name=identity.name,
        seats=list(zip(seats, codes, strict=True)),
        next=local_path(unquote(wanted)),
    )


@page("POST", "/sign-out")
async def sign_out(visit: Visit) -> Html:
    await sessions.end_session(visit.journal, visit.caller.namespace, visit.cookies.get("session"))
    visit.cookies.clear("session")
    return visit.redirect(f"{HOME}/sign-in", done="signed-out")


def _attempt(secret: str) -> oidc.SignInAttempt:
    """Derive an attempt from the secret in its cookie, so that any replica can finish it."""
    return oidc.SignInAttempt(*(derived(secret, part) for part in oidc.SignInAttempt._fields))


def _allow_a_form(visit: Visit) -> None:
    """Give someone who isn't signed in the cookie that a form's CSRF token comes from."""
    visit.csrf_secret = visit.csrf_secret or secrets.token_hex(32)
    visit.cookies.set("visitor", visit.csrf_secret, sessions.SESSION_LIFE)


def _signed_in(visit: Visit, session: str, wanted: str | None) -> Html:
    visit.cookies.set("session", session, sessions.SESSION_LIFE)
    return visit.redirect(local_path(wanted))


PAGES = [
    home,
    sign_in_form,
    sign_in_with_key,
    offer_link,
    sign_in_with_link,
    go_to_provider,
    return_from_provider,
    sign_out,
]
