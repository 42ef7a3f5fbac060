"""Sign-in by OpenID Connect: the authorization code flow, with state, a nonce and PKCE."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

import httpx2
import structlog
from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    InvalidIDTokenError,
    MismatchingIssuerError,
    OAuthError,
)
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client

from sentinel.access.claims import Claims, Identity, identity_in, lacks_identity
from sentinel.errors import SetupError, UnauthenticatedError, UnavailableError
from sentinel.settings import Settings

CALLBACK = "/console/sign-in/callback"
TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 60

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_CLIENT_REFUSALS = ("invalid_client", "unauthorized_client")
_CHECK_THE_CLIENT = "Check SENTINEL_OIDC_CLIENT_ID and SENTINEL_OIDC_CLIENT_SECRET."
_log = structlog.get_logger()


class SignInAttempt(NamedTuple):
    """The secrets that tie the provider's answer to the browser that asked for it."""

    state: str
    nonce: str
    code_verifier: str


class _Client(AsyncOAuth2Mixin[httpx2.Response], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


async def authorization_url(settings: Settings, attempt: SignInAttempt) -> str:
    """Return the provider's page at which a person signs in."""
    async with _provider(settings) as client:
        groups = " groups" if "groups" in client.server_metadata.get("scopes_supported", ()) else ""
        made = await client.create_authorization_url(
            _redirect_uri(settings), scope=f"openid email profile{groups}", **attempt._asdict()
        )
    return str(made["url"])


async def identify(settings: Settings, code: str, attempt: SignInAttempt) -> Identity:
    """Redeem the code that the provider sent back, and say who signed in."""
    async with _provider(settings) as client:
        token = await client.fetch_access_token(
            _redirect_uri(settings), code=code, code_verifier=attempt.code_verifier
        )
        signed = await client.parse_id_token(token, attempt.nonce, leeway=CLOCK_SKEW_SECONDS)
        if signed is None:
            raise InvalidIDTokenError(description="there was no ID token")
        sources: list[Claims] = [signed]
        if lacks_identity(signed, settings) and "userinfo_endpoint" in client.server_metadata:
            with suppress(httpx2.HTTPStatusError):
                sources.append(await client.userinfo(token=token | {"userinfo": signed}))
    return identity_in(sources, settings)


async def probe_provider(settings: Settings) -> str:
    """Try the provider's discovery, keys and client credentials, and say what was found."""
    async with _provider(settings) as client:
        keys = (await client.fetch_jwk_set())["keys"]
        try:
            # No code is valid, so the refusal shows whether the client itself is known.
            await client.fetch_access_token(
                _redirect_uri(settings), code="probe", code_verifier="0" * 43
            )
        except OAuthError as refusal:
            if refusal.error in _CLIENT_REFUSALS:
                raise SetupError(
                    f"The identity provider refused this client. {_CHECK_THE_CLIENT}"
                ) from refusal
    wanted = [settings.oidc_name_claim, settings.oidc_groups_claim]
    wanted += ["email_verified"] if "email" in wanted else []
    listed = client.server_metadata.get("claims_supported") or wanted
    unlisted = ", ".join(dict.fromkeys(claim for claim in wanted if claim not in listed))
    return (
        f"{client.server_metadata['issuer']} answers, with {len(keys)} signing key(s). "
        f"It must allow the redirect to {_redirect_uri(settings)}."
        + (f" It doesn't list these claims, which sign-in needs: {unlisted}." if unlisted else "")
    )


@asynccontextmanager
async def _provider(settings: Settings) -> AsyncIterator[_Client]:
    """Discover the provider, and turn whatever goes wrong with it into one of our errors."""
    issuer = (settings.oidc_issuer or "").rstrip("/")
    client = _Client(
        FrameworkIntegration("sentinel"),
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"timeout": TIMEOUT_SECONDS, "code_challenge_method": "S256"},
    )
    try:
        found = await client.load_server_metadata()
        if missing := [name for name in _ENDPOINTS if name not in found]:
            raise SetupError(f"The provider at SENTINEL_OIDC_ISSUER names no {missing[0]}.")
        methods = found.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if settings.oidc_client_secret and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except MismatchingIssuerError as error:
        raise SetupError("The provider's issuer is not the one in SENTINEL_OIDC_ISSUER.") from error
    except InvalidIDTokenError as error:
        _log.warning("sign_in_refused", cause="id_token", check=error.error)
        raise UnauthenticatedError(
            f"The identity provider's token didn't pass its checks ({error.description})."
        ) from error
    except OAuthError as error:
        _log.warning("sign_in_refused", cause="provider", answer=error.error)
        advice = _CHECK_THE_CLIENT if error.error in _CLIENT_REFUSALS else "Try again."
        raise UnauthenticatedError(
            f"The identity provider refused this sign-in ({error.error}). {advice}"
        ) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise UnavailableError(
            f"The identity provider at SENTINEL_OIDC_ISSUER gave no usable answer "
            f"({type(error).__name__})."
        ) from error


def _redirect_uri(settings: Settings) -> str:
    return (settings.public_url or "").rstrip("/") + CALLBACK
