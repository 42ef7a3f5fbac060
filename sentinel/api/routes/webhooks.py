from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.schemas.fields import Page
from sentinel.webhooks import deliveries, subscriptions
from sentinel.webhooks.deliveries import Delivery, DeliveryQuery
from sentinel.webhooks.sending import WebhookTest, send_test
from sentinel.webhooks.subscriptions import NewWebhook, Webhook, WebhookRequest


@endpoint(
    "POST",
    "/webhooks",
    status=201,
    idempotent=True,
    errors={409: "The namespace has all the webhooks that it may."},
    example={"url": "https://hooks.example/sentinel", "events": ["decision.flagged"]},
)
async def create_webhook(call: Call, body: WebhookRequest) -> NewWebhook:
    """Have events sent to a URL, in the Standard Webhooks format.

    Takes the role `admin`, as everything about webhooks does.
    """
    journal, settings = call.services.journal, call.services.settings
    return await call.once(
        lambda receipt: subscriptions.create_webhook(journal, settings, call.caller, body, receipt),
        lambda result: subscriptions.webhook_with_secret(journal, call.caller, result),
    )


@endpoint("GET", "/webhooks")
async def list_webhooks(call: Call, query: Paging) -> Page[Webhook]:
    """List webhooks, without their secrets."""
    return await subscriptions.webhooks_page(call.services.journal, call.caller, query)


@endpoint("DELETE", "/webhooks/{webhook_id}")
async def delete_webhook(call: Call, webhook_id: str) -> Webhook:
    """Delete a webhook and its deliveries."""
    return await subscriptions.delete_webhook(call.services.journal, call.caller, webhook_id)


@endpoint("POST", "/webhooks/{webhook_id}/test")
async def test_webhook(call: Call, webhook_id: str) -> WebhookTest:
    """Send a signed `webhook.test` message now, and say whether the receiver took it.

    If it did, a disabled webhook is enabled again.
    """
    return await send_test(call.services.journal, call.caller, webhook_id)


@endpoint("GET", "/deliveries")
async def list_deliveries(call: Call, query: DeliveryQuery) -> Page[Delivery]:
    """List webhook deliveries, newest first, each with its last error and next attempt."""
    return await deliveries.deliveries_page(call.services.journal, call.caller, query)


@endpoint(
    "POST",
    "/deliveries/{delivery_id}/replay",
    idempotent=True,
)
async def replay_delivery(call: Call, delivery_id: str) -> Delivery:
    """Send a delivery now, whether it is waiting, has failed or was delivered.

    Its tries start afresh, and its webhook is enabled if it was disabled.
    """
    journal = call.services.journal
    return await call.once(
        lambda receipt: deliveries.replay_delivery(journal, call.caller, delivery_id, receipt),
        lambda result: deliveries.get_delivery(journal, call.caller, result),
    )


ENDPOINTS = [
    create_webhook,
    list_webhooks,
    delete_webhook,
    test_webhook,
    list_deliveries,
    replay_delivery,
]
