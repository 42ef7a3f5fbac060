"""Read who a person is, and which groups they are in, from an identity provider's claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import structlog
from msgspec import Struct

from sentinel.errors import ForbiddenError
from sentinel.settings import Settings

Claims = Mapping[str, Any]

_log = structlog.get_logger()


class Identity(Struct):
    name: str
    groups: list[str]


def lacks_identity(claims: Claims, settings: Settings) -> bool:
    wanted = (settings.oidc_name_claim, settings.oidc_groups_claim)
    return any(_trusted([claims], claim) is None for claim in wanted)


def identity_in(sources: Sequence[Claims], settings: Settings) -> Identity:
    """Take each claim from the first source that has it, or refuse the sign-in.

    No other claim stands in for the name: under a second name, someone could review their own
    question.
    """
    name = _trusted(sources, settings.oidc_name_claim)
    if not (isinstance(name, str) and name.strip()):
        _refuse(sources, settings.oidc_name_claim, "SENTINEL_OIDC_NAME_CLAIM")
    groups = _trusted(sources, settings.oidc_groups_claim)
    if groups is None:
        _refuse(sources, settings.oidc_groups_claim, "SENTINEL_OIDC_GROUPS_CLAIM")
    listed = groups if isinstance(groups, list) else [groups]
    return Identity(name, [group for group in listed if isinstance(group, str)])


def _trusted(sources: Sequence[Claims], claim: str) -> object:
    """Return a claim's value. `a.b` reaches inside `a`, and an email counts only if verified."""
    for claims in sources:
        if claim == "email" and claims.get("email_verified") not in (True, "true"):
            continue
        value: object = claims
        for step in [claim] if claim in claims else claim.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
        if value is not None:
            return value
    return None


def _refuse(sources: Sequence[Claims], claim: str, variable: str) -> NoReturn:
    arrived = sorted({name for claims in sources for name in claims})
    _log.warning("sign_in_refused", cause="missing_claim", claim=claim, claims=arrived)
    if any(claim in (claims.get("_claim_names") or ()) for claims in sources):
        cause = f"left out `{claim}`, as it does for someone in too many groups"
    elif claim == "email" and claim in arrived:
        cause = "didn't say that your email address is verified"
    else:
        cause = f"sent no usable `{claim}` claim"
    raise ForbiddenError(
        f"The identity provider {cause}. It sent: {', '.join(arrived)}. "
        f"The operator can name another claim in {variable}."
    )
