"""Every background job. A job's name is stored in the queue and in backups."""

from typing import Any

from sentinel.db.jobs import JobKind
from sentinel.erasure.eraser import FINISH_JOB
from sentinel.imports.uploads import IMPORT_JOB
from sentinel.recall.hindsight.jobs import delete_bank, sync_for_a_while
from sentinel.recall.hindsight.queueing import DELETE_JOB, SYNC_JOB
from sentinel.ttl.schedule import SWEEP_JOB
from sentinel.ttl.sweeper import sweep
from sentinel.webhooks.deliveries import DELIVERY_JOB
from sentinel.webhooks.sending import deliver
from sentinel.wiring import Services


def job_kinds(services: Services) -> dict[str, JobKind]:
    """Map each job's name to its handler, and to how many may run at once."""
    database, banks = services.database, services.banks

    async def sweep_everything(_payload: dict[str, Any]) -> None:
        await services.engine.tend()
        await sweep(services.journal)

    return {
        DELETE_JOB: JobKind(lambda payload: delete_bank(banks, **payload), 2),
        DELIVERY_JOB: JobKind(lambda payload: deliver(database, services.settings, **payload), 8),
        FINISH_JOB: JobKind(lambda payload: services.eraser.finish(**payload), 2),
        IMPORT_JOB: JobKind(lambda payload: services.uploads.run(**payload), 4),
        SWEEP_JOB: JobKind(sweep_everything),
        SYNC_JOB: JobKind(lambda payload: sync_for_a_while(banks, database, **payload), 4),
    }
