import json

import pytest

from sentinel.console.groups import Grant, Seat, seats_for
from sentinel.errors import SetupError
from tests.support.console import Console, words
from tests.support.oidc import local_provider, new_key, provider_settings

GROUPS = {
    "pune-risk": {"namespace": "acme", "roles": ["reviewer"], "scopes": ["site:pune"]},
    "audit": {"namespace": "acme", "roles": ["auditor"], "scopes": ["*"]},
}


@pytest.fixture(scope="module")
def provider():
    with local_provider() as running:
        yield running


@pytest.fixture
async def sentinel(start, provider):
    started = await start(**provider_settings(provider, "http://127.0.0.1", GROUPS))
    await started.services.journal.create_namespace("acme")
    return started


async def callback(console, provider, groups, claims=(), **forged):
    provider.add_person("u1", email="lead@acme.test", groups=groups, **dict(claims))
    sent = await console.get("/sign-in/provider?next=/console/overview", follow_redirects=False)
    return provider.authorize(sent.headers["location"], "u1", **forged)


async def test_groups_give_roles_and_scopes(sentinel, provider):
    console = Console(sentinel)

    page = await console.get(await callback(console, provider, ["pune-risk", "staff"]))

    assert page.url.path == "/console/overview"
    assert "lead@acme.test reviewer in acme" in words(page)
    (known,) = await sentinel.sql("SELECT scopes FROM signed_in_reviewers WHERE namespace = $1")
    assert known["scopes"] == ["site:pune"]


async def test_two_sets_of_rights_are_a_choice(sentinel, provider):
    console = Console(sentinel)

    page = await console.read(await callback(console, provider, ["pune-risk", "audit"]))

    assert "Auditor in acme Every scope Auditor, reviewer in acme site:pune" in page


async def test_an_unverified_email_is_not_a_name(sentinel, provider):
    console = Console(sentinel)
    back = await callback(console, provider, ["audit"], {"email_verified": False})

    assert "u1 auditor in acme" in await console.read(back)


async def test_somebody_in_no_mapped_group_stays_out(sentinel, provider):
    console = Console(sentinel)

    assert "no group" in await console.read(await callback(console, provider, ["staff"]), 403)


@pytest.mark.parametrize("parameter", ["state", "nonce", "code_challenge"])
async def test_another_attempts_answer_is_refused(sentinel, provider, parameter):
    console = Console(sentinel)
    back = await callback(console, provider, ["audit"], **{parameter: "x" * 43})

    assert "Not signed in" in await console.read(back, 401)
    assert "sentinel-session" not in console.cookies


async def test_a_token_for_another_client_time_issuer_or_key_is_refused(sentinel, provider):
    wrong = {"aud": "other", "azp": "other", "exp": 1, "iss": "other", "signed_with": new_key()}
    for claim in wrong.items():
        console = Console(sentinel)
        back = await callback(console, provider, ["audit"], [claim])

        assert "didn't pass its checks" in await console.read(back, 401), claim


async def test_groups_missing_from_the_token_are_read_from_userinfo(sentinel, provider):
    console = Console(sentinel)
    provider.add_person("u2", userinfo={"groups": ["audit"], "email": "audit@acme.test"})
    sent = await console.get("/sign-in/provider", follow_redirects=False)

    page = await console.read(provider.authorize(sent.headers["location"], "u2"))

    assert "audit@acme.test auditor in acme" in page


async def test_the_answer_is_no_use_in_another_browser(sentinel, provider):
    back = await callback(Console(sentinel), provider, ["audit"])

    assert "another browser" in await Console(sentinel).read(back, 401)


async def test_a_bad_mapping_stops_the_start(start, provider):
    settings = provider_settings(provider, "http://127.0.0.1", {})
    with pytest.raises(SetupError, match="SENTINEL_OIDC_GROUPS"):
        await start(**settings | {"oidc_groups": json.dumps({"risk": {"roles": ["boss"]}})})


def test_a_role_gathers_its_own_scopes_only():
    def grant(role, *scopes):
        return Grant(namespace="acme", roles=[role], scopes=list(scopes))

    seats = seats_for([grant("reviewer", "a"), grant("reviewer", "b"), grant("writer", "c")])

    assert seats == [
        Seat("acme", frozenset({"reviewer"}), frozenset("ab")),
        Seat("acme", frozenset({"writer"}), frozenset("c")),
    ]
