"""From a person's groups at the identity provider to what they may do here."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.errors import InvalidInputError, SetupError
from sentinel.schemas import codec
from sentinel.schemas.caller import EVERY_SCOPE, Role
from sentinel.schemas.fields import Input, Labels, is_namespace
from sentinel.settings import Settings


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


def grants_by_group(settings: Settings) -> dict[str, list[Grant]]:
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
    """A role holds the scopes of every grant that gives it, and never another role's.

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
