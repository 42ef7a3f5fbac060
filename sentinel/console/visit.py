"""One request to the console, as a page sees it."""

from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from litestar import Request, Response

from sentinel.api.problems import Problem
from sentinel.console.protection import Cookies, derived
from sentinel.console.rendering import address, render
from sentinel.errors import MalformedInputError
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.wiring import Services

T = TypeVar("T")
Html = Response[Any]

MOST_FIELDS = 500
# A redirect names its message, so that a link can't put words in the console's mouth.
NOTICES = {
    "reviewed": "Your verdict is recorded.",
    "reviewed-next": "Your verdict is recorded. This is the next item in the queue.",
    "assigned": "The assignment is saved.",
    "feedback": "Your feedback is recorded.",
    "reaffirmed": "The memory is reaffirmed.",
    "retracted": "The memory is retracted. Approvals that cited it have reopened.",
    "saved": "The settings are saved.",
    "replayed": "The delivery will be sent again.",
    "signed-out": "You are signed out.",
}


class Fields(dict[str, str]):
    """A form or a query string, without the fields left blank."""

    def __init__(self, encoded: bytes = b"") -> None:
        try:
            pairs = parse_qsl(encoded.decode(), max_num_fields=MOST_FIELDS, errors="strict")
        except ValueError as error:
            raise MalformedInputError("The form isn't UTF-8, or has too many fields.") from error
        super().__init__(
            codec.convert(
                {name: text.replace("\r\n", "\n") for name, text in pairs if text.strip()},
                dict[str, str],
            )
        )

    def read(self, kind: type[T], **more: object) -> T:
        """The fields that the struct `kind` has."""
        names = kind.__struct_fields__  # type: ignore[attr-defined]
        given = {name: self[name] for name in names if name in self}
        return codec.convert(given | more, kind, strict=False)


class Visit:
    """`refusal` is why the form that was just sent failed, when its page is shown again."""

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

    def redirect(
        self, path: str, query: Mapping[str, object] | None = None, **more: object
    ) -> Html:
        return Response(b"", status_code=303, headers={"Location": address(path, query, **more)})
