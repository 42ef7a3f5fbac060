"""Who can review in a namespace: holders of keys, and people who signed in without one."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sentinel.db.database import Transaction
from sentinel.schemas.caller import EVERY_SCOPE, Caller

# A provider doesn't tell us when somebody leaves.
REMEMBERED_FOR = timedelta(days=90)

_REVIEWERS = """
    SELECT DISTINCT name, roles, scopes FROM (
        SELECT name, roles, scopes FROM credentials
        WHERE namespace = $1 AND kind = 'key' AND expires_at IS NULL AND revoked_at IS NULL
        UNION ALL
        SELECT name, roles, scopes FROM signed_in_reviewers
        WHERE namespace = $1 AND signed_in_at > $2
    ) AS known WHERE roles && '{reviewer,admin}' ORDER BY name
"""


async def known_reviewers(transaction: Transaction, now: datetime) -> list[Caller]:
    """Return the reviewers and admins. A name comes once for each of its keys."""
    return [
        Caller(
            namespace=transaction.namespace,
            name=name,
            roles=frozenset(roles),
            scopes=frozenset([EVERY_SCOPE] if "admin" in roles else scopes),
        )
        for name, roles, scopes in await transaction.rows(_REVIEWERS, now - REMEMBERED_FOR)
    ]


def is_covered(scopes: Collection[str], reviewers: list[Caller]) -> bool:
    """Say whether a reviewer holds these scopes. Admins don't count: they must hear of a gap."""
    return any(one.holds(scopes) for one in reviewers if "reviewer" in one.roles)


async def note_sign_in(transaction: Transaction, person: Caller, now: datetime) -> None:
    if person.has_role("reviewer"):
        await transaction.run(
            """INSERT INTO signed_in_reviewers VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (namespace, name)
               DO UPDATE SET roles = $3, scopes = $4, signed_in_at = $5""",
            *(person.name, sorted(person.roles), sorted(person.scopes), now),
        )
