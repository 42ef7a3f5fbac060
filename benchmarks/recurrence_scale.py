"""The time to find a question's matter, among 1,000 decisions and among 100,000."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from sentinel.decisions.matters.joining import matter_of
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from sentinel.settings import Settings
from sentinel.wiring import Services, open_services

SIZES = (1_000, 100_000)
ROUNDS = 300
ASKED = "Should we renew Acme's contract?"
QUESTIONS = {
    "repeat": ASKED,
    "paraphrase": "Is it a good idea to extend our agreement with Acme?",
    "new": "Should we move the billing service to Frankfurt?",
}
# One copy in ten repeats the question that was asked; each of the others is a matter of its own.
_COPY = """
    WITH copies AS (
        SELECT 'copy-' || n AS id, CASE WHEN n % 10 > 0 THEN md5(n::text) END AS own
        FROM generate_series(2, $2) AS n
    ), logged AS (
        INSERT INTO decisions (
            namespace, id, answer, kind, asked_at, asked_by, risk_level, governance_flags,
            verified_citations, rejected_citations, matter, scopes, review_status, retention_reason)
        SELECT namespace, copies.id, '', kind, asked_at, asked_by, risk_level, governance_flags,
               0, 0, coalesce(own, matter), scopes, review_status, retention_reason
        FROM copies, decisions WHERE namespace = $1
    )
    INSERT INTO decision_wordings
    SELECT namespace, id, coalesce(own, gist), coalesce(own, wording), terms
    FROM copies, decision_wordings WHERE namespace = $1
"""


async def _filled(services: Services, size: int) -> Caller:
    caller, decider = Caller.operator(f"of-{size}"), services.decider
    await services.journal.create_namespace(caller.namespace)
    await decider.decide(caller, Question(question=ASKED))
    async with services.database.transaction(caller.namespace) as transaction:
        await transaction.run(_COPY, size)
    return caller


async def _milliseconds(services: Services, caller: Caller, question: str) -> float:
    started = time.perf_counter()
    await matter_of(services.database, caller, Question(question=question))
    return (time.perf_counter() - started) * 1000


async def main(folder: Path) -> None:
    async with open_services(Settings(data_dir=str(folder))) as services:
        callers = [await _filled(services, size) for size in SIZES]
        for name, question in QUESTIONS.items():
            # In turns, so that other work on the machine slows both sizes alike.
            rounds = [
                [await _milliseconds(services, caller, question) for caller in callers]
                for _ in range(ROUNDS)
            ]
            for size, times in zip(SIZES, zip(*rounds, strict=True), strict=True):
                median = statistics.median(times)
                print(f"{name}, {size:,} decisions: median {median:.2f} ms, best {min(times):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary).chmod(0o755)
        asyncio.run(main(Path(temporary) / "data"))
