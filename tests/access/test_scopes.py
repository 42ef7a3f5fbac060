import pytest

from tests.support.harness import ok, refused
from tests.support.model import citing_history

SECRET = {
    "id": "secret",
    "text": "The Pune plant leaked coolant.",
    "scopes": ["site:pune"],
    "risk_level": "HIGH",
}
QUESTION = "Should the Pune plant keep using this coolant?"


@pytest.fixture
async def insider(sentinel):
    return await sentinel.user("asker", "writer", name="insider", scopes=["site:pune"])


@pytest.fixture
async def outsider(sentinel):
    return await sentinel.user("asker", "writer", "reviewer", name="outsider", scopes=["site:oslo"])


async def test_a_record_out_of_scope_looks_like_one_that_doesnt_exist(admin, outsider):
    before = refused(await outsider.get("/memories/secret"), 404)
    await admin.write(SECRET)

    assert refused(await outsider.get("/memories/secret"), 404) == before
    refused(await outsider.get("/memories/secret/versions"), 404)
    refused(await outsider.post("/memories/secret/reaffirm"), 404)
    assert await outsider.items("/memories") == await outsider.recall("coolant") == []


async def test_a_reader_needs_every_scope_and_may_narrow_its_own(sentinel, admin, insider):
    await admin.write(SECRET, SECRET | {"id": "both", "scopes": ["site:pune", "hr"]})
    everywhere = await sentinel.user("asker", scopes=["*"])

    assert await insider.recalled_ids("coolant") == ["secret"]
    assert len(await everywhere.recall("coolant")) == 2
    assert await everywhere.recalled_ids("coolant", scopes=["site:pune"]) == ["secret"]
    assert await insider.recalled_ids("coolant", scopes=[]) == []
    for wider in ("hr", "*"):
        refused(await insider.post("/recall", json={"query": "x", "scopes": [wider]}), 403)


async def test_a_writer_cant_set_replace_or_supersede_outside_its_scopes(admin, outsider):
    await admin.write(SECRET)

    async def attempt(memory):
        return await outsider.post("/memories", json={"memories": [{"text": "x"} | memory]})

    refused(await attempt({"scopes": ["site:pune"]}), 403)
    refused(await attempt({"id": "secret"}), 403)
    assert "is not a memory" in refused(await attempt({"supersedes": "secret"}), 422)


async def test_writing_again_without_scopes_keeps_them(insider, outsider):
    await insider.write(SECRET)

    await insider.write({"id": "secret", "text": "The coolant leak was larger."})

    assert (await insider.memory("secret"))["scopes"] == ["site:pune"]
    assert await outsider.recall("coolant") == []


async def test_opening_a_memory_leaves_its_earlier_versions_closed(insider, outsider):
    await insider.write(SECRET)
    await insider.write({"id": "secret", "text": "A plant had a leak.", "scopes": []})

    assert [one["version"] for one in await outsider.items("/memories/secret/versions")] == [2]


async def test_a_decision_and_its_memory_carry_the_scopes_of_its_history(admin, outsider):
    await admin.write(SECRET)

    decision = await admin.ask(QUESTION)

    assert decision["scopes"] == ["site:pune"]
    refused(await outsider.get(f"/decisions/{decision['id']}"), 404)
    refused(await outsider.get(f"/memories/{decision['retention']['memory_id']}"), 404)
    own = await outsider.ask(QUESTION)
    assert (own["history"], own["recurrence"]["times_assessed"]) == ([], 0)
    assert own["scopes"] == ["site:oslo"]


async def test_a_recurrence_count_is_as_private_as_the_decisions_that_it_counts(
    admin, insider, outsider
):
    await insider.ask("Should we close early?")

    counted = await admin.ask("Should we close early?")

    assert counted["recurrence"]["times_assessed"] == 1
    refused(await outsider.get(f"/decisions/{counted['id']}"), 404)


async def test_a_scope_added_later_binds_all_that_came_from_the_memory(
    model, sentinel, admin, outsider
):
    model.says(citing_history(risk_level="HIGH"))
    await admin.write(SECRET | {"scopes": []})
    decision = await admin.ask(QUESTION)
    from_its_memory = await admin.ask(QUESTION, categories=["decision"])
    then = sentinel.clock.iso()
    ok(await outsider.get(f"/decisions/{decision['id']}"))

    await admin.write(SECRET)

    assert [one["id"] for one in from_its_memory["history"]] == [decision["retention"]["memory_id"]]
    for path in ("/decisions", "/memories", "/attempts"):
        assert await outsider.items(path) == []
    assert await outsider.recall("coolant", known_at=then) == []


async def test_a_precedent_that_was_restricted_later_is_neither_felt_nor_replaced(
    model, admin, asker, reviewer
):
    model.says(citing_history(risk_level="HIGH"))
    await admin.write(SECRET | {"scopes": []})
    hidden = await reviewer.review((await asker.ask(QUESTION))["id"], "approve")
    await admin.write(SECRET)

    again = await asker.ask(QUESTION)
    await reviewer.review(again["id"], "approve")

    assert again["retention"]["reason"] == "high_risk"
    kept = await admin.memory(hidden["retention"]["memory_id"])
    assert (kept["decision_id"], kept["scopes"]) == (hidden["id"], ["site:pune"])
    await admin.review(hidden["id"], "approve", revision=1)
    assert (await asker.memory(again["retention"]["memory_id"]))["decision_id"] == again["id"]
    assert ok(await admin.post("/verify"))["ok"]


async def test_a_scope_added_later_reaches_repeats_and_follow_ups(admin, asker, reviewer):
    await admin.write(SECRET | {"scopes": []})
    ruled = await reviewer.review((await asker.ask(QUESTION))["id"], "approve")
    blind = {"categories": ["finding"]}
    repeat = await asker.ask(QUESTION, **blind)
    await asker.ask("And next year?", follows=repeat["id"], **blind)
    assert (repeat["history"], repeat["ruling"]["decision_id"]) == ([], ruled["id"])

    await admin.write(SECRET)

    assert await asker.items("/decisions") == []
    assert ok(await admin.post("/verify"))["ok"]


@pytest.mark.parametrize("scoped_later", [False, True])
async def test_a_similarity_gives_no_sign_of_words_out_of_scope(admin, outsider, scoped_later):
    await admin.write({"id": "open", "text": "Every plant must log its use of solvents."})
    [before] = await outsider.recall(QUESTION)
    if scoped_later:
        await admin.write(SECRET | {"scopes": []})
        await outsider.recall(QUESTION)
    await admin.write(SECRET)

    [after] = await outsider.recall(QUESTION)
    assert after["similarity"] == pytest.approx(before["similarity"], abs=2e-4)
