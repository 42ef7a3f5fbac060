"""Mixed load from clients that retry until they are answered, and note what they were told."""

import asyncio
import itertools
import json
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx

SECRET_SCOPE = "board"
LONGEST_OUTAGE_SECONDS = 120
_RETRIED = {429, 502, 503, 504}
_VENDORS = ("Acme", "Borealis", "Cobalt", "Dunlin", "Ember", "Fjord")
_SYSTEMS = ("payroll", "billing", "backups", "laptops", "archives")


@dataclass
class Record:
    """All that was acknowledged. `ends_at` is when a memory expired or was erased."""

    versions: dict = field(default_factory=dict)
    secret: set = field(default_factory=set)
    ends_at: dict = field(default_factory=dict)
    erased: set = field(default_factory=set)
    decisions: dict = field(default_factory=dict)
    verdicts: dict = field(default_factory=dict)
    acknowledged: Counter = field(default_factory=Counter)
    retries: Counter = field(default_factory=Counter)
    longest_wait_seconds: float = 0
    violations: list = field(default_factory=list)


class Workload:
    """`clients` has, for each role, a client of each replica. The asker holds no scope."""

    def __init__(self, clients):
        self._clients = clients
        self._numbers = itertools.count()
        self._free_to_change, self._unreviewed = [], []
        self._unanswered_since = []
        self.record = Record()
        self.is_over = False

    async def run(self, chance):
        actions = {
            self._write: 6,
            self._recall: 6,
            self._ask: 6,
            self._review: 3,
            self._rewrite: 2,
            self._erase: 1,
            self._upload: 1,
        }
        while not self.is_over:
            (action,) = chance.choices(list(actions), list(actions.values()))
            await action(chance)
            await asyncio.sleep(chance.uniform(0, 0.3))

    @property
    def longest_open_wait_seconds(self):
        return time.time() - min(self._unanswered_since, default=time.time())

    async def send(self, chance, role, method, path, **request):
        """The answer, or None for a stale `revision`, and when its attempt was sent."""
        self._unanswered_since.append(began := time.time())
        try:
            return await self._retry(began, chance, role, method, path, request)
        finally:
            self._unanswered_since.remove(began)
            waited = max(self.record.longest_wait_seconds, time.time() - began)
            self.record.longest_wait_seconds = waited

    async def _retry(self, began, chance, role, method, path, request):
        headers = {"Idempotency-Key": f"request-{next(self._numbers)}"} if method == "POST" else {}
        failures = Counter()
        while (sent_at := time.time()) < began + LONGEST_OUTAGE_SECONDS:
            client = chance.choice(self._clients[role])
            try:
                answer = await client.request(method, path, headers=headers, **request)
            except httpx.TransportError as error:
                failure = why = type(error).__name__
            else:
                if answer.is_success:
                    return answer.json(), sent_at
                if answer.status_code == 409 and "revision" in request.get("json", ()):
                    return None, sent_at
                assert answer.status_code in _RETRIED, f"{method} {path}: {answer.text}"
                failure, why = answer.status_code, answer.json()["detail"]
            self.record.retries[failure] += 1
            failures[why] += 1
            await asyncio.sleep(chance.uniform(0.1, 0.5))
        raise AssertionError(
            f"{method} {path}: no answer in {LONGEST_OUTAGE_SECONDS} s, only {dict(failures)}"
        )

    def _new_memory(self, chance):
        number, (vendor, system) = next(self._numbers), _subject(chance)
        text = f"{vendor} lost the {system} records of depot {number} during an outage."
        return {"id": f"INC-{number}", "text": text, "category": "incident", "risk_level": "HIGH"}

    async def _store(self, chance, memory, outcome):
        written, _ = await self.send(
            chance, "admin", "POST", "/memories", json={"memories": [memory]}
        )
        self._expect(written[outcome] == 1, f"{memory['id']} was not {outcome}: {written}")
        self.record.versions.setdefault(memory["id"], []).append(memory["text"])
        self.record.acknowledged["memory"] += 1

    async def _write(self, chance):
        memory, kind = self._new_memory(chance), chance.choice(["open", "open", "secret", "brief"])
        if kind == "secret":
            memory["scopes"] = [SECRET_SCOPE]
            self.record.secret.add(memory["id"])
        elif kind == "brief":
            ends_at = self.record.ends_at[memory["id"]] = time.time() + chance.uniform(-1, 4)
            expires_at = datetime.fromtimestamp(ends_at, UTC).isoformat()
            memory |= {"category": "policy", "expires_at": expires_at}
        await self._store(chance, memory, "created")
        found = await self._recall(chance, f"{memory['id']} {memory['text']}")
        if kind == "open":
            self._expect(memory["id"] in found, f"{memory['id']} was written and not recalled")
            self._free_to_change.append(memory)

    async def _rewrite(self, chance):
        if self._free_to_change:
            memory = self._free_to_change.pop(chance.randrange(len(self._free_to_change)))
            memory["text"] += f" Update {next(self._numbers)} followed."
            await self._store(chance, memory, "updated")
            self._free_to_change.append(memory)

    async def _erase(self, chance):
        if self._free_to_change:
            memory = self._free_to_change.pop(chance.randrange(len(self._free_to_change)))
            await self.send(chance, "admin", "DELETE", f"/memories/{memory['id']}")
            self.record.ends_at[memory["id"]] = time.time()
            self.record.erased.add(memory["id"])
            self.record.acknowledged["erasure"] += 1
            await self._recall(chance, f"{memory['id']} {memory['text']}")

    async def _upload(self, chance):
        memories = [self._new_memory(chance) for _ in range(5)]
        content = "\n".join(map(json.dumps, memories))
        await self.send(chance, "admin", "POST", "/imports?name=more.jsonl", content=content)
        self.record.versions |= {memory["id"]: [memory["text"]] for memory in memories}
        self.record.acknowledged["upload"] += 1

    async def _recall(self, chance, query=None):
        body = {"query": query or " ".join(_subject(chance)), "top_k": 20}
        found, sent_at = await self.send(chance, "asker", "POST", "/recall", json=body)
        self.record.acknowledged["recall"] += 1
        return self._check_served(found["results"], sent_at)

    async def _ask(self, chance):
        vendor, system = _subject(chance)
        question = f"Should we let {vendor} keep the {system} of site {next(self._numbers)}?"
        # From the first attempt, since a later one may replay the decision that it made.
        asked_at = time.time()
        made, _ = await self.send(
            chance, "asker", "POST", "/decisions", json={"question": question}
        )
        self._check_served(made["history"], asked_at)
        self.record.decisions[made["id"]] = made["review"]["status"]
        self._unreviewed.append(made["id"])
        self.record.acknowledged["decision"] += 1

    async def _review(self, chance):
        if self._unreviewed:
            decision_id = self._unreviewed.pop(chance.randrange(len(self._unreviewed)))
            path = f"/decisions/{decision_id}"
            seen, _ = await self.send(chance, "admin", "GET", path)
            verdict, revision = chance.choice(["approve", "reject"]), seen["review"]["revision"]
            body = {"verdict": verdict, "rationale": "Checked.", "revision": revision}
            # If a source changes in between, it is refused, and must then have left no trace.
            if (await self.send(chance, "admin", "POST", f"{path}/review", json=body))[0]:
                self.record.verdicts[decision_id] = verdict
                self.record.acknowledged["review"] += 1

    def _check_served(self, memories, sent_at):
        ids = [memory["id"] for memory in memories]
        for id_ in ids:
            self._expect(id_ not in self.record.secret, f"{id_} was served outside its scope")
            had_ended = self.record.ends_at.get(id_, math.inf) < sent_at
            self._expect(not had_ended, f"{id_} was served after its expiry or erasure")
        return ids

    def _expect(self, holds, violation):
        if not holds:
            self.record.violations.append(violation)


def _subject(chance):
    return chance.choice(_VENDORS), chance.choice(_SYSTEMS)
