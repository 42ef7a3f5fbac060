"""Keys, tokens, webhooks and settings against the events that made them."""

from collections.abc import Iterator

from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import RecordKind, Subject, altered, check_seal, differences
from sentinel.schemas import codec
from sentinel.schemas.namespace import NamespaceSettings

_KEYS = """
    SELECT id AS subject, *,
           encode(sha256(convert_to(id || encode(secret_hash, 'hex'), 'UTF8')), 'hex') AS digest
    FROM credentials WHERE namespace = $1 AND kind = 'key'
"""
_WEBHOOKS = "SELECT id AS subject, events, NULL AS digest FROM webhooks WHERE namespace = $1"
# A token has no event, so all that can be asked is that its key could have issued it.
_OVERREACHING_TOKENS = """
    SELECT id AS subject FROM credentials AS token
    WHERE namespace = $1 AND kind = 'token' AND NOT EXISTS (
        SELECT FROM credentials AS key
        WHERE namespace = $1 AND id = token.parent_id AND token.roles = '{asker}'
          AND ('admin' = ANY(roles) OR '*' = ANY(scopes) OR scopes @> token.scopes))
"""


def _check_key(key: Subject) -> Iterator[Problem]:
    record = f"key {key.id}"
    events = {event.kind: event for event in key.events}
    created, revoked = events.get("key.created"), events.get("key.revoked")
    row = key.rows[0] if key.rows else None
    yield from check_seal(record, created, row)
    if created and row:
        yield from differences(
            *(record, created.number, row),
            **{name: created.detail[name] for name in ("name", "roles", "scopes")},
            created_at=created.at,
            revoked_at=revoked.at if revoked else None,
            expires_at=None,
            parent_id=None,
        )


def _check_token(token: Subject) -> Iterator[Problem]:
    yield altered(f"token {token.id}", None, "It holds more than any key of its could give it.")


def _check_webhook(webhook: Subject) -> Iterator[Problem]:
    record = f"webhook {webhook.id}"
    last = webhook.events[-1] if webhook.events else None
    created = last if last and last.kind == "webhook.created" else None
    row = webhook.rows[0] if webhook.rows else None
    yield from check_seal(record, created, row)
    if created and row:
        yield from differences(record, created.number, row, events=created.detail["events"])


def _check_settings(namespace: Subject) -> Iterator[Problem]:
    last = namespace.events[-1] if namespace.events else None
    recorded = codec.convert(last.detail if last else {}, NamespaceSettings)
    stored = codec.decode(namespace.rows[0]["settings"], NamespaceSettings)
    fields = NamespaceSettings.__struct_fields__
    yield from differences(
        f"the settings record of {namespace.id}",
        last.number if last else None,
        {name: getattr(stored, name) for name in fields},
        **{name: getattr(recorded, name) for name in fields},
    )


ACCESS = (
    RecordKind(name="key", event_kinds=("key.%",), rows=_KEYS, check=_check_key),
    RecordKind(name="webhook", event_kinds=("webhook.%",), rows=_WEBHOOKS, check=_check_webhook),
    RecordKind(name="token", event_kinds=(), rows=_OVERREACHING_TOKENS, check=_check_token),
    RecordKind(
        name="the settings record of",
        event_kinds=("settings.changed",),
        rows="SELECT name AS subject, settings FROM namespaces WHERE name = $1",
        check=_check_settings,
    ),
)
