"""The clients' record against the database, read as the superuser and not through Sentinel."""

import json
from collections import Counter

from tests.support.harness import eventually, ok

SETTLING_SECONDS = 180


async def settle(database):
    """Waits for the jobs. A delivery whose next try is minutes away is brought forward."""

    async def is_settled():
        await database.execute(
            """UPDATE webhook_deliveries SET next_attempt_at = now()
               WHERE next_attempt_at > now() + '15s';
               UPDATE pgqueuer SET execute_after = now() WHERE execute_after > now() + '10s'"""
        )
        return not await database.fetchval(
            """SELECT EXISTS (SELECT FROM uploads WHERE status <> 'done')
                   OR EXISTS (SELECT FROM webhook_deliveries WHERE status <> 'delivered')
                   OR EXISTS (SELECT FROM memories WHERE expires_at IS NOT NULL
                              AND replaced_at IS NULL AND expiry_notice IS DISTINCT FROM 'expired'
                              AND decision_id IS NULL)"""
        )

    await eventually(is_settled, SETTLING_SECONDS)


async def differences(record, database, admin, messages):
    stored = await database.fetch(
        "SELECT id, version, erased_at IS NOT NULL, text FROM memories WHERE decision_id IS NULL"
    )
    yield _compared(
        "memory versions",
        (
            (id_, version, "erased" if id_ in record.erased else text)
            for id_, texts in record.versions.items()
            for version, text in enumerate(texts, 1)
        ),
        ((id_, version, "erased" if erased else text) for id_, version, erased, text in stored),
    )

    statuses = dict(await database.fetch("SELECT id, review_status FROM decisions"))
    yield _compared("decisions", list(record.decisions), list(statuses))
    reviews = await database.fetch("SELECT decision_id, review FROM reviews")
    yield _compared(
        "reviews",
        record.verdicts.items(),
        ((id_, json.loads(review)["verdict"]) for id_, review in reviews),
    )
    ((uploads,),) = await database.fetch("SELECT count(*) FROM uploads")
    yield _compared("uploads", [record.acknowledged["upload"]], [uploads])

    flagged = {id_ for id_, status in record.decisions.items() if status == "pending"}
    reopened = [id_ for id_, status in statuses.items() if status == "reopened"]
    yield _compared(
        "the queue", {*(flagged - record.verdicts.keys()), *reopened}, await _queued(admin)
    )
    told = {one["data"]["decision_id"] for one in messages if one["type"] == "decision.flagged"}
    yield _compared("webhook messages", flagged, told)

    expiries = await database.fetch(
        "SELECT subject FROM events WHERE kind = 'memory.expired' AND subject LIKE 'INC-%'"
    )
    yield _compared("expiries", record.ends_at.keys() - record.erased, (id_ for (id_,) in expiries))


async def _queued(admin):
    ids = []
    for item in await _every(admin, "/queue"):
        ids.append(item["decision_id"])
        if item["open"] > 1:
            repeats = await _every(admin, f"/decisions/{item['decision_id']}/repeats")
            ids += [repeat["id"] for repeat in repeats]
    return ids


async def _every(admin, path):
    items, query = [], {"limit": 200}
    while True:
        page = ok(await admin.get(path, params=query))
        items += page["items"]
        if not page["next_cursor"]:
            return items
        query["cursor"] = page["next_cursor"]


def _compared(what, acknowledged, stored):
    wanted, found = Counter(acknowledged), Counter(stored)
    lost, extra = list(wanted - found), list(found - wanted)
    return (lost or extra) and f"{what}: lost {lost[:5]}; doubled or never sent {extra[:5]}"
