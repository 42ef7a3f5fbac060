"""An admin's page of webhooks and their deliveries."""

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.errors import InvalidInputError
from sentinel.schemas.fields import MAX_PAGE_ITEMS
from sentinel.webhooks.deliveries import DeliveryQuery, deliveries_page, replay_delivery
from sentinel.webhooks.sending import WebhookTest, send_test
from sentinel.webhooks.subscriptions import (
    NewWebhook,
    WebhookRequest,
    create_webhook,
    delete_webhook,
    webhook_with_secret,
    webhooks_page,
)

PATH = "/console/webhooks"


@page("GET", "/webhooks")
async def webhooks(
    visit: Visit, created: NewWebhook | None = None, tested: WebhookTest | None = None
) -> Html:
    journal, caller = visit.journal, visit.caller
    found = await webhooks_page(journal, caller, Paging(limit=MAX_PAGE_ITEMS))
    return visit.page(
        "webhooks.html",
        webhooks={webhook.id: webhook for webhook in found.items},
        deliveries=await deliveries_page(journal, caller, visit.query.read(DeliveryQuery)),
        created=created,
        tested=tested,
    )


@page("POST", "/webhooks", form_page=webhooks)
async def add(visit: Visit) -> Html:
    """Add a receiver. Its secret is on this one answer, so there is no redirect."""
    events = list(visit.form.starting("event-"))
    if not events:
        raise InvalidInputError("Tick at least one event.")
    request = visit.form.read(WebhookRequest, events=events)
    journal, caller = visit.journal, visit.caller
    created = await visit.once(
        lambda receipt: create_webhook(journal, visit.services.settings, caller, request, receipt),
        lambda result: webhook_with_secret(journal, caller, result),
    )
    visit.form.clear()
    return await webhooks.view(visit, created=created)


@page("POST", "/webhooks/{webhook_id}/test")
async def test(visit: Visit, webhook_id: str) -> Html:
    tested = await send_test(visit.journal, visit.caller, webhook_id)
    return await webhooks.view(visit, tested=tested)


@page("POST", "/webhooks/{webhook_id}/remove")
async def remove(visit: Visit, webhook_id: str) -> Html:
    await delete_webhook(visit.journal, visit.caller, webhook_id)
    return visit.redirect(PATH, done="removed")


@page("POST", "/webhooks/deliveries/{delivery_id}/replay")
async def replay(visit: Visit, delivery_id: str) -> Html:
    await replay_delivery(visit.journal, visit.caller, delivery_id)
    return visit.redirect(PATH, status=visit.form.get("status"), done="replayed")


PAGES = [webhooks, add, test, remove, replay]
