"""Seeded walks through every legitimate operation. After each step, verification must pass."""

import asyncio
import random
from collections import Counter

import httpx
import pytest

from sentinel.ttl.sweeper import sweep
from tests.support.harness import ok
from tests.support.ledger import problems
from tests.support.model import assessment, citation, history_shown
from tests.support.rulings import SELF_CHECKED, or_agreeing

VENDORS = ("Acme", "Globex")
WORDINGS = (
    "Should we let {} store customer records abroad?",
    "Should we allow {} to store customer records abroad?",
    "Can we let {} store our customer records abroad?",
)
IDS = [f"M-{number}" for number in range(8)]
STEPS = 120


class Walk:
    def __init__(self, seed, sentinel, admin, asker, reviewer):
        self.random = random.Random(seed)
        self.sentinel, self.admin, self.asker, self.reviewer = sentinel, admin, asker, reviewer
        self.decisions, self.findings = [], []
        self.done = Counter()

    def maybe(self, chance, **fields):
        return fields if self.random.random() < chance else {}

    def a_time(self):
        return self.sentinel.clock.iso(days=self.random.randint(-20, 40))

    def a_text(self):
        vendor, days = self.random.choice(VENDORS), self.random.randint(100, 999)
        return f"{vendor} stored customer records abroad for {days} days, against the contract."

    def a_decision(self):
        return self.random.choice(self.decisions[-6:] or ["none"])

    def reply(self, request):
        if self.random.random() < 0.05:
            return httpx.Response(400, text="no")
        shown = history_shown(request).items()
        cited = [citation(id_, text[:400]) for id_, text in shown if self.random.random() < 0.4]
        cited += [citation("NONE-1", "Made up.")] * (self.random.random() < 0.1)
        return assessment(risk_level=self.random.choice(["LOW", "HIGH", "HIGH"]), citations=cited)

    async def write(self):
        memories = [
            {"id": id_, "text": self.a_text(), "category": self.random.choice(["policy", "note"])}
            | self.maybe(0.3, scopes=self.random.sample(["eu", "hr"], self.random.randint(0, 2)))
            | self.maybe(0.3, supersedes=self.random.choice(IDS))
            | self.maybe(0.4, occurred_at=self.a_time())
            | self.maybe(0.2, expires_at=self.a_time())
            for id_ in self.random.sample(IDS, self.random.randint(1, 2))
        ]
        return await self.admin.post("/memories", json={"memories": memories})

    async def ask(self):
        question = self.random.choice(WORDINGS).format(self.random.choice(VENDORS))
        body = {"question": question} | self.maybe(0.1, as_of=self.a_time())
        body |= self.maybe(0.2, facts={"region": "eu"}) | self.maybe(0.2, incident_id="I-1")
        response = await self.asker.post("/decisions", json=body)
        if response.is_success:
            self.decisions.append(response.json()["id"])
        return response

    async def review(self):
        path = f"/decisions/{self.a_decision()}"
        revision = (await self.reviewer.get(path)).json().get("review", {}).get("revision", 0)
        verdict = self.random.choice(["approve", "approve", "reject", "correct"])
        rationale = self.random.choice(["Checked.", self.a_text()])
        body = {"verdict": verdict, "rationale": rationale, "revision": revision}
        if verdict == "correct":
            body["correction"] = {"risk_level": "CRITICAL", "summary": self.a_text()}
        if verdict != "reject":
            body |= self.maybe(0.3, valid_until=self.sentinel.clock.iso(days=9))
        return await self.reviewer.post(f"{path}/review", json=body)

    async def give_feedback(self):
        body = {"useful": self.random.random() < 0.5} | self.maybe(0.5, note=self.a_text())
        return await self.asker.post(f"/decisions/{self.a_decision()}/feedback", json=body)

    async def reaffirm(self):
        memory_id = self.random.choice([*IDS, f"decision-{self.a_decision()}"])
        body = self.maybe(0.4, expires_at=self.a_time())
        return await self.admin.post(f"/memories/{memory_id}/reaffirm", json=body)

    async def retract(self):
        path = f"/memories/{self.random.choice(IDS)}/retract"
        return await self.reviewer.post(path, json={"reason": self.a_text()})

    async def erase_memory(self):
        memory_id = self.random.choice(
            [*IDS[:4], *self.findings[-2:], f"decision-{self.a_decision()}"]
        )
        return await self.admin.delete(f"/memories/{memory_id}")

    async def erase_decision(self):
        return await self.admin.delete(f"/decisions/{self.a_decision()}")

    async def audit(self):
        checks = self.random.sample(["tls", "backup", "access"], self.random.randint(0, 3))
        findings = [{"check_id": one, "claim": f"Acme failed {one}."} for one in checks]
        days_ago = self.random.randint(1, 30)
        body = {"target": "acme-store", "findings": findings}
        body |= self.maybe(0.5, occurred_at=self.sentinel.clock.iso(days=-days_ago))
        response = await self.admin.post("/audits", json=body)
        self.findings += [one["memory_id"] for one in response.json().get("findings", ())]
        return response

    async def change_settings(self):
        ttl_days = {self.random.choice(["policy", "decision"]): self.random.choice([None, 7.5, 30])}
        body = {"ttl_days": ttl_days, "legal_hold": self.random.random() < 0.1}
        return await self.admin.patch("/settings", json=body)

    async def use_a_key(self):
        key = ok(await self.admin.post("/keys", json={"name": "app", "roles": ["asker"]}), 201)
        token = {"subject": "end-user"}
        ok(await self.sentinel.bearer(key["key"]).post("/tokens", json=token), 201)
        return await self.admin.delete(f"/keys/{key['id']}")

    async def let_time_pass(self):
        self.sentinel.clock.advance(days=self.random.randint(1, 15))
        if self.random.random() < 0.5:
            await sweep(self.sentinel.services.journal)
        return await self.admin.get("/settings")

    async def step(self):
        weights = {self.write: 8, self.ask: 9, self.review: 9, self.give_feedback: 3}
        weights |= {self.reaffirm: 2, self.retract: 1.5, self.let_time_pass: 2}
        weights |= {self.erase_memory: 1.5, self.erase_decision: 1.5}
        weights |= {self.change_settings: 1, self.use_a_key: 1, self.audit: 2}
        (operation,) = self.random.choices(list(weights), list(weights.values()))
        response = await operation()
        assert response.status_code != 500, (operation.__name__, response.text)
        self.done[operation.__name__] += response.is_success
        return operation.__name__


@pytest.fixture
async def walk(request, model, start):
    sentinel = await start(**SELF_CHECKED)
    admin = await sentinel.user("admin")
    asker = await sentinel.user("asker", scopes=["*"])
    reviewer = await sentinel.user("reviewer", scopes=["*"])
    walk = Walk(request.param, sentinel, admin, asker, reviewer)
    model.says(or_agreeing(walk.reply))
    return walk


@pytest.mark.parametrize("walk", range(3), indirect=True)
async def test_no_legitimate_sequence_raises_an_alarm(walk):
    for number in range(STEPS):
        operation = await walk.step()
        assert await problems(walk.sentinel) == [], f"after step {number}, {operation}"
    assert len(+walk.done) >= 10, walk.done


@pytest.mark.parametrize("walk", [99], indirect=True)
async def test_verifying_during_writes_raises_no_alarm(walk):
    async def keep_walking():
        for _ in range(30):
            await walk.step()

    walkers = asyncio.gather(*(keep_walking() for _ in range(4)))
    verified = 0
    while not walkers.done():
        assert await problems(walk.sentinel) == []
        verified += 1
    await walkers
    assert verified > 1
    assert await problems(walk.sentinel) == []
