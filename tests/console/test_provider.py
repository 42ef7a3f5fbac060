import json
import re

import pytest
from msgspec.structs import replace

from sentinel.access.groups import Grant, Seat, seats_for
from sentinel.access.oidc import CALLBACK, probe_provider
from sentinel.errors import SetupError, UnavailableError
from tests.support.console import Console, words
from tests.support.oidc import IndependentProvider, local_provider, new_key, provider_settings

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
    usual = {"email": "lead@acme.test", "email_verified": True, "groups": groups}
    sent_claims = usual | dict(claims)
    provider.add_person("u1", **{name: it for name, it in sent_claims.items() if it is not None})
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

    page = await console.get(await callback(console, provider, ["pune-risk", "audit"]))

    assert "Auditor in acme Every scope Auditor, reviewer in acme site:pune" in words(page)
    code = re.findall(r'name="code" value="(\w+)"', page.text)[1]
    assert "auditor, reviewer in acme" in await console.submit("/sign-in/link", code=code)


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email_verified": False}, "is verified"),
        ({"email_verified": "false"}, "is verified"),
        ({"email_verified": None}, "is verified"),
        ({"email": None}, "no usable `email`"),
        (
            {"email_verified": None, "userinfo": {"email_verified": True}},
            "is verified",
        ),
        ({"groups": None}, "no usable `groups` claim. It sent: aud, email, email_verified,"),
        ({"groups": None, "_claim_names": {"groups": "src1"}}, "too many groups"),
        ({"groups": ["staff", "/eng/audit"]}, "named: staff, /eng/audit"),
    ],
    ids=str,
)
async def test_without_a_sure_name_or_a_role_sign_in_is_refused_with_the_cause(
    sentinel, provider, claims, cause
):
    console = Console(sentinel)

    assert cause in await console.read(await callback(console, provider, ["audit"], claims), 403)
    assert "sentinel-session" not in console.cookies


@pytest.mark.parametrize(
    ("name_claim", "groups_claim", "claims", "name"),
    [
        ("oid", "roles", {"oid": "7f3a", "roles": ["audit"], "email_verified": None}, "7f3a"),
        ("email", "hd", {"hd": "audit"}, "lead@acme.test"),
        ("email", "groups", {"groups": ["/audit"]}, "lead@acme.test"),
        ("sub", "realm_access.roles", {"realm_access": {"roles": ["audit"]}}, "u1"),
    ],
    ids=["entra", "google", "keycloak-groups", "keycloak-roles"],
)
async def test_each_provider_s_own_claims_can_be_named(
    start, sentinel, provider, name_claim, groups_claim, claims, name
):
    settings = provider_settings(provider, "http://127.0.0.1", GROUPS)
    named = await start(**settings, oidc_name_claim=name_claim, oidc_groups_claim=groups_claim)
    console = Console(named)

    page = await console.read(await callback(console, provider, None, claims))

    assert f"{name} auditor in acme" in page


async def test_somebody_who_signs_in_cannot_review_what_they_asked_with_a_token(
    sentinel, provider, admin
):
    token = (await admin.post("/tokens", json={"subject": "lead@acme.test", "scopes": []})).json()
    asked = await sentinel.bearer(token["token"]).ask("Should we renew Acme?")
    console = Console(sentinel)
    await console.read(await callback(console, provider, ["pune-risk"]))

    verdict = {"verdict": "approve", "rationale": "Fine.", "revision": 0}
    assert "own question" in await console.submit(
        f"/decisions/{asked['id']}/review", 403, **verdict
    )


@pytest.mark.slow
async def test_sign_in_and_the_probe_work_with_an_independent_provider(start, sentinel):
    with IndependentProvider() as provider:
        settings = provider_settings(provider, "http://127.0.0.1", GROUPS)
        ours = await start(**settings | provider.register(f"http://127.0.0.1{CALLBACK}"))

        async def sign_in(status, **claims):
            provider.add_person("u1", email="lead@acme.test", groups=["audit"], **claims)
            console = Console(ours)
            sent = await console.get("/sign-in/provider", follow_redirects=False)
            return await console.read(provider.authorize(sent.headers["location"], "u1"), status)

        assert "lead@acme.test auditor in acme" in await sign_in(200, email_verified=True)
        assert "is verified" in await sign_in(403)
        assert "1 signing key" in await probe_provider(ours.services.settings)
        with pytest.raises(SetupError, match="SENTINEL_OIDC_CLIENT_SECRET"):
            await probe_provider(replace(ours.services.settings, oidc_client_secret="wrong"))
    with pytest.raises(UnavailableError, match="SENTINEL_OIDC_ISSUER"):
        await probe_provider(ours.services.settings)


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
    claims = {"groups": ["audit"], "email": "audit@acme.test", "email_verified": True}
    provider.add_person("u2", userinfo=claims)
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
