from sentinel.access import namespaces, tokens
from sentinel.access.keys import Key, KeyRequest, NewKey
from sentinel.access.namespaces import SettingsChange
from sentinel.access.tokens import Token, TokenRequest
from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.retention.explanation import RetentionPolicy, explain
from sentinel.schemas.caller import ANY_ROLE
from sentinel.schemas.fields import Page
from sentinel.schemas.namespace import Rules


@endpoint(
    "POST", "/keys", status=201, idempotent=True, example={"name": "web-app", "roles": ["asker"]}
)
async def create_key(call: Call, body: KeyRequest) -> NewKey:
    """Create a key.

    Takes the role `admin`.
    """
    return await call.once(
        lambda receipt: call.services.keys.create(call.caller, body, call.secret, receipt),
        lambda result: call.services.keys.replay(call.caller, call.secret, result),
    )


@endpoint("GET", "/keys")
async def list_keys(call: Call, query: Paging) -> Page[Key]:
    """List keys, without their secrets.

    Takes the role `auditor`.
    """
    return await call.services.keys.page(call.caller, query)


@endpoint("DELETE", "/keys/{key_id}")
async def revoke_key(call: Call, key_id: str) -> Key:
    """Revoke a key, and with it its tokens and console sessions.

    Takes the role `admin`.
    """
    return await call.services.keys.revoke(call.caller, key_id)


@endpoint(
    "POST",
    "/tokens",
    status=201,
    idempotent=True,
    example={"subject": "user-17", "expires_in": 900},
)
async def create_token(call: Call, body: TokenRequest) -> Token:
    """Trade a server's key for a short-lived token for one end user's browser.

    The end user may ask, reflect, read their own decisions and give feedback. Takes the role
    `asker`.
    """
    services = call.services

    async def replay(result: str) -> Token:
        return tokens.token_from_receipt(call.caller, call.secret, result)

    return await call.once(
        lambda receipt: tokens.issue_token(
            services.database, call.caller, call.secret, body, services.clock(), receipt
        ),
        replay,
    )


@endpoint("GET", "/retention")
async def get_retention(call: Call) -> RetentionPolicy:
    """Say what this namespace remembers, and for how long."""
    return explain(await namespaces.read_rules(call.services.journal, call.caller))


@endpoint("GET", "/settings")
async def get_settings(call: Call) -> Rules:
    """Read the rules in force for this namespace."""
    call.caller.require(*ANY_ROLE)
    return await namespaces.read_rules(call.services.journal, call.caller)


@endpoint(
    "PATCH",
    "/settings",
    errors={409: "`revision` is stale: somebody else has changed the settings."},
    example={"ttl_days": {"policy": 180}, "retain_min_risk": "MEDIUM"},
)
async def change_settings(call: Call, body: SettingsChange) -> Rules:
    """Change TTLs, the retention threshold, when a review is overdue, or the legal hold.

    Takes the role `admin`.
    """
    return await namespaces.change_settings(call.services.journal, call.caller, body)


ENDPOINTS = [
    create_key,
    list_keys,
    revoke_key,
    create_token,
    get_retention,
    get_settings,
    change_settings,
]
