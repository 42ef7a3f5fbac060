"""Bearer secrets: keys, end users' tokens, console sessions and sign-in links.

Only a hash is stored. A secret names its namespace, so that finding it needs no shared table.
"""

import hashlib
import hmac
import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Literal

from sentinel.db.database import Database, Transaction
from sentinel.errors import UnauthenticatedError
from sentinel.schemas.caller import EVERY_SCOPE, Caller, Role
from sentinel.schemas.fields import is_namespace
from sentinel.shares import Party

Kind = Literal["key", "token", "session", "link"]
_PREFIX = "snt_"


def random_secret(namespace: str) -> str:
    return f"{_PREFIX}{namespace}_{secrets.token_hex(32)}"


def derived_secret(namespace: str, issuer_secret: str, nonce: str) -> str:
    """Derive a secret from its issuer's, so that a retry gets it again though none is stored."""
    derived = hmac.new(issuer_secret.encode(), nonce.encode(), "sha256").hexdigest()
    return f"{_PREFIX}{namespace}_{derived}"


def secret_hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


async def store_credential(
    transaction: Transaction,
    secret: str,
    kind: Kind,
    *,
    name: str,
    roles: Collection[Role],
    scopes: Collection[str],
    now: datetime,
    expires_at: datetime | None = None,
    parent_id: str | None = None,
) -> str:
    """Store a secret's hash and return its id. It stops working if `parent_id` is revoked."""
    credential_id = secrets.token_hex(8)
    await transaction.run(
        """
        INSERT INTO credentials (namespace, id, kind, secret_hash, name, roles, scopes, parent_id,
                                 created_at, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
        """,
        *(credential_id, kind, secret_hash(secret), name, sorted(set(roles)), sorted(set(scopes))),
        *(parent_id, now, expires_at),
    )
    return credential_id


async def authenticate(
    database: Database, secret: str, kinds: Collection[Kind], now: datetime
) -> Caller:
    namespace = secret.removeprefix(_PREFIX).rpartition("_")[0]
    row = None
    if is_namespace(namespace):
        # Nobody is known yet, so naming a namespace must not spend that tenant's share.
        async with database.connection(Party(member=namespace)) as connection:
            row = await connection.fetchrow(
                "SELECT * FROM find_credential($1, $2, $3)", namespace, secret_hash(secret), now
            )
    if row is None or row["kind"] not in kinds:
        raise UnauthenticatedError("The key or token is unknown, revoked or expired.")
    everywhere = [EVERY_SCOPE] if "admin" in row["roles"] else []
    return Caller(
        namespace=namespace,
        name=row["name"],
        roles=frozenset(row["roles"]),
        scopes=frozenset(row["scopes"] + everywhere),
        key_id=row["parent_id"] or row["id"],
        via=row["parent_name"] if row["kind"] == "token" else None,
        signed_in=row["kind"] in ("session", "link") and row["parent_name"] is None,
    )


async def forget_credential(transaction: Transaction, secret: str) -> bool:
    """Delete a session or a link. Of two calls at once, only one returns True."""
    sql = "DELETE FROM credentials WHERE namespace = $1 AND secret_hash = $2 RETURNING true"
    return bool(await transaction.value(sql, secret_hash(secret)))


async def forget_expired_credentials(transaction: Transaction, now: datetime) -> None:
    await transaction.run("DELETE FROM credentials WHERE namespace = $1 AND expires_at <= $2", now)
