"""A customer's site on a second origin, under a strict CSP, and a browser tab that shows it."""

import asyncio
import os
from pathlib import Path

from litestar import Litestar, Response, get, post
from litestar.exceptions import NotAuthorizedException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from tests.support.frontend import token_for

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>A customer's page</title>
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">
<link rel="stylesheet" href="/page.css"><script type="module" src="{}/v1/decision.js"></script>
<sentinel-decision token-url="/token"></sentinel-decision>"""
_POLICY = (
    "default-src 'none'; script-src 'self' {0}; connect-src 'self' {0}; style-src 'self'; "
    "img-src data:; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_RUN = """
const [url, given, done] = arguments;
import(`${url}/v1/client.js`).then(async (client) => {
  const element = document.querySelector("sentinel-decision"), root = element.shadowRoot;
  const sentinel = window.sentinel ??= new client.Sentinel({ tokenUrl: "/token" });
  const failure = (promise) => promise.then(() => "no failure", (error) => ({
    ...error, name: error.name, isOurs: error instanceof client.SentinelError }));
  const all = async (items) => {
    const found = [];
    for await (const item of items) found.push(item);
    return found;
  };
  const until = async (holds) => {
    while (!holds()) await new Promise((tick) => setTimeout(tick, 10));
  };
  BODY
}).then((value) => done({ value }), (error) => done({ error: String(error.stack ?? error) }));
"""


class Site:
    """Set `sentinel_url` and `key_holder` before a page is opened."""

    def __init__(self):
        self.sentinel_url = self.key_holder = None
        self.tokens_issued = 0
        self.signed_in = "user-17"
        self.script = ""

        @get("/")
        async def page() -> Response:
            policy = {"Content-Security-Policy": _POLICY.format(self.sentinel_url)}
            return Response(_PAGE.format(self.sentinel_url), media_type="text/html", headers=policy)

        @get("/page.css", media_type="text/css")
        async def styles() -> str:
            return "body { max-width: 44rem; margin: 1rem auto; font: 16px system-ui }"

        @post("/token")
        async def token() -> dict[str, str]:
            self.tokens_issued += 1
            if not self.signed_in:
                raise NotAuthorizedException
            return {"token": await token_for(self.key_holder, self.signed_in, expires_in=60)}

        @get("/app.js", media_type="text/javascript")
        async def script() -> str:
            return self.script

        self.app = Litestar([page, styles, token, script], openapi_config=None, logging_config=None)


class Gateway:
    """Stands before Sentinel as a proxy would. Each of `faults` spoils one call to the API."""

    def __init__(self, app):
        self.app = app
        self.faults, self.calls = [], []

    async def __call__(self, scope, receive, send):
        handle = self.app
        if scope["path"].startswith("/v1/namespaces") and scope["method"] != "OPTIONS":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            self.calls.append(headers | {"at": asyncio.get_running_loop().time()})
            if self.faults:
                handle = self.faults.pop(0)(self.app)
        await handle(scope, receive, send)


def answering(status, retry_after=None):
    headers = {"access-control-allow-origin": "*", "access-control-expose-headers": "retry-after"}
    headers |= {"retry-after": str(retry_after)} if retry_after else {}
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]

    async def answer(_scope, _receive, send):
        await send({"type": "http.response.start", "status": status, "headers": raw})
        await send({"type": "http.response.body", "body": b"<h1>From a proxy</h1>"})

    return lambda _app: answer


def cut_short(*, stays_open):
    """The work is done, but the answer stops in its first line."""

    def around(app):
        async def answer(scope, receive, send):
            is_cut = asyncio.Event()

            async def send_some(message):
                if message.get("body") and not is_cut.is_set():
                    await send({**message, "body": message["body"][:10], "more_body": True})
                    is_cut.set()
                elif not is_cut.is_set():
                    await send(message)

            working = asyncio.create_task(app(scope, receive, send_some))
            await (working if stays_open else is_cut.wait())
            working.cancel()

        return answer

    return around


def trickling(app):
    """The answer in pieces that split lines and characters."""

    async def answer(scope, receive, send):
        async def send_slowly(message):
            body = message.get("body", b"")
            for at in range(0, len(body), 7):
                await send({**message, "body": body[at : at + 7], "more_body": True})
                await asyncio.sleep(0.001)
            await send({**message, "body": b""})

        await app(scope, receive, send_slowly)

    return answer


class Tab:
    """Selenium blocks, so it works in a thread while the servers answer in this one."""

    def __init__(self, driver, sentinel_url):
        self.driver, self.sentinel_url = driver, sentinel_url

    async def open(self, url):
        await asyncio.to_thread(self.driver.get, url)

    async def reload(self):
        await asyncio.to_thread(self.driver.refresh)

    async def click(self, label):
        """Presses the component's button or fold that has this label, once it is there."""
        await self.run(
            """const find = () => [...root.querySelectorAll("button, summary")]
              .find((one) => one.textContent === given.label);
            await until(find);
            find().click()""",
            label=label,
        )

    async def submit(self, question):
        await self.run("root.querySelector('#question').value = given.typed", typed=question)
        await self.click("Ask")

    async def run(self, body, **given):
        """`body` is that of an async function, with the names that `_RUN` gives it."""
        script = _RUN.replace("BODY", body)
        outcome = await asyncio.to_thread(
            self.driver.execute_async_script, script, self.sentinel_url, given
        )
        assert "error" not in outcome, outcome["error"]
        return outcome.get("value")

    async def press(self, *keys):
        await asyncio.to_thread(ActionChains(self.driver).send_keys(*keys).perform)

    async def reaches(self, state):
        """The text that the component then shows."""
        await self.run("await until(() => element.getAttribute('state') === given.to)", to=state)
        return await self.text()

    async def text(self):
        return await self.run("return root.querySelector('article').innerText")

    async def screenshot(self, name):
        """Kept only if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            body = self.driver.find_element(By.TAG_NAME, "body")
            await asyncio.to_thread(body.screenshot, str(Path(folder, f"{name}.png")))
