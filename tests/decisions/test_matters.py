import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.recurrence import score, would_join
from sentinel.decisions.matters.likeness import disagree
from sentinel.decisions.matters.lookup import _CANDIDATES, wording_terms
from sentinel.retention.identity import matter_hash
from tests.support.harness import ok

RENEW = "Should we renew Acme's contract?"
EXTEND = "Is it a good idea to extend our agreement with Acme?"
PROLONG = "Can the Acme contract be prolonged?"
WORDS = st.lists(st.sampled_from([*EXTEND.split(), "Globex", "not", "5", "days", "-"]) | st.text())


@pytest.fixture
def embeddings(sentinel):
    return sentinel.services.encoding


async def test_the_model_labelled_pairs_are_told_apart(embeddings):
    result = await score(embeddings, "held_out")

    assert result.precision >= 0.85
    assert result.recall >= 0.80


async def test_a_paraphrase_needs_no_known_synonym(embeddings):
    assert await would_join(
        embeddings, "Should we pay the ransom?", "Do we give the attackers the ransom money?"
    )


NEAR_MISSES = [
    ("should we renew acme's contract?", "should we renew globex's contract?"),
    ("Should we renew Acme's contract?", "Is it wise to stay with Globex?"),
    ("Should we move the billing service?", "Should we move the payroll service?"),
    ("Should we enable MFA for admins?", "Should we disable MFA for admins?"),
    ("Can we deploy with a review?", "Can we deploy without a review?"),
    ("Should we pay Acme $500?", "Should we pay Acme €500?"),
    ("Can we keep logs for five years?", "Can we keep logs for five months?"),
    ("Should we accept GY24-011?", "Is it OK to accept GY24-012?"),
    ("Should we migrate from AWS to Azure?", "Is it wise to move from Azure to AWS?"),
    ("Should we keep EU data in the US?", "Should we keep US data in the EU?"),
    ("Should we ship through Russia?", "Should we ship to Russia?"),
    ("Should we close the Lyon site?", "Should we close the Lyon team?"),
    ("Should we approve it?", "Is this OK?"),
    ("我们应该允许使用U盘吗", "我们应该禁止使用U盘吗"),
]


async def test_near_misses_are_other_matters(embeddings):
    assert [pair for pair in NEAR_MISSES if await would_join(embeddings, *pair)] == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(WORDS.map(" ".join), WORDS.map(" ".join))
def test_a_question_agrees_with_itself_and_disagreement_is_mutual(one, other):
    assert not disagree(one, one)
    assert disagree(one, other) == disagree(other, one)


async def earlier(user, question, **options):
    return (await user.ask(question, **options))["recurrence"]["times_assessed"]


async def test_a_paraphrase_joins_the_matter_but_not_with_other_facts_or_another_vendor(asker):
    first, second = await asker.ask(RENEW), await asker.ask(EXTEND)

    assert second["recurrence"]["decision_ids"] == [first["id"]]
    assert [await earlier(asker, one) for one in (EXTEND, RENEW, PROLONG)] == [2, 3, 4]
    assert await earlier(asker, EXTEND, facts={"region": "eu"}) == 0
    assert await earlier(asker, EXTEND.replace("Acme", "Globex")) == 0


async def test_a_paraphrase_about_another_incident_is_another_matter(asker):
    await asker.ask("Should we notify the regulator?", incident_id="INC-1")

    assert await earlier(asker, "Do we inform the regulator?", incident_id="INC-2") == 0


async def test_a_vague_wording_doesnt_link_two_matters(asker):
    await asker.ask("Should we keep audit logs for 30 days?")

    assert await earlier(asker, "Is it a good idea to keep the audit logs?") == 1
    assert await earlier(asker, "Do we want to keep audit logs for 90 days?") == 0


async def test_a_long_question_is_matched_only_exactly(asker):
    background = "Some background. " * 40
    await asker.ask(background + RENEW)

    assert await earlier(asker, background + EXTEND) == 0
    assert await earlier(asker, background + RENEW) == 1


async def test_a_matter_outside_the_callers_scopes_is_neither_joined_nor_counted(sentinel, admin):
    pune = await sentinel.user("asker", name="pune", scopes=["site:pune"])
    lyon = await sentinel.user("asker", name="lyon", scopes=["site:lyon"])
    await pune.ask(RENEW)

    assert await earlier(lyon, EXTEND) == 0
    assert (
        len(await sentinel.sql("SELECT DISTINCT matter FROM decisions WHERE namespace = $1")) == 2
    )
    assert await earlier(admin, PROLONG) == 2


async def test_paraphrases_share_a_place_in_the_queue_and_no_ruling(admin, asker, reviewer):
    text = "Acme breached its contract by storing records abroad, shortly before its renewal."
    await admin.write({"id": "INC-1", "text": text, "category": "incident", "risk_level": "HIGH"})
    first = await asker.ask(RENEW)
    await asker.ask(EXTEND)

    assert [item["open"] for item in await reviewer.items("/queue")] == [2]
    await reviewer.review(first["id"], "approve")
    assert (await asker.ask(PROLONG))["ruling"] is None


async def test_the_evidence_still_verifies_when_the_first_wording_is_erased(admin, asker, command):
    first = await asker.ask(RENEW)
    await asker.ask(EXTEND)
    await asker.ask(EXTEND)
    assert command.run("verify").returncode == 0

    ok(await admin.delete(f"/decisions/{first['id']}"))

    assert command.run("verify").returncode == 0


async def test_erasing_a_decision_leaves_nothing_of_its_wording(sentinel, admin, asker):
    first = await asker.ask(RENEW)
    await asker.ask(EXTEND)
    await asker.ask(PROLONG)

    ok(await admin.delete(f"/decisions/{first['id']}"))

    rows = await sentinel.sql(
        """SELECT id AS decision_id, question_key, matter FROM decisions
           WHERE namespace = $1 AND matter IS NOT NULL"""
    )
    terms = await sentinel.sql("SELECT decision_id FROM wording_terms WHERE namespace = $1")
    assert len(rows) == 2
    assert {row["decision_id"] for row in terms} == {row["decision_id"] for row in rows}
    assert matter_hash(RENEW, None) not in str([tuple(row) for row in rows])
    assert await earlier(asker, EXTEND) == 2


async def test_a_namespace_newer_than_the_statistics_is_not_read_whole(sentinel, admin):
    fill = """
        INSERT INTO wording_terms
        SELECT $1, wording_term('null', (number % 50)::text), number
        FROM generate_series(1, 4000) AS number
    """
    await sentinel.user("admin", namespace="older")
    await sentinel.sql(fill, namespace="older")
    async with sentinel.services.database.connection() as connection:
        await connection.execute("ANALYZE wording_terms")
    await sentinel.sql(fill)

    plan = await sentinel.sql(f"EXPLAIN ANALYZE {_CANDIDATES}", None, *wording_terms(RENEW, None))

    assert [line for (line,) in plan if "Rows Removed by Filter" in line] == []
