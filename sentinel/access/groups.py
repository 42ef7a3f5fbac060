"""From a person's groups at the identity provider to what they may do here."""

from collections.abc import Collection, Iterable
from typing import Annotated

import structlog
from msgspec import Meta, Struct

from sentinel.access.claims import Identity
from sentinel.errors import ForbiddenError, InvalidInputError, SetupError
from sentinel.schemas import codec
from sentinel.schemas.caller import EVERY_SCOPE, Role
from sentinel.schemas.fields import Input, Labels, is_namespace
from sentinel.settings import Settings, variable_name

_log = structlog.get_logger()


class Grant(Input, kw_only=True):
    namespace: str
    roles: Annotated[list[Role], Meta(min_length=1)]
    scopes: Labels = []

    def __post_init__(self) -> None:
        if not is_namespace(self.namespace):
            raise ValueError(f"{self.namespace!r} is not a namespace's name")


class Seat(Struct, frozen=True):
    """What one session may do."""

    namespace: str
    roles: frozenset[Role]
    scopes: frozenset[str]


def check_oidc_settings(settings: Settings) -> None:
    if settings.oidc_issuer:
        for name in ("oidc_client_id", "oidc_groups", "public_url"):
            if not getattr(settings, name):
                raise SetupError(f"SENTINEL_OIDC_ISSUER needs {variable_name(name)} too.")
        _grants_by_group(settings)


def seats_of(identity: Identity, settings: Settings, namespaces: Collection[str]) -> list[Seat]:
    """List what a person may sign in as, or refuse the sign-in."""
    by_group = _grants_by_group(settings)
    # Keycloak gives the top-level group `risk` as the path `/risk`.
    groups = {name for group in identity.groups for name in (group, group.removeprefix("/"))}
    grants = [grant for group in groups for grant in by_group.get(group, [])]
    if seats := seats_for(grant for grant in grants if grant.namespace in namespaces):
        return seats
    absent = sorted({grant.namespace for grant in grants})
    _log.warning("sign_in_refused", cause="no_role", groups=identity.groups, absent=absent)
    if absent:
        raise ForbiddenError(f"{identity.name} has a role in {absent[0]}, which doesn't exist yet.")
    raise ForbiddenError(
        f"{identity.name} is in no group that SENTINEL_OIDC_GROUPS gives a role. The provider's "
        f"`{settings.oidc_groups_claim}` claim named: {', '.join(identity.groups) or 'none'}."
    )


def _grants_by_group(settings: Settings) -> dict[str, list[Grant]]:
    try:
        written = codec.decode(settings.oidc_groups or "", dict[str, Grant | list[Grant]])
    except InvalidInputError as error:
        raise SetupError(
            "SENTINEL_OIDC_GROUPS must be JSON such as "
            '{"risk-team": {"namespace": "acme", "roles": ["reviewer"], "scopes": ["*"]}}. '
            + error.detail
        ) from error
    return {group: one if isinstance(one, list) else [one] for group, one in written.items()}


def seats_for(grants: Iterable[Grant]) -> list[Seat]:
    """Combine grants into seats. A role holds the scopes of every grant that gives it, and no more.

    So a reviewer of one site who audits all of them has two seats, and doesn't review everywhere.
    """
    reach: dict[str, dict[Role, frozenset[str]]] = {}
    for grant in grants:
        by_role = reach.setdefault(grant.namespace, {})
        for role in grant.roles:
            scopes = by_role.get(role, frozenset()).union(grant.scopes)
            is_everywhere = role == "admin" or EVERY_SCOPE in scopes
            by_role[role] = frozenset({EVERY_SCOPE}) if is_everywhere else scopes
    seats = []
    for namespace, by_role in sorted(reach.items()):
        offered = {by_role["admin"]} if "admin" in by_role else set(by_role.values())
        for scopes in sorted(offered, key=sorted):
            roles = (
                role for role, held in by_role.items() if EVERY_SCOPE in held or scopes <= held
            )
            seats.append(Seat(namespace, frozenset(roles), scopes))
    return seats
