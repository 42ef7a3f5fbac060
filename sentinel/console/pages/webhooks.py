from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.schemas.fields import MAX_PAGE_ITEMS
from sentinel.webhooks.deliveries import DeliveryQuery, deliveries_page, replay_delivery
from sentinel.webhooks.subscriptions import webhooks_page


@page("GET", "/webhooks")
async def webhooks(visit: Visit) -> Html:
    journal, caller = visit.journal, visit.caller
    found = await webhooks_page(journal, caller, Paging(limit=MAX_PAGE_ITEMS))
    return visit.page(
        "webhooks.html",
        webhooks={webhook.id: webhook for webhook in found.items},
        deliveries=await deliveries_page(journal, caller, visit.query.read(DeliveryQuery)),
    )


@page("POST", "/webhooks/deliveries/{delivery_id}/replay")
async def replay(visit: Visit, delivery_id: str) -> Html:
    await replay_delivery(visit.journal, visit.caller, delivery_id)
    return visit.redirect("/console/webhooks", status=visit.form.get("status"), done="replayed")


PAGES = [webhooks, replay]
