"""Who is asking, and what they may see."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct, structs

from sentinel.errors import ForbiddenError

Role = Literal["asker", "writer", "reviewer", "auditor", "admin"]
ANY_ROLE: tuple[Role, ...] = ("asker", "writer", "reviewer", "auditor")
EVERY_SCOPE = "*"


class Caller(Struct, kw_only=True, frozen=True):
    """For an end user's token, `name` is the end user and `via` names the key that issued it."""

    namespace: str
    name: str
    roles: frozenset[Role]
    scopes: frozenset[str]
    key_id: str = ""
    via: str | None = None

    @classmethod
    def operator(cls, namespace: str, name: str = "operator") -> Self:
        """Whoever runs a command already holds the database."""
        return cls(
            namespace=namespace,
            name=name,
            roles=frozenset({"admin"}),
            scopes=frozenset({EVERY_SCOPE}),
        )

    @property
    def is_end_user(self) -> bool:
        return self.via is not None

    @property
    def named_scopes(self) -> frozenset[str]:
        return self.scopes - {EVERY_SCOPE}

    @property
    def scope_limit(self) -> list[str] | None:
        """The scopes held, as the argument of `db.scopes.in_scope`. None holds them all."""
        return None if EVERY_SCOPE in self.scopes else sorted(self.scopes)

    def holds(self, scopes: Iterable[str]) -> bool:
        return EVERY_SCOPE in self.scopes or self.scopes.issuperset(scopes)

    def has_role(self, *roles: Role) -> bool:
        return "admin" in self.roles or not self.roles.isdisjoint(roles)

    def require(self, *roles: Role, or_end_user: bool = False) -> None:
        if self.is_end_user and not or_end_user:
            raise ForbiddenError("An end user's token can't do this; it takes a key.")
        if not self.has_role(*roles):
            raise ForbiddenError(f"This takes the role {' or '.join(roles)}.")

    def narrowed(self, scopes: list[str] | None) -> Self:
        if scopes is None:
            return self
        if missing := [scope for scope in scopes if not self.holds([scope])]:
            raise ForbiddenError(f"scopes: The caller doesn't hold {missing[0]!r}")
        return structs.replace(self, scopes=frozenset(scopes))
