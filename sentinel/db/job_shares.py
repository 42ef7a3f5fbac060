"""Keeps one namespace's jobs to half of the places for their kind, over all workers."""

import asyncio

from pgqueuer import AsyncpgDriver, Job

from sentinel.db.jobs import OF_NAMESPACE, RetryLaterError

_LONGEST_PAUSE_SECONDS = 1
_HAS_NO_ROOM = f"""
    SELECT FROM pgqueuer
    WHERE status = 'picked' AND entrypoint = $2 AND (updated, id) < ($3, $4) AND {OF_NAMESPACE}
    HAVING count(*) >= $5
"""
_GO_BEHIND_OTHERS = f"""
    WITH others AS (
        SELECT min(priority) AS last FROM pgqueuer
        WHERE status = 'queued' AND entrypoint = $2 AND execute_after <= now()
          AND NOT {OF_NAMESPACE}
    ), own AS (
        SELECT id FROM pgqueuer
        WHERE (status = 'queued' OR id = $3) AND entrypoint = $2
          AND priority >= (SELECT last FROM others) AND {OF_NAMESPACE}
        FOR UPDATE SKIP LOCKED
    ), moved AS (
        UPDATE pgqueuer SET priority = (SELECT last FROM others) - 1 WHERE id IN (TABLE own)
    )
    SELECT FROM others WHERE last IS NOT NULL
"""


async def wait_for_room(driver: AsyncpgDriver, job: Job, namespace: str, places: int) -> None:
    """Return when the job may run.

    If another namespace's job is waiting for its place, raise `RetryLaterError` instead, with this
    namespace's backlog moved behind that job.
    """
    kind, pause_seconds = (namespace, job.entrypoint), 0.01
    while await driver.fetch(_HAS_NO_ROOM, *kind, job.updated, job.id, places // 2):
        if await driver.fetch(_GO_BEHIND_OTHERS, *kind, job.id):
            raise RetryLaterError(0)
        await asyncio.sleep(pause_seconds)
        pause_seconds = min(pause_seconds * 2, _LONGEST_PAUSE_SECONDS)
