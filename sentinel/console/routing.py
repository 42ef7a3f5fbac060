"""Pages as plain functions of a `Visit` and their path parameters, behind the API's own limits."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, urlsplit, urlunsplit

from litestar import Request
from litestar.handlers import HTTPRouteHandler

from sentinel.access.credentials import authenticate
from sentinel.api.problems import problem_headers, problem_of, problem_response
from sentinel.console.fields import Fields
from sentinel.console.protection import HEADERS, HOME, check_csrf, local_path
from sentinel.console.visit import Html, Visit
from sentinel.errors import NotFoundError, SentinelError, UnauthenticatedError
from sentinel.schemas import codec

View = Callable[..., Awaitable[Html]]


@dataclass(frozen=True)
class Page:
    """A page or a form's target.

    If a form is refused, `form_page` is shown with the reason and with what was typed.

    A page that `takes_file` finds the rest of its form in `request.form()`.
    """

    method: Literal["GET", "POST"]
    path: str
    view: View
    public: bool = False
    form_page: "Page | None" = None
    takes_file: bool = False

    def handler(self) -> HTTPRouteHandler:
        async def handle(request: Request[Any, Any, Any]) -> Html:
            visit = Visit(request)
            try:
                visit.csrf_secret = visit.cookies.get("visitor")
                if not self.public and not await _is_signed_in(visit):
                    sign_in = visit.redirect(f"{HOME}/sign-in", next=self._way_back(visit))
                    return _protected(sign_in, visit)
                with request.app.state.admission.admit(None if self.public else visit.caller):
                    return _protected(await self._answer(visit), visit)
            except Exception as error:
                return _error_page(visit, error)

        path = re.sub(r"{(\w+)}", r"{\1:str}", HOME + self.path)
        return HTTPRouteHandler(path, http_method=self.method, status_code=200)(handle)

    async def _answer(self, visit: Visit) -> Html:
        visit.query = Fields(visit.request.scope["query_string"])
        if self.method == "POST":
            await self._read_form(visit)
        in_path = codec.convert(visit.request.path_params, dict[str, str])
        try:
            return await self.view(visit, **in_path)
        except SentinelError as error:
            if self.form_page is None:
                raise
            visit.refusal = problem_of(error)
            response = await self.form_page.view(visit, **in_path)
            response.headers.update(problem_headers(visit.refusal, error))
            return response

    async def _read_form(self, visit: Visit) -> None:
        if self.takes_file:
            token = str((await visit.request.form()).get("csrf", ""))
        else:
            visit.form = Fields(await visit.request.body())
            token = visit.form.get("csrf", "")
        check_csrf(visit.request, token, visit.csrf_secret)

    def _way_back(self, visit: Visit) -> str | None:
        """Return the page to come back to after signing in: for a form, the one it was on."""
        if self.method != "GET":
            referrer = urlsplit(visit.request.headers.get("referer", ""))
            return local_path(urlunsplit(("", "", referrer.path, referrer.query, "")))
        if not self.path:
            return None
        path, query = quote(visit.request.scope["path"]), visit.request.scope["query_string"]
        return f"{path}?{quote(query, safe='%&=+')}" if query else path


def page(method: Literal["GET", "POST"], path: str, **options: Any) -> Callable[[View], Page]:
    return lambda view: Page(method, path, view, **options)


def page_or_problem(request: Request[Any, Any, Any], error: Exception) -> Html:
    """The answer to an error that no handler caught: a page within the console, else JSON."""
    if not f"{request.scope['path']}/".startswith(f"{HOME}/"):
        return problem_response(request, error)
    if getattr(error, "status_code", None) == NotFoundError.status:
        error = NotFoundError("The console has no page at this address.")
    return _error_page(Visit(request), error)


async def _is_signed_in(visit: Visit) -> bool:
    services, session = visit.services, visit.cookies.get("session")
    try:
        visit.caller = await authenticate(services.database, session, ["session"], services.clock())
    except UnauthenticatedError:
        return False
    visit.csrf_secret = session
    await services.limits.count_request(visit.caller)
    return True


def _error_page(visit: Visit, error: Exception) -> Html:
    visit.refusal = problem_of(error)
    response = visit.page("error.html")
    response.headers.update(problem_headers(visit.refusal, error))
    return _protected(response, visit)


def _protected(response: Html, visit: Visit) -> Html:
    response.headers.update(HEADERS | response.headers)
    response.cookies.extend(visit.cookies.changed)
    return response
