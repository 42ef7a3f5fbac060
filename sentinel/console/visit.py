"""One request to the console, as a page sees it."""

import secrets
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from litestar import Request, Response

from sentinel.api.problems import Problem
from sentinel.console.fields import Fields, fingerprint
from sentinel.console.protection import Cookies, derived
from sentinel.console.rendering import address, render
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt, once
from sentinel.errors import ConflictError, ForbiddenError, NotFoundError
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.wiring import Services

T = TypeVar("T")
Html = Response[Any]

_MOST_DECISIONS_NAMED = 60
# A redirect names its message, so that a link can't put words in the console's mouth.
NOTICES = {
    "reviewed": "Your verdict is recorded.",
    "reviewed-next": "Your verdict is recorded. This is the next item in the queue.",
    "assigned": "The assignment is saved.",
    "feedback": "Your feedback is recorded.",
    "reaffirmed": "The memory is reaffirmed.",
    "retracted": "The memory is retracted. Any ruling that rested on it has reopened.",
    "saved": "The settings are saved.",
    "asked": "Your question is logged.",
    "added": "The memory is added.",
    "edited": "The change is saved as a new version.",
    "replaced": "The new edition is saved.",
    "withdrawn": "The memory is withdrawn. Any ruling that rested on it has reopened.",
    "restored": "The memory is in force again.",
    "revoked": "The key is revoked, with its tokens and sessions.",
    "removed": "The webhook is removed.",
    "replayed": "The delivery will be sent again now.",
    "signed-out": "You are signed out.",
}


class Visit:
    """A request and its signed-in caller.

    `refusal` is why the form that was just sent failed, when its page is shown again.
    """

    caller: Caller

    def __init__(self, request: Request[Any, Any, Any]) -> None:
        self.request = request
        self.services: Services = request.app.state.services
        self.journal = self.services.journal
        self.cookies = Cookies(request)
        self.query = Fields()
        self.form = Fields()
        self.csrf_secret = ""
        self.refusal: Problem | None = None

    def page(self, template: str, **values: object) -> Html:
        body = render(
            template,
            viewer=getattr(self, "caller", None),
            csrf=derived(self.csrf_secret, "csrf"),
            nonce=secrets.token_hex(8),
            path=self.request.scope["path"],
            query={name: text for name, text in self.query.items() if name != "done"},
            form=self.form,
            now=self.services.clock(),
            refusal=self.refusal,
            notice=None if self.refusal else NOTICES.get(self.query.get("done", "")),
            **values,
        )
        status = self.refusal.status if self.refusal else 200
        return Response(body, status_code=status, media_type="text/html")

    async def once(
        self,
        perform: Callable[[IdempotencyReceipt], Awaitable[T]],
        replay: Callable[[str], Awaitable[T]],
    ) -> T:
        """Act on a form once, however often it is sent unchanged. A repeat gets `replay`."""
        if "nonce" not in self.form:
            return await perform(UNKEYED)
        sent = codec.encode(dict(self.form))
        key = fingerprint(sent.decode())
        return await once(self.services.database, self.caller, key, sent, perform, replay)

    async def decisions(self, ids: Iterable[str]) -> dict[str, Decision]:
        """Read the first of these that the caller may, so that a page can name their questions."""
        found = {}
        for decision_id in list(dict.fromkeys(ids))[:_MOST_DECISIONS_NAMED]:
            with suppress(NotFoundError, ForbiddenError):
                found[decision_id] = await self.services.decisions.get(self.caller, decision_id)
        return found

    def redirect(
        self, path: str, query: Mapping[str, object] | None = None, **more: object
    ) -> Html:
        return Response(b"", status_code=303, headers={"Location": address(path, query, **more)})


def saved_as(name: str) -> dict[str, str]:
    """Return the header that makes an answer a download."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


@contextmanager
def told_of_a_colleague(seen: str | None, current: int) -> Iterator[None]:
    """Put a conflict in a person's words, where the form was of an earlier revision."""
    try:
        yield
    except ConflictError as error:
        if seen == str(current):
            raise
        raise ConflictError(
            "This changed while you had it open. It is shown here as it now stands, and what you "
            "typed is kept. Read it before you send yours again."
        ) from error
