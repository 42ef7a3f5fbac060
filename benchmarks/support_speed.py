"""CPU time of the citation checks, on ordinary answers and on the largest allowed.

python -m benchmarks.support_speed
"""

import asyncio
import time
from datetime import UTC, datetime

from sentinel.citations.check import check_assessment
from sentinel.citations.default import DefaultChecker
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.decision import Question
from sentinel.schemas.memory import Recalled

NOW = datetime(2026, 3, 4, tzinfo=UTC)
QUOTE = "Acme kept EU customer data in the US for 11 days."
TEXT = f"Residency breach\nA failover moved the replica. {QUOTE} The exception was not approved."
CLOSE = "Acme kept EU customer data in the US for eleven days"
FREE = "INC-2041 shows that on 4 March 2026 Acme stored European data in the US for eleven days"
FILLER = "Die Prüfung Nr. 17 der “Ablage” ergab am 3. Mai nichts Neues.  \n"


async def measure(name, text, citations, summary="No: see INC-2041.", repeats=1):
    memory = Recalled(
        id="INC-2041",
        version=1,
        text=text,
        excerpt=text[:500],
        category="incident",
        status="active",
        recorded_at=NOW,
        occurred_at=NOW,
        similarity=0.7,
    )
    cited = [ClaimedCitation(memory.id, quote, claim) for quote, claim in citations]
    answer = Assessment(summary, "HIGH", 0.8, "Do not renew.", [], [], cited)
    question = Question(question="Should we renew Acme?")
    started = time.process_time()
    for _ in range(repeats):
        checked = await check_assessment(
            answer, [memory], question, today=NOW, checker=DefaultChecker()
        )
    milliseconds = 1000 * (time.process_time() - started) / repeats
    print(f"{name:58} {milliseconds:8.2f} ms, {len(checked.citations)} verified")


async def main():
    await measure("no citation", TEXT, [], repeats=500)
    for name, claim in (("equal to", QUOTE), ("close to", CLOSE), ("reworded from", FREE)):
        await measure(f"one claim {name} its quote", TEXT, [(QUOTE, claim)], repeats=500)
    for characters in (100_000, 1_000_000):
        rules = [f"Rule {number} needs two approvers." for number in range(100)]
        ending = " ".join(rules)
        text = FILLER * ((characters - len(ending)) // len(FILLER)) + ending
        size = f"{characters:,} characters"
        await measure(f"{size}, 100 exact quotes", text, [(one, one) for one in rules])
        await measure(f"{size}, 100 recased quotes", text, [(one.upper(), one) for one in rules])
        await measure(f"{size}, an invented id and date", text, [], "INC-7 on 2020-01-02.")


if __name__ == "__main__":
    asyncio.run(main())
