"""The console over plain HTTP, and served on a port for a browser."""

import asyncio
import html
import re
import socket
from contextlib import asynccontextmanager

import httpx
import lxml.html
import uvicorn

from sentinel.access.keys import KeyRequest
from sentinel.console.sessions import create_link
from tests.support.harness import NAMESPACE


class Console(httpx.AsyncClient):
    """Keeps cookies, follows redirects, and sends forms with the last page's CSRF token."""

    def __init__(self, sentinel, base_url="http://127.0.0.1"):
        super().__init__(
            transport=sentinel.transport, base_url=f"{base_url}/console", follow_redirects=True
        )
        self.csrf = ""

    async def send(self, *arguments, **options):
        response = await super().send(*arguments, **options)
        if token := re.search(r'name="csrf" value="(\w+)"', response.text):
            self.csrf = token[1]
        return response

    async def read(self, path, status=200, **query):
        return words(await self.get(path, params=query or None), status)

    async def submit(self, path, status=200, /, **fields):
        return words(await self.post(path, data={"csrf": self.csrf, **fields}), status)

    async def form(self, path, action=None):
        """The fields that a page's form would send if nobody touched it."""
        page = lxml.html.fromstring((await self.get(path)).text)
        (form,) = (
            one
            for one in page.forms
            if one.method == "POST" and one.get("action", "").endswith(action or path)
        )
        outside = page.xpath("//input[@form=$id][@checked]", id=form.get("id", ""))
        return dict(form.form_values()) | {one.name: one.get("value", "on") for one in outside}

    async def sign_in(self, key, status=200):
        await self.get("/sign-in")
        return await self.submit("/sign-in", status, key=key)

    async def follow_link(self, link):
        """Open a sign-in link and press its button."""
        await self.get(link.removeprefix("/console"))
        form = {"csrf": self.csrf, "code": httpx.URL(link).params["code"]}
        return await self.post("/sign-in/link", data=form)


async def signed_in(sentinel, user):
    console = Console(sentinel)
    await console.sign_in(user.key)
    return console


def words(response, status=200):
    """A page's text, as one line."""
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
    assert response.status_code == status, text
    assert response.headers["content-type"].startswith("text/html")
    return text


async def link_for(sentinel, *roles, name="risk-lead", namespace=NAMESPACE):
    await sentinel.services.journal.create_namespace(namespace)
    person = KeyRequest(name=name, roles=list(roles))
    return await create_link(sentinel.services.journal, namespace, person)


def listener():
    """A socket on a free port, and its URL."""
    listening = socket.create_server(("127.0.0.1", 0))
    return listening, f"http://127.0.0.1:{listening.getsockname()[1]}"


@asynccontextmanager
async def serving(sentinel, listening):
    """On the test's own loop, so a browser must be driven from a thread."""
    config = uvicorn.Config(sentinel.app, lifespan="off", log_config=None, ws="none")
    server = uvicorn.Server(config)
    running = asyncio.create_task(server.serve([listening]))
    try:
        yield
    finally:
        server.should_exit = server.force_exit = True
        await running
