"""Short-lived tokens that let one end user's browser ask, with no key in the page."""

import secrets
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.access.credentials import derived_secret, store_credential
from sentinel.db.database import Database
from sentinel.db.idempotency import IdempotencyReceipt
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Label, Labels


class TokenRequest(Input, kw_only=True):
    """A token for the end user `subject`. Without `scopes`, it holds the key's own."""

    subject: Label
    scopes: Labels | None = None
    expires_in: Annotated[int, Meta(ge=1, le=86_400, description="Seconds.")] = 900


class Token(Struct):
    token: str
    expires_at: datetime


async def issue_token(
    database: Database,
    caller: Caller,
    key: str,
    request: TokenRequest,
    now: datetime,
    receipt: IdempotencyReceipt,
) -> Token:
    caller.require("asker")
    result = f"{secrets.token_hex(16)} {(now + timedelta(seconds=request.expires_in)).isoformat()}"
    token = token_from_receipt(caller, key, result)
    async with database.transaction(caller.namespace) as transaction:
        await store_credential(
            transaction,
            token.token,
            "token",
            name=request.subject,
            roles=["asker"],
            scopes=caller.narrowed(request.scopes).scopes,
            now=now,
            expires_at=token.expires_at,
            parent_id=caller.key_id,
        )
        await receipt.record(transaction, result)
    return token


def token_from_receipt(caller: Caller, key: str, result: str) -> Token:
    nonce, expires_at = result.split()
    return Token(derived_secret(caller.namespace, key, nonce), datetime.fromisoformat(expires_at))
