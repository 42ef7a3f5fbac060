"""Events, and the hashes that chain them.

An event holds no record's text, only a salted digest of it. Erasure drops the text and the salt,
which leaves the digest meaningless and the chain whole.
"""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Literal

import rfc8785
from msgspec import Struct

EventKind = Literal[
    "memory.written",
    "memory.reaffirmed",
    "memory.retracted",
    "memory.withdrawn",
    "memory.expiring",
    "memory.expired",
    "memory.erased",
    "decision.logged",
    "decision.flagged",
    "decision.reviewed",
    "decision.reopened",
    "decision.feedback",
    "decision.assigned",
    "decision.redacted",
    "decision.erased",
    "model.attempted",
    "audit.recorded",
    "audit.redacted",
    "key.created",
    "key.revoked",
    "settings.changed",
    "webhook.created",
    "webhook.deleted",
]


class Event(Struct, kw_only=True):
    """`detail` is a JSON object, kept as the text that was hashed."""

    number: int
    at: datetime
    kind: EventKind
    subject: str
    actor: str
    detail: str
    digest: str | None
    hash: str = ""


class Seal(Struct):
    """The salt stays beside the record, and the digest goes into its event."""

    salt: str
    digest: str


def seal(record: str) -> Seal:
    salt = secrets.token_hex(16)
    return Seal(salt, salted_digest(salt, record))


def salted_digest(salt: str, record: str) -> str:
    return hashlib.sha256((salt + record).encode()).hexdigest()


def event_hash(namespace: str, previous_hash: str, event: Event) -> str:
    at = event.at.astimezone(UTC).isoformat(timespec="microseconds")
    place = (previous_hash, namespace, event.number, at)
    content = (event.kind, event.subject, event.actor, event.detail, event.digest)
    return hashlib.sha256(rfc8785.dumps((*place, *content))).hexdigest()
