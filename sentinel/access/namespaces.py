"""A namespace's own settings."""

from msgspec import UNSET, UnsetType, structs

from sentinel.errors import ConflictError
from sentinel.ledger.journal import Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Input
from sentinel.schemas.namespace import Days, NamespaceSettings, Rules, Threshold

_LAST_CHANGED_BY = """
    SELECT actor FROM events WHERE namespace = $1 AND subject = $1 AND kind = 'settings.changed'
    ORDER BY number DESC LIMIT 1
"""


class SettingsChange(Input, kw_only=True):
    """Only what changes. A new TTL binds memories written or reaffirmed from now on.

    With the `revision` that was read, nothing is changed if somebody else has saved since.
    """

    ttl_days: dict[Category, Days | None] | UnsetType = UNSET
    retain_min_risk: Threshold | UnsetType | None = UNSET
    review_due_days: Days | UnsetType | None = UNSET
    legal_hold: bool | UnsetType = UNSET
    flag_policy_applies: bool | UnsetType = UNSET
    revision: int | UnsetType = UNSET


async def read_rules(journal: Journal, caller: Caller) -> Rules:
    caller.require(*ANY_ROLE, or_end_user=True)
    async with journal.database.transaction(caller.namespace) as transaction:
        return await journal.rules(transaction)


async def change_settings(journal: Journal, caller: Caller, request: SettingsChange) -> Rules:
    caller.require("admin")
    given = {name: value for name, value in structs.asdict(request).items() if value is not UNSET}
    async with journal.change(caller.namespace, caller.name) as change:
        if given.pop("revision", change.rules.revision) != change.rules.revision:
            who = await change.value(_LAST_CHANGED_BY) or "Somebody"
            raise ConflictError(
                f"{who} changed the settings after you read them, so nothing was saved. "
                "Read them again, and repeat your change."
            )
        stored = await change.value("SELECT settings FROM namespaces WHERE name = $1")
        before = codec.decode(stored, NamespaceSettings)
        given["ttl_days"] = before.ttl_days | given.get("ttl_days", {})
        after = structs.replace(before, **given)
        if after != before:
            await change.save_settings(after)
        return await journal.rules(change)
