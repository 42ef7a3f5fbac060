import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.recurrence import pairs_of, score, would_join
from sentinel.decisions.matters.likeness import wording_of
from tests.support.harness import ok

RENEW = "Should we renew Acme's contract?"
EXTEND = "Is it a good idea to extend our agreement with Acme?"
PROLONG = "Can the Acme contract be prolonged?"


def test_the_model_labelled_pairs_are_told_apart():
    result = score(pairs_of("tuning"))

    assert result.precision >= 0.95
    assert result.recall >= 0.80


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("should we renew acme's contract?", "should we renew globex's contract?"),
        ("Should we move the billing service?", "Should we move the payroll service?"),
        ("Should we enable MFA for admins?", "Should we disable MFA for admins?"),
        ("Can we deploy with a review?", "Can we deploy without a review?"),
        ("Should we pay Acme $500?", "Should we pay Acme €500?"),
        ("Should we replace Slack with Teams?", "Should Teams be replaced with Slack?"),
        ("Should we keep EU data in the US?", "Should we keep US data in the EU?"),
        ("Should we delete staff data?", "Should we delete the data?"),
        ("Should we move the data to Acme?", "Should we share the data with Acme?"),
        ("Should we close the Lyon site?", "Should we close the Lyon team?"),
        ("Should we rewrite it in Go?", "Should we rewrite it?"),
        ("Should we launch the app in May?", "Should we launch the app?"),
        ("should we launch the app in may?", "should we launch the app?"),
        ("Should we drop vendor A?", "Should we drop the vendor?"),
        ("Should we renew Acme?", "Did we renew Acme?"),
        ("Should we renew Acme?", "When should we renew Acme?"),
        ("Should we pay Acme?", "What should we pay Acme?"),
        ("Should we leave Acme?", "Should we stay with Acme?"),
        ("Should we give Acme the logs?", "Should we get Acme's logs?"),
        ("Should we pick the current design?", "Should we pick the proposed design?"),
        ("Do the logs have to be deleted?", "Can the logs be deleted?"),
        ("Should we approve it?", "Is this OK?"),
        ("我们应该允许使用U盘吗", "我们应该禁止使用U盘吗"),
    ],
)
def test_near_misses_are_other_matters(one, other):
    assert not would_join(one, other)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*EXTEND.split(), "not", "turn", "off", "5", "-"]) | st.text()))
def test_any_question_can_be_read_and_is_its_own_matter(words):
    question = " ".join(words)

    assert would_join(question, question)


def test_a_long_question_is_matched_only_exactly():
    wording = wording_of(f"{'Some background. ' * 100}{RENEW}", None)

    assert (wording.gist, wording.terms) == (wording.exact, [])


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
    await asker.ask("Should we close Lyon?")

    assert await earlier(asker, "Should we close the Lyon office?") == 1
    assert await earlier(asker, "Should we close the Lyon team?") == 0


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


async def test_a_matter_outlasts_a_change_of_embedding_model(sentinel, asker, monkeypatch):
    await asker.ask(RENEW)
    monkeypatch.setattr(sentinel.services.encoding, "name", "another-model")
    monkeypatch.setattr(sentinel.services.encoding.encoder, "name", "another-model")

    assert await earlier(asker, EXTEND) == 1


async def test_erasing_a_decision_leaves_nothing_of_its_wording(sentinel, admin, asker):
    first = await asker.ask(RENEW)
    await asker.ask(EXTEND)
    await asker.ask(PROLONG)

    ok(await admin.delete(f"/decisions/{first['id']}"))

    rows = await sentinel.sql(
        """SELECT decision_id, wording, matter
           FROM decision_wordings JOIN decisions USING (namespace)
           WHERE namespace = $1 AND id = decision_id"""
    )
    assert len(rows) == 2
    assert wording_of(RENEW, None).exact not in str([tuple(row) for row in rows])
    assert await earlier(asker, EXTEND) == 2
