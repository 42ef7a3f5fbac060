import asyncio

import pytest

from sentinel.console.protection import local_path
from tests.support.console import Console, link_for, signed_in, words
from tests.support.harness import ok, refused


async def test_signing_in_returns_to_the_page_that_was_wanted(sentinel, reviewer):
    console = Console(sentinel)
    form = await console.get("/queue?risk_level=HIGH")

    page = await console.post(form.url, data={"csrf": console.csrf, "key": reviewer.key})

    assert page.url.raw_path == b"/console/queue?risk_level=HIGH"
    assert "risk-lead" in words(page)
    assert reviewer.key not in str(console.cookies)
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert page.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    "wanted",
    [
        "//other.test",
        "https://other.test",
        "/console/../..//other.test",
        "/console\\x",
        "/console\n",
    ],
)
def test_only_console_pages_are_returned_to(wanted):
    assert local_path(wanted) == "/console"


@pytest.mark.parametrize(
    ("url", "is_secure"),
    [("http://127.0.0.1:8000", False), ("https://127.0.0.1", True), ("http://desk.test", True)],
)
async def test_cookies_are_secure_except_over_plain_http_to_this_machine(sentinel, url, is_secure):
    link = await link_for(sentinel, "reviewer")

    cookie = (await sentinel.anonymous.get(url + link)).headers["set-cookie"]

    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert ("Secure" in cookie, cookie.startswith("__Host-")) == (is_secure, is_secure)


async def test_only_a_key_signs_in_and_a_session_is_no_key(sentinel, admin):
    token = ok(await admin.post("/tokens", json={"subject": "user-1"}), 201)["token"]
    session = (await signed_in(sentinel, admin)).cookies["sentinel-session"]

    for secret in (token, session, "snt_acme_0", ""):
        assert "Not signed in" in await Console(sentinel).sign_in(secret, 401)
    refused(await sentinel.bearer(session).get("/queue"), 401)


@pytest.mark.parametrize("end", ["revoked", "expired", "signed out"])
async def test_a_session_ends(sentinel, admin, reviewer, end):
    console = await signed_in(sentinel, reviewer)
    kept = dict(console.cookies)
    if end == "revoked":
        (key,) = [key for key in await admin.items("/keys") if key["name"] == "risk-lead"]
        ok(await admin.delete(f"/keys/{key['id']}"))
    elif end == "expired":
        sentinel.clock.advance(hours=12)
    else:
        assert "signed out" in await console.submit("/sign-out")

    console.cookies = kept
    assert (await console.get("/queue")).url.path == "/console/sign-in"


async def test_a_link_works_once_and_not_for_long(sentinel):
    link, late = [(await link_for(sentinel, "reviewer")).removeprefix("/console") for _ in "12"]

    pages = await asyncio.gather(*(Console(sentinel).follow_link(link) for _ in range(3)))

    assert sorted(page.status_code for page in pages) == [200, 401, 401]
    sentinel.clock.advance(minutes=16)
    assert "expired" in await Console(sentinel).read(late, 401)


async def test_a_preview_of_a_link_neither_spends_it_nor_gets_a_session(sentinel):
    link, preview = await link_for(sentinel, "reviewer"), Console(sentinel)

    assert "risk-lead" not in await preview.read(link.removeprefix("/console"))

    assert "sentinel-session" not in preview.cookies
    assert "risk-lead" in words(await Console(sentinel).follow_link(link))


async def test_a_large_form_from_someone_who_is_not_signed_in_is_refused(sentinel):
    assert "1 MiB" in await Console(sentinel).sign_in("a" * 2**20, 413)


async def test_the_command_prints_a_link(sentinel, admin, command):
    arguments = "sign-in -n acme --name privacy-lead --role reviewer --url http://127.0.0.1"

    link = await asyncio.to_thread(command, *arguments.split())

    assert "privacy-lead" in words(await Console(sentinel).follow_link(link.strip()))


async def test_a_form_needs_this_sessions_token_and_this_site(sentinel, admin):
    console, other = await signed_in(sentinel, admin), await signed_in(sentinel, admin)

    for token, site in [
        ("", "same-origin"),
        (other.csrf, "same-origin"),
        (console.csrf, "same-site"),
    ]:
        form = {"csrf": token, "legal_hold": "true"}
        sent = await console.post(
            "/settings/legal-hold", data=form, headers={"Sec-Fetch-Site": site}
        )
        assert "another site" in words(sent, 403)

    assert ok(await admin.get("/settings"))["legal_hold"] is False
    assert "no cookie" in await Console(sentinel).submit("/sign-in", 403, key=admin.key)


async def test_the_keys_rate_limit_and_the_bound_in_flight_apply(start):
    sentinel = await start(rate_limit=3, max_requests_in_flight=1)
    reviewer = await sentinel.user("reviewer")
    console = await signed_in(sentinel, reviewer)
    ok(await reviewer.get("/queue"))

    limited = await console.get("/queue")

    assert "in a minute" in words(limited, 429) and limited.headers["retry-after"]
    with sentinel.app.state.admission.admit(None):
        assert "in flight" in await console.read("/sign-in", 503)
