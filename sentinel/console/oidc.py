"""OpenID Connect's authorization code flow, with state, a nonce and PKCE.

All three are derived from one random `attempt` that the browser holds in a cookie, so any replica
can finish a sign-in that another began.
"""

import base64
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import httpx
import msgspec
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from msgspec import Struct

from sentinel.console.groups import grants_by_group
from sentinel.console.protection import derived
from sentinel.errors import SetupError, UnauthenticatedError, UnavailableError
from sentinel.settings import Settings, variable_name

CALLBACK = "/console/sign-in/callback"
TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 60
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]


class Identity(Struct):
    name: str
    groups: list[str]


class _Discovered(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _Tokens(Struct):
    id_token: str
    access_token: str


def check_oidc_settings(settings: Settings) -> None:
    if settings.oidc_issuer:
        for name in ("oidc_client_id", "oidc_groups", "public_url"):
            if not getattr(settings, name):
                raise SetupError(f"SENTINEL_OIDC_ISSUER needs {variable_name(name)} too.")
        grants_by_group(settings)


class Provider:
    def __init__(self, settings: Settings, http: httpx.AsyncClient, found: _Discovered) -> None:
        self._settings, self._http, self._found = settings, http, found
        self._client_id = settings.oidc_client_id or ""
        self._redirect_uri = (settings.public_url or "").rstrip("/") + CALLBACK

    def authorization_url(self, attempt: str) -> str:
        challenge = hashlib.sha256(derived(attempt, "verifier").encode()).digest()
        groups = " groups" if "groups" in self._found.scopes_supported else ""
        query = {
            "response_type": "code",
            "client_id": self._client_id,
            "redirect_uri": self._redirect_uri,
            "scope": f"openid email profile{groups}",
            "state": derived(attempt, "state"),
            "nonce": derived(attempt, "nonce"),
            "code_challenge": base64.urlsafe_b64encode(challenge).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return str(httpx.URL(self._found.authorization_endpoint).copy_merge_params(query))

    async def identify(self, code: str, attempt: str) -> Identity:
        tokens = await self._redeem(code, attempt)
        claims = await self._verified_claims(tokens.id_token, attempt)
        groups_claim = self._settings.oidc_groups_claim
        if self._found.userinfo_endpoint and not {groups_claim, "email"} <= claims.keys():
            bearer = {"Authorization": f"Bearer {tokens.access_token}"}
            answer = await self._http.get(self._found.userinfo_endpoint, headers=bearer)
            more = msgspec.json.decode(answer.content, type=dict) if answer.is_success else {}
            claims = more | claims if more.get("sub") == claims["sub"] else claims
        groups = claims.get(groups_claim)
        # A name that its holder can choose would be a way to review one's own question.
        email = None if claims.get("email_verified") in (False, "false") else claims.get("email")
        return Identity(
            name=str(email or claims["sub"]),
            groups=[
                one
                for one in (groups if isinstance(groups, list) else [groups])
                if isinstance(one, str)
            ],
        )

    async def _redeem(self, code: str, attempt: str) -> _Tokens:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": self._redirect_uri,
            "code_verifier": derived(attempt, "verifier"),
        }
        secret, auth = self._settings.oidc_client_secret, httpx.Auth()
        if secret and "client_secret_basic" in self._found.token_endpoint_auth_methods_supported:
            auth = httpx.BasicAuth(quote(self._client_id, safe=""), quote(secret, safe=""))
        else:
            form |= {"client_id": self._client_id} | ({"client_secret": secret} if secret else {})
        answer = await self._http.post(self._found.token_endpoint, data=form, auth=auth)
        if answer.is_client_error:
            raise UnauthenticatedError(
                "The identity provider refused this sign-in. Try again; if it keeps failing, "
                "check the client's id and secret."
            )
        return msgspec.json.decode(answer.raise_for_status().content, type=_Tokens)

    async def _verified_claims(self, id_token: str, attempt: str) -> dict[str, Any]:
        keys = (await self._http.get(self._found.jwks_uri)).raise_for_status().json()
        required = jwt.JWTClaimsRegistry(
            leeway=CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": self._found.issuer},
            aud={"essential": True, "value": self._client_id},
            azp={"value": self._client_id},
            nonce={"essential": True, "value": derived(attempt, "nonce")},
            sub={"essential": True},
            exp={"essential": True},
        )
        try:
            claims = jwt.decode(id_token, KeySet.import_key_set(keys), _ALGORITHMS).claims
            required.validate(claims)
        except (JoseError, ValueError) as error:
            raise UnauthenticatedError(
                f"The identity provider's token didn't pass its checks ({error})."
            ) from error
        return claims


@asynccontextmanager
async def open_provider(settings: Settings) -> AsyncIterator[Provider]:
    issuer = (settings.oidc_issuer or "").rstrip("/")
    try:
        async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as http:
            answer = await http.get(f"{issuer}/.well-known/openid-configuration")
            found = msgspec.json.decode(answer.raise_for_status().content, type=_Discovered)
            if found.issuer.rstrip("/") != issuer:
                raise SetupError("The provider's issuer is not the one in SENTINEL_OIDC_ISSUER.")
            yield Provider(settings, http, found)
    except (httpx.HTTPError, msgspec.DecodeError) as error:
        raise UnavailableError(
            f"The identity provider gave no usable answer ({type(error).__name__})."
        ) from error
