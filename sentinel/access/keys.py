"""API keys: create, list, revoke."""

import secrets
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from sentinel.access.credentials import derived_secret, random_secret, secret_hash, store_credential
from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.db.paging import Pager, Paging
from sentinel.errors import NotFoundError
from sentinel.ledger.chain import salted_digest
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller, Role
from sentinel.schemas.fields import Input, Label, Labels, Page

_KEYS = """
    SELECT id, name, roles, scopes, created_at, revoked_at FROM credentials
    WHERE namespace = $1 AND kind = 'key'
"""


class KeyRequest(Input, kw_only=True):
    """A key whose actions are recorded as `name`. The scope `*` holds every scope."""

    name: Label
    roles: Annotated[list[Role], Meta(min_length=1, max_length=5)]
    scopes: Labels = []


class Key(Struct, kw_only=True):
    id: str
    name: str
    roles: list[Role]
    scopes: list[str]
    created_at: datetime
    revoked_at: datetime | None


class NewKey(Key, kw_only=True):
    """A key with its secret, `key`, which is shown this once."""

    key: str


class Keys:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def create(
        self,
        caller: Caller,
        request: KeyRequest,
        issuer_secret: str | None = None,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> NewKey:
        caller.require("admin")
        nonce = secrets.token_hex(16)
        secret = derived_secret(
            caller.namespace, issuer_secret or random_secret(caller.namespace), nonce
        )
        async with self._journal.change(caller.namespace, caller.name) as change:
            key_id = await store_credential(
                change,
                secret,
                "key",
                name=request.name,
                roles=request.roles,
                scopes=request.scopes,
                now=change.now,
            )
            key = NewKey(**await _key_fields(change, key_id), key=secret)
            digest = salted_digest(key_id, secret_hash(secret).hex())
            change.record(
                "key.created", key_id, digest, name=key.name, roles=key.roles, scopes=key.scopes
            )
            await receipt.record(change, f"{key_id} {nonce}")
        return key

    async def replay(self, caller: Caller, issuer_secret: str, receipt: str) -> NewKey:
        key_id, nonce = receipt.split()
        async with self._journal.database.transaction(caller.namespace) as transaction:
            fields = await _key_fields(transaction, key_id)
        return NewKey(**fields, key=derived_secret(caller.namespace, issuer_secret, nonce))

    async def page(self, caller: Caller, paging: Paging) -> Page[Key]:
        caller.require("auditor")
        pager = Pager(paging, f"{caller.namespace} keys")
        async with self._journal.database.transaction(caller.namespace) as transaction:
            sql = f"{_KEYS} AND id > $2 ORDER BY id LIMIT $3"
            rows = await transaction.rows(sql, pager.after or "", pager.fetch)
        return pager.page([Key(**row) for row in rows], lambda key: key.id)

    async def revoke(self, caller: Caller, key_id: str) -> Key:
        caller.require("admin")
        async with self._journal.change(caller.namespace, caller.name) as change:
            key = Key(**await _key_fields(change, key_id))
            if key.revoked_at is None:
                key.revoked_at = change.now
                sql = "UPDATE credentials SET revoked_at = $3 WHERE namespace = $1 AND id = $2"
                await change.run(sql, key_id, change.now)
                change.record("key.revoked", key_id)
        return key


async def _key_fields(transaction: Transaction, key_id: str) -> dict[str, Any]:
    row = await transaction.row(f"{_KEYS} AND id = $2", key_id)
    if row is None:
        raise NotFoundError(f"There is no key with the id {key_id!r} in this namespace.")
    return dict(row)
