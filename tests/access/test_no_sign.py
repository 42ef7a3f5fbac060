"""A person is told just the same, whether or not another has been asking beside them."""

import json
import random
import re

import pytest

from tests.support.harness import ok
from tests.support.rulings import (
    POLICY,
    QUESTION,
    SELF_CHECKED,
    citing,
    end_user,
    or_agreeing,
    rule_again,
)

# Each is a paraphrase of some of the others, and not of all.
WORDINGS = (
    QUESTION,
    "Is it a good idea to report my lost laptop tomorrow?",
    "Should we keep audit logs for 30 days?",
    "Is it a good idea to keep the audit logs?",
    "Do we want to keep audit logs for 90 days?",
)
LOGS = {"id": "POL-2", "category": "policy", "text": "Audit logs must be kept for a year."}
STEPS = 30
TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z)?")
DECISION_ID = re.compile(r"\b[0-9a-f]{21}\b")


def without_ids_and_times(told):
    numbers = {}
    text = TIME.sub("TIME", json.dumps(told))
    return json.loads(
        DECISION_ID.sub(lambda found: f"ID{numbers.setdefault(found[0], len(numbers))}", text)
    )


def steps_of(seed):
    chance = random.Random(seed)
    return [
        (
            chance.choice(["ana", "bo"]),
            {"question": chance.choice(WORDINGS)} | chance.choice([{}, {}, {"incident_id": "I-1"}]),
            chance.choice([None, None, "approve", "reject", "complain", "erase"]),
        )
        for _ in range(STEPS)
    ]


async def all_that_bo_is_told(sentinel, model, namespace, steps):
    """Bo's responses, and the prompts that are made for him."""
    admin = await sentinel.user("admin", namespace=namespace)
    issuer = await sentinel.user("asker", namespace=namespace)
    users = {name: await end_user(sentinel, issuer, name) for name in ("ana", "bo")}
    await admin.write(POLICY, LOGS)
    told = []
    for name, body, sequel in steps:
        calls = len(model.requests) if model else 0
        decision = ok(await users[name].post("/decisions", json=body), 201)
        if name == "bo":
            told += [decision, model.requests[calls:] if model else None]
        path = f"/decisions/{decision['id']}"
        if sequel == "complain":
            ok(await users[name].post(f"{path}/feedback", json={"useful": False}))
        elif sequel == "erase":
            ok(await admin.delete(path))
        elif sequel:
            await rule_again(admin, decision, sequel, rationale=f"For {name}.")
    return without_ids_and_times([*told, await users["bo"].items("/decisions")])


async def assert_no_sign(sentinel, model, steps):
    his_own = [step for step in steps if step[0] == "bo"]
    beside_her = await all_that_bo_is_told(sentinel, model, "together", steps)
    alone = await all_that_bo_is_told(sentinel, model, "alone", his_own)
    for one, other in zip(beside_her, alone, strict=True):
        assert one == other


@pytest.mark.parametrize("seed", range(3))
async def test_with_a_model(start, model, seed):
    model.says(or_agreeing(lambda _: citing()))

    await assert_no_sign(await start(**SELF_CHECKED), model, steps_of(seed))


@pytest.mark.parametrize("seed", range(3, 6))
async def test_with_no_model(sentinel, seed):
    await assert_no_sign(sentinel, None, steps_of(seed))


async def test_her_wording_neither_links_nor_parts_two_of_his(sentinel):
    thirty, vague, ninety = ({"question": one} for one in WORDINGS[2:])

    await assert_no_sign(
        sentinel, None, [("ana", thirty, None), ("bo", vague, None), ("bo", ninety, None)]
    )


async def test_a_person_counts_their_own_repeats_and_paraphrases(sentinel, asker):
    bo = await end_user(sentinel, asker, "bo")

    asked = [await bo.ask(WORDINGS[at]) for at in (0, 1, 0, 2)]
    asked.append(await bo.ask(WORDINGS[1], facts={"days": 2}))

    assert [one["recurrence"]["times_assessed"] for one in asked] == [0, 1, 2, 0, 0]
