"""Who is asking, and what they may see."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct, structs

from sentinel.errors import ForbiddenError

Role = Literal["asker", "writer", "reviewer", "auditor", "admin"]
ANY_ROLE: tuple[Role, ...] = ("asker", "writer", "reviewer", "auditor")
EVERY_SCOPE = "*"
# The audience of what a server key asks, and the one that is no asker's. Any other is one person.
SERVER_KEYS = "keys"
REVIEWERS_ONLY = "reviewers"


def personal_audience(name: str, via: str | None) -> str:
    """Return the audience that is one person alone. Two keys may each have a user of one name."""
    return f"{len(via or '')}:{via or ''}:{name}"


class Caller(Struct, kw_only=True, frozen=True):
    """An authenticated key, end user or signed-in person.

    For an end user's token, `name` is the end user and `via` names the key that issued it.
    `signed_in` is a person in the console who came with no key.
    """

    namespace: str
    name: str
    roles: frozenset[Role]
    scopes: frozenset[str]
    key_id: str = ""
    via: str | None = None
    signed_in: bool = False

    @classmethod
    def operator(cls, namespace: str, name: str = "operator") -> Self:
        """Return the admin that commands act as: whoever runs one already holds the database."""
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

    @property
    def reads_every_decision(self) -> bool:
        """Whether it reads other people's decisions, within its scopes."""
        return self.has_role("reviewer", "auditor")

    @property
    def audience(self) -> str:
        """Whose history this caller's unreviewed decisions are."""
        is_person = self.is_end_user or self.signed_in
        return personal_audience(self.name, self.via) if is_person else SERVER_KEYS

    @property
    def history_audiences(self) -> list[str]:
        """The audiences whose decisions this caller's questions may be shown and may count.

        It is no wider for an admin, since an answer passes on what it was shown.
        """
        return sorted({self.audience, personal_audience(self.name, self.via)})

    @property
    def audience_limit(self) -> list[str] | None:
        """The audiences whose memories this caller may read, for `db.scopes.in_audience`."""
        if self.reads_every_decision:
            return None
        return self.history_audiences if self.has_role("asker") else []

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
