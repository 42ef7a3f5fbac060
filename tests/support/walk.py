"""A seeded walk through the life of decisions, over HTTP, in a namespace of its own.

The walk keeps its own account of the sources and of what each reviewer accepted.
"""

import csv
import io
import json
import random
from collections import Counter
from dataclasses import dataclass

from sentinel.decisions.standing import ON_CONDITIONS, RULED
from sentinel.webhooks.messages import message_body
from tests.support.harness import ok
from tests.support.model import assessment, citation, history_shown
from tests.support.rulings import end_user

SUBJECTS = {"laptops": "POL-1", "badges": "POL-1", "invoices": "POL-2"}
WORDINGS = ("Should we report lost {} late?", "Is it OK to report lost {} late?")
OUTCOMES = ("proceed", "do_not_proceed", "needs_approval", "undetermined")
RISKS = ("LOW", "HIGH", "CRITICAL")
WORDS = ("risk_level", "recommendation", "conditions")
AWAITING = ("pending", "reopened")


@dataclass
class Reading:
    """A decision as a reviewer opened it, with the sources as they then read."""

    decision: dict
    repeats: list
    sources: str


class Walk:
    def __init__(self, sentinel, seed):
        self.sentinel, self.random, self.namespace = sentinel, random.Random(seed), f"walk-{seed}"
        self.hours = dict.fromkeys(SUBJECTS, 48)
        self.notes = Counter()
        self.log, self.reading = [], None
        # By each verdict's own rationale: the words that it accepted, and the sources that it saw.
        self.accepted = {}
        self.done = Counter()

    async def start(self):
        sentinel, own = self.sentinel, {"namespace": self.namespace}
        self.admin = await sentinel.user("admin", **own)
        self.asker = await sentinel.user("asker", **own)
        ok(await self.admin.post("/webhooks", json={"url": "https://hooks.example/"}), 201)
        await self.admin.write(*map(self.policy, set(SUBJECTS.values())))

    def rule(self, subject):
        return f"Lost {subject} must be reported within {self.hours[subject]} hours."

    def policy(self, memory_id):
        rules = [self.rule(subject) for subject, own in SUBJECTS.items() if own == memory_id]
        text = "\n\n".join([*rules, f"The desk is in room {self.notes[memory_id]}."])
        return {"id": memory_id, "category": "policy", "text": text}

    def maybe(self, chance, **fields):
        return fields if self.random.random() < chance else {}

    def reply(self, request):
        """The model cites rules and earlier decisions at random, and sometimes misquotes."""
        chance, shown = self.random, history_shown(request)
        rules = [(own, self.rule(subject)) for subject, own in SUBJECTS.items()]
        cited = [one for one in rules if one[1] in shown.get(one[0], "") and chance.random() < 0.6]
        cited += [(one, "was assessed as") for one in shown if one.startswith("decision-")][:1]
        cited += [("POL-1", "Lost things are reported whenever.")] * (chance.random() < 0.1)
        return assessment(
            outcome=chance.choice(OUTCOMES),
            risk_level=chance.choice(RISKS),
            recommendation=f"Take course {chance.choice('ABCDEFGH')}.",
            citations=[citation(*one) for one in cited],
        )

    async def ask(self):
        question = self.random.choice(WORDINGS).format(self.random.choice(list(SUBJECTS)))
        body = {"question": question} | self.maybe(0.07, as_of=self.sentinel.clock.iso())
        return await self._ask(body)

    async def repeat(self):
        return await self._ask({"question": self.pick()["question"] or "Anything?"})

    async def _ask(self, body):
        who = self.asker
        if self.random.random() < 0.25:
            who = await end_user(self.sentinel, who, self.random.choice(["ana", "bo"]))
        return await who.post("/decisions", json=body)

    def pick(self):
        waiting = [one for one in self.log if one["review"]["status"] in AWAITING]
        return self.random.choice(waiting if waiting and self.random.random() < 0.6 else self.log)

    async def open_one(self, decision=None):
        decision = decision or self.pick()
        response = await self.admin.get(f"/decisions/{decision['id']}/repeats")
        sources = " ".join(map(self.rule, SUBJECTS))
        self.reading = Reading(decision, [one["id"] for one in ok(response)["items"]], sources)
        return response

    async def give_verdict(self):
        """On what was opened, however long ago. It may close a group, or change a verdict."""
        if not self.reading:
            await self.open_one()
        reading, self.reading, chance = self.reading, None, self.random
        body = {"verdict": chance.choice(["approve", "approve", "correct", "correct", "reject"])}
        if body["verdict"] == "correct":
            subject = chance.choice(list(SUBJECTS))
            cites = [{"memory_id": SUBJECTS[subject], "quote": f"Lost {subject} must be reported"}]
            body["correction"] = (
                {"recommendation": f"Do this.\nThen do thing {len(self.accepted)}."}
                | self.maybe(0.7, outcome=chance.choice(OUTCOMES))
                | self.maybe(0.4, risk_level=chance.choice(RISKS))
                | self.maybe(0.3, conditions=["The audit has closed."])
                | self.maybe(0.3, citations=cites)
            )
            if "citations" in body["correction"]:
                reading.sources += self.rule(subject)
        if body["verdict"] != "reject":
            body |= self.maybe(0.25, valid_until=self.sentinel.clock.iso(days=20))
            body |= self.maybe(0.5, share="Report losses in good time.")
        body |= self.maybe(0.85, revision=reading.decision["review"]["revision"])
        repeats = [one for one in reading.repeats if chance.random() < 0.7]
        return await self._send(reading, body, repeats)

    async def _send(self, reading, body, repeats):
        decision, rationale = reading.decision, f"Verdict {len(self.accepted)}."
        is_rejected = (
            decision["standing"]["by"] == "reviewer" and not decision["standing"]["recommendation"]
        )
        on_screen = decision if is_rejected else decision["standing"]
        words = {name: body.get("correction", {}).get(name, on_screen[name]) for name in WORDS}
        self.accepted[rationale] = (words, reading.sources)
        body |= {"rationale": rationale, "repeats": repeats}
        return await self.admin.post(f"/decisions/{decision['id']}/group-review", json=body)

    async def give_feedback(self):
        body = {"useful": self.random.random() < 0.4}
        return await self.asker.post(f"/decisions/{self.pick()['id']}/feedback", json=body)

    async def edit_a_rule(self):
        subject = self.random.choice(list(SUBJECTS))
        self.hours[subject] += 1
        return await self._write(SUBJECTS[subject])

    async def edit_elsewhere(self):
        memory_id = self.random.choice(list(SUBJECTS.values()))
        self.notes[memory_id] += 1
        before = {one["id"] for one in self.log if one["ruling"]}
        response = await self._write(memory_id)
        await self.read_log()
        assert {one["id"] for one in self.log if one["ruling"]} == before
        return response

    async def _write(self, memory_id):
        return await self.admin.post("/memories", json={"memories": [self.policy(memory_id)]})

    async def retract(self):
        path = f"/memories/{self.random.choice(list(SUBJECTS.values()))}/retract"
        return await self.admin.post(path, json={"reason": "A draft."})

    async def reaffirm(self):
        path = f"/memories/{self.random.choice(list(SUBJECTS.values()))}/reaffirm"
        return await self.admin.post(path, json={})

    async def let_time_pass(self):
        self.sentinel.clock.advance(days=self.random.choice([25, 200, 370]))

    async def erase(self):
        of_a_memory = self.random.random() < 0.3
        path = "/memories/POL-2" if of_a_memory else f"/decisions/{self.pick()['id']}"
        return await self.admin.delete(path)

    async def step(self):
        weights = {self.ask: 4, self.repeat: 5, self.open_one: 2, self.give_verdict: 8}
        weights |= {self.give_feedback: 1.5, self.edit_a_rule: 1.5, self.edit_elsewhere: 1}
        weights |= {self.retract: 0.5, self.reaffirm: 0.5, self.let_time_pass: 1, self.erase: 0.6}
        (operation,) = self.random.choices(list(weights), list(weights.values()))
        operation = operation if self.log else self.ask
        response = await operation()
        assert response is None or response.status_code < 500, response.text
        self.done[operation.__name__] += response is None or response.is_success
        await self.read_log()
        await self.check_rulings()

    async def read_log(self):
        self.log = await self.admin.items("/decisions", limit=200)

    async def check_rulings(self):
        """No ruling stands on a lapsed or unseen clause, or on words that weren't accepted."""
        by_id = {one["id"]: one for one in self.log}
        ruled = [one for one in self.log if one["ruling"]]
        policies = await self.admin.items("/memories", category="policy") if ruled else []
        sources = {one["id"]: one for one in policies}
        for one in ruled:
            lead = by_id[one["ruling"]["decision_id"]]
            assert lead["ruling"]["decision_id"] == lead["id"]
            assert one["standing"]["outcome"] == lead["standing"]["outcome"]
            words, seen = self.accepted[lead["ruling"]["rationale"]]
            if lead["asked_via"] and one["asked_by"] != lead["asked_by"]:
                told = lead["review"]["share"] or RULED
                conditions = [lead["review"]["share"] or ON_CONDITIONS] * bool(words["conditions"])
                words = words | {"recommendation": told, "conditions": conditions}
            if not self.done["erase"]:
                assert {name: one["standing"][name] for name in WORDS} == words
            assert lead["review"]["clauses"] or lead["ruling"]["valid_until"]
            assert (lead["ruling"]["valid_until"] or "9") > self.sentinel.clock.iso()
            for clause in () if lead["options"]["as_of"] else lead["review"]["clauses"]:
                source = sources[clause["memory_id"]]
                assert source["status"] == "active" and clause["quote"] in source["text"]
                assert clause["quote"] in seen

    async def check_views(self):
        """Every list, filter, count, export and webhook agrees with `standing`."""
        admin, log = self.admin, self.log
        standing = {one["id"]: one["standing"] for one in log}
        for name, values in (("outcome", OUTCOMES), ("risk_level", (*RISKS, "UNKNOWN"))):
            value = self.random.choice(values)
            found = [
                one["id"] for one in await admin.items("/decisions", limit=200, **{name: value})
            ]
            assert found == [one for one in standing if standing[one][name] == value]
        exported = (await admin.get("/decisions.csv")).content.decode("utf-8-sig")
        for row, one in zip(csv.DictReader(io.StringIO(exported)), log, strict=True):
            for name in ("outcome", "risk_level", "summary", "recommendation"):
                assert row[name].lstrip("'") == one["standing"][name]

        overview = ok(await admin.get("/overview", params={"days": 366}))
        recent = [one for one in log if one["asked_at"] >= overview["risk_by_day"][0]["day"]]
        outcomes = Counter({one["label"]: one["count"] for one in overview["outcomes"]})
        risks = sum((Counter(day["counts"]) for day in overview["risk_by_day"]), Counter())
        assert outcomes == Counter(one["standing"]["outcome"] for one in recent)
        assert risks == Counter(one["standing"]["risk_level"] for one in recent)
        waiting = sum(one["review"]["status"] in AWAITING for one in log)
        queue = await admin.items("/queue")
        assert overview["open_reviews"]["total"] == sum(one["open"] for one in queue) == waiting
        for item in queue:
            assert item["risk_level"] == standing[item["decision_id"]]["risk_level"]
        registered = {one["decision_id"] for one in await admin.items("/rulings")}
        assert registered == {one["ruling"]["decision_id"] for one in log if one["ruling"]}

        told = await self._latest_webhooks()
        for one in log:
            # A repeat that a ruling answered is told of through that ruling's webhooks.
            is_told = one["review"]["verdict"] or (one["id"] in told and not one["answered_by"])
            # Erasure sends none, and takes away a go-ahead along with its conditions.
            if is_told and not (
                self.done["erase"] and one["standing"]["outcome"] == "undetermined"
            ):
                for name in ("outcome", "risk_level"):
                    assert told[one["id"]][name] == one["standing"][name]

    async def _latest_webhooks(self):
        rows = await self.sentinel.sql(
            """SELECT kind, subject, at, detail
               FROM webhook_deliveries JOIN events USING (namespace)
               WHERE namespace = $1 AND number = event_number ORDER BY number""",
            namespace=self.namespace,
        )
        bodies = (message_body("standard", "", self.namespace, *row) for row in rows)
        return {
            data.get("decision_id"): data for data in (json.loads(one)["data"] for one in bodies)
        }

    async def empty_the_queue(self):
        """With no source changing, one verdict on each is enough, and a repeat brings none back."""
        for _ in range(sum(one["review"]["status"] in AWAITING for one in self.log)):
            waiting = [one for one in self.log if one["review"]["status"] in AWAITING]
            if not waiting:
                break
            await self.open_one(waiting[0])
            body = {"verdict": "approve", "revision": waiting[0]["review"]["revision"]}
            body |= {"share": "Be prompt.", "valid_until": self.sentinel.clock.iso(days=9)}
            ok(await self._send(self.reading, body, self.reading.repeats))
            await self.read_log()
        ruled = [one for one in self.log if one["ruling"] and not one["options"]["as_of"]]
        latest = max(ruled, key=lambda one: one["ruling"]["at"], default=None)
        if latest and not latest["asked_via"] and latest["review"]["verdict"]:
            again = await self.asker.ask(latest["question"])
            self.done["ruled repeat"] += again["ruling"] is not None
            if again["ruling"] is None:
                return
        assert await self.admin.items("/queue") == []
