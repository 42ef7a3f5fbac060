"""Console sessions and one-time sign-in links, both rows of `credentials`."""

from datetime import datetime, timedelta

from sentinel.access.credentials import (
    Kind,
    authenticate,
    forget_credential,
    random_secret,
    store_credential,
)
from sentinel.access.keys import KeyRequest
from sentinel.db.database import Transaction
from sentinel.errors import UnauthenticatedError
from sentinel.ledger.journal import Journal
from sentinel.reviews.reviewers import note_sign_in
from sentinel.schemas.caller import Caller

SESSION_LIFE = timedelta(hours=12)
LINK_LIFE = timedelta(minutes=15)

_LINK_IS_SPENT = "This sign-in link has been used or has expired. Ask for a new one."


async def session_for_key(journal: Journal, key: str) -> str:
    """Start a session for a key's holder. It ends when the key is revoked."""
    try:
        holder = await authenticate(journal.database, key, ["key"], journal.clock())
    except UnauthenticatedError as error:
        raise UnauthenticatedError(
            "That key is unknown or revoked. An end user's token can't sign in."
        ) from error
    async with journal.database.transaction(holder.namespace) as transaction:
        expires_at = journal.clock() + SESSION_LIFE
        return await _issue(transaction, "session", holder, journal.clock(), expires_at)


async def create_link(
    journal: Journal, namespace: str, person: KeyRequest, life: timedelta = LINK_LIFE
) -> str:
    """Return the path that signs `person` in, once."""
    await journal.namespaces(namespace)
    holder = Caller(
        namespace=namespace,
        name=person.name,
        roles=frozenset(person.roles),
        scopes=frozenset(person.scopes),
    )
    async with journal.database.transaction(namespace) as transaction:
        code = await _issue(transaction, "link", holder, journal.clock(), journal.clock() + life)
    return f"/console/sign-in/link?code={code}"


async def holder_of_link(journal: Journal, code: str) -> Caller:
    """Say whom a link would sign in, without spending it."""
    try:
        return await authenticate(journal.database, code, ["link"], journal.clock())
    except UnauthenticatedError as error:
        raise UnauthenticatedError(_LINK_IS_SPENT) from error


async def session_for_link(journal: Journal, code: str) -> str:
    """Spend a link, and start its holder's session."""
    holder, now = await holder_of_link(journal, code), journal.clock()
    async with journal.database.transaction(holder.namespace) as transaction:
        if not await forget_credential(transaction, code):
            raise UnauthenticatedError(_LINK_IS_SPENT)
        await note_sign_in(transaction, holder, now)
        return await _issue(transaction, "session", holder, now, now + SESSION_LIFE)


async def end_session(journal: Journal, namespace: str, session: str) -> None:
    async with journal.database.transaction(namespace) as transaction:
        await forget_credential(transaction, session)


async def _issue(
    transaction: Transaction, kind: Kind, holder: Caller, now: datetime, expires_at: datetime
) -> str:
    secret = random_secret(holder.namespace)
    await store_credential(
        transaction,
        secret,
        kind,
        name=holder.name,
        roles=holder.roles,
        scopes=holder.scopes,
        now=now,
        expires_at=expires_at,
        parent_id=None if holder.signed_in else holder.key_id or None,
    )
    return secret
