"""The nginx configuration in the docs, in front of a server, over HTTPS."""

import re
import ssl
from pathlib import Path

import httpx
import pytest

from tests.support.certificates import self_signed
from tests.support.frontend import INCIDENT, QUESTION, HeldReply, events_of
from tests.support.harness import NAMESPACE, User, ok, refused
from tests.support.listening import listening
from tests.support.servers import Server, programs

pytestmark = pytest.mark.slow
OPERATIONS = Path(__file__).parents[2] / "docs/operations.md"


class Nginx(Server):
    refuses_root = True

    def __init__(self, upstream):
        super().__init__()
        self.upstream, self.url = upstream, f"https://127.0.0.1:{self.port}"

    def prepare(self):
        self.certificate, key = self_signed(self.folder)
        (site,) = re.findall(r"```nginx\n(.*?)```", OPERATIONS.read_text(), re.DOTALL)
        for written, here in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/ssl/sentinel.crt": self.certificate,
            "/etc/ssl/sentinel.key": key,
            "http://127.0.0.1:8000": self.upstream,
        }.items():
            assert written in site
            site = site.replace(written, str(here))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {self.folder / kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {site} }}"
        )

    def command(self):
        folder = programs("nginx").parent
        program = next(
            path for path in (folder / "sbin/nginx", folder / "bin/nginx") if path.exists()
        )
        return [program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


@pytest.fixture
async def outside(sentinel, model, admin):
    """The admin, as a client of nginx."""
    async with listening(sentinel.app) as upstream:
        with Nginx(upstream) as nginx:
            trusting = ssl.create_default_context(cafile=nginx.certificate)
            async with User(nginx.url, NAMESPACE, admin.key, verify=trusting) as user:
                yield user


async def test_each_event_of_a_stream_arrives_as_it_is_sent(outside, model):
    await outside.write(INCIDENT)
    model.says(reply := HeldReply())
    streamed, names = {"Accept": "text/event-stream", "Accept-Encoding": "gzip"}, []

    request = outside.stream("POST", "/decisions", json={"question": QUESTION}, headers=streamed)
    async with request as response:
        async for name, data in events_of(response):
            names.append(name)
            if name == ":":
                reply.release()
            last = data

    assert (names[:2], names[-1]) == (["history", ":"], "decision")
    assert last["citations"][0]["memory_id"] == INCIDENT["id"]


async def test_the_largest_body_gets_through_and_the_console_signs_in(outside):
    largest = b'{"memories": [{"text": "a"}]}'.ljust(16 * 2**20)
    ok(await outside.post("/memories", content=largest))
    assert "16 MiB" in refused(await outside.post("/memories", content=largest + b" "), 413)

    sign_in = outside.base_url.join("/console/sign-in")
    csrf = re.search(r'name="csrf" value="(\w+)"', (await outside.get(sign_in)).text)[1]
    form = {"csrf": csrf, "key": outside.key}
    page = await outside.post(sign_in, data=form, follow_redirects=True)

    assert (page.status_code, page.url.scheme) == (httpx.codes.OK, "https")
    assert "sign-in" not in page.url.path and "__Host-sentinel-session" in outside.cookies
