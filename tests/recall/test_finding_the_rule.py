"""The clauses that a question finds, on both engines."""

import asyncio
import tracemalloc

import pytest

from sentinel.recall.search.embedder import Embedder
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import RecallOptions
from tests.recall.test_recall import OTHER_MATTERS, engine_settings, policy, sentinel, store
from tests.support.harness import NAMESPACE, ok

__all__ = ["engine_settings", "sentinel", "store"]

CHORES = ["minutes", "stationery", "plants", "furniture", "lighting", "signage", "printing", "post"]
FILLER = "\n\n".join(
    f"## {chore.title()}\n\nEach team looks after its own {chore}, and reviews the budget for "
    f"{chore} every quarter. Questions about {chore} go to the office manager, who keeps a list."
    for chore in CHORES
)
HANDBOOK = f"""# Data handbook 🔒

## Definitions

"Restricted Data" means anything that identifies a customer, including support tickets.

{FILLER}

## Outside tools

Staff must not:

- enter Restricted Data into **generative AI services**, such as ChatGPT
- forward work mail to a private address

## Exceptions

The security officer may allow a named tool in writing.
"""
CHATGPT = "Can I paste this ticket into ChatGPT to get a quick summary of what went wrong?"
DEADLINES = {"Critical": "24 hours", "High": "7 days", "Medium": "30 days", "Low": "90 days"}


async def history(sentinel, question, searches=()):
    caller = Caller.operator(NAMESPACE)
    return await sentinel.services.recall.history(caller, question, RecallOptions(), searches)


async def test_a_result_has_its_best_clauses_with_offsets_as_javascript_counts(store, admin):
    await store(policy("data", HANDBOOK), *OTHER_MATTERS)

    best = (await admin.recall(CHATGPT))[0]["passages"][0]

    assert best["text"] == "enter Restricted Data into generative AI services, such as ChatGPT"
    assert (best["heading"], best["lead_in"]) == ("Outside tools", "Staff must not:")
    stored = HANDBOOK.encode("utf-16-le")[2 * best["start"] : 2 * best["end"]].decode("utf-16-le")
    assert stored == "enter Restricted Data into **generative AI services**, such as ChatGPT"


async def test_a_rule_comes_with_its_exception_and_its_defined_term(sentinel, store):
    await store(policy("data", HANDBOOK), *OTHER_MATTERS)

    (memory,) = (await history(sentinel, CHATGPT)).memories

    rule = memory.matches[0]
    assert "ChatGPT" in rule.clause.text
    assert [each.heading for each in rule.qualifiers] == ["Exceptions", "Definitions"]
    assert (memory.text, memory.is_whole) == ("", False)


async def test_a_greeting_or_thanks_changes_no_history(sentinel, store):
    await store(policy("data", HANDBOOK), *OTHER_MATTERS)

    plain, *polite = [
        (await history(sentinel, layout.format(CHATGPT))).memories
        for layout in ("{}", "{} Thanks.", "Hello! {} Thanks a lot. Cheers")
    ]

    assert polite == [plain, plain]


@pytest.mark.parametrize(
    "layout",
    [
        ("Fix vulnerabilities within:\n\n", "- {} severity: {}\n", ""),
        ("| Severity | Fix within |\n|---|---|\n", "| {} | {} |\n", ""),
        ("<table><tr><th>Severity<th>Fix within", "<tr><td>{}</td><td>{}</td></tr>", "</table>"),
    ],
)
async def test_a_deadline_is_found_by_its_own_severity(sentinel, store, layout):
    opening, item, closing = layout
    items = "".join(item.format(*each) for each in DEADLINES.items())
    await store(policy("fixes", f"# Vulnerability deadlines\n\n{opening}{items}{closing}"))

    for severity, deadline in DEADLINES.items():
        question = f"How long do we have to fix a {severity.lower()}-severity vulnerability?"
        (memory,) = (await history(sentinel, question)).memories
        rules = [match.clause for match in memory.matches if match.clause.kind in ("item", "row")]
        assert deadline in rules[0].text
        assert "<" not in rules[0].text


async def test_the_models_searches_find_a_rule_that_the_question_misses(sentinel, store):
    await store(policy("data", HANDBOOK), *OTHER_MATTERS)
    question = "Darf ich Geschäftspost an mein Gmail weiterleiten?"

    found = await history(sentinel, question, ["forwarding work email to a personal account"])

    memory_id, clause = found.best_for_searches
    assert (memory_id, clause.text) == ("data", "forward work mail to a private address")
    assert found.memories[0].matches[0].clause == clause


@pytest.mark.parametrize("engine_settings", [{}])
async def test_editing_one_line_embeds_only_its_window(sentinel, admin, monkeypatch):
    await admin.write(policy("data", HANDBOOK + FILLER.replace("team", "site")))
    embedded, embed = [], Embedder.embed_clauses
    monkeypatch.setattr(
        Embedder,
        "embed_clauses",
        lambda self, context, texts: embedded.append(texts) or embed(self, context, texts),
    )

    edited = HANDBOOK.replace("- forward", "- fly drones\n- forward") + FILLER.replace(
        "team", "site"
    )
    await admin.write(policy("data", edited))

    assert ["fly drones" in texts for texts in embedded] == [True]
    rule = (await admin.recall("Can I forward work mail?"))[0]["passages"][0]
    assert edited[rule["start"] - 1 : rule["end"] - 1] == "forward work mail to a private address"


@pytest.mark.parametrize("engine_settings", [{}])
async def test_reflections_over_long_documents_load_none_of_them(sentinel, admin):
    text = f"{FILLER}\n\n" * 100
    await admin.write(*({"id": f"long-{n}", "text": text} for n in range(5)))
    body = {"question": "Who reviews the budget for plants?", "top_k": 100}
    assert ok(await admin.post("/reflect", json=body), 201)["history"]

    tracemalloc.start()
    found = await history(sentinel, body["question"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert [memory.text for memory in found.memories] == [""] * 5
    assert peak < 5 * len(text)


@pytest.mark.parametrize("engine_settings", [{}])
async def test_a_short_write_overtakes_another_tenants_long_one(sentinel, admin):
    other = await sentinel.user("admin", namespace="other")
    text = "\n\n".join(f"## Part {n}\n\n{FILLER.replace('team', f'team {n}')}" for n in range(15))
    long_write = asyncio.create_task(admin.write(policy("a", text), policy("b", f"B.\n\n{text}")))
    await asyncio.sleep(0.1)

    await other.write(policy("short"))

    assert await other.recalled_ids("laptops") == ["short"]
    assert not long_write.done()
    await long_write
