"""A ruling rests on the clauses that its reviewer saw, and on nothing else."""

import pytest

from tests.support.harness import ok, refused
from tests.support.ledger import problems
from tests.support.model import assessment, citation
from tests.support.rulings import (
    ELSEWHERE,
    ITEM,
    LEAD_IN,
    POLICY,
    QUESTION,
    RULE,
    citing,
    edited,
    rule_again,
    send_verdict,
    status_of,
)

HALVED = ("48 hours", "24 hours")
TYPO = ("frnot", "front")


@pytest.fixture
async def decision(model, admin, asker):
    await admin.write(POLICY)
    model.says(citing())
    return await asker.ask(QUESTION)


async def test_a_ruling_reopens_for_its_own_clause_and_for_nothing_else(
    sentinel, model, admin, asker, reviewer, decision
):
    model.says(citing(ITEM, summary="Staff must not copy customer data to USB drives."))
    on_the_item = await asker.ask("May I copy customer data to a USB drive?")
    for one in (decision, on_the_item):
        await reviewer.review(one["id"], "approve")
    edits = []

    for edit, statuses in [
        (TYPO, ["approved", "approved"]),
        (("# Equipment\n", "# Equipment 😀\n\nA new first paragraph.\n"), ["approved", "approved"]),
        ((RULE, RULE.replace("must be", "**must**\nbe")), ["approved", "approved"]),
        (("## Losses", "## 2. Losses"), ["approved", "approved"]),
        ((LEAD_IN, "Staff may:"), ["approved", "reopened"]),
        (HALVED, ["reopened", "reopened"]),
    ]:
        edits.append(edit)
        await admin.write(edited(*edits))
        assert [await status_of(reviewer, one) for one in (decision, on_the_item)] == statuses, edit
    assert await problems(sentinel) == []


EXCEPTION = "Except for contractors with under 30 days' service."
EXCEPTIONS = "## Exceptions\n\nThe security lead may waive any of these rules.\n\n"


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("", f" {EXCEPTION}", "reopened"),
        ("", "\n\nVisitors must sign in.", "approved"),
        (" Call the desk.", " This is a week for contractors. Call the desk.", "reopened"),
        (" Exceptions are not allowed.", " Exceptions are now allowed.", "reopened"),
        (" This is waived in the UK.", " This is waived in the US.", "reopened"),
        (" This is waived in Gambia.", " This is waived in Zambia.", "reopened"),
        (" This is waived for grade A.", " This is waived for grade B.", "reopened"),
        (" This is waived for contracters.", " This is waived for contractors.", "approved"),
        (" Call the desk.", f" Call the desk.\n\n{EXCEPTION}", "reopened"),
        ("", f"\n\n{EXCEPTIONS}", "reopened"),
        (f" {EXCEPTION}", "", "reopened"),
        (f" {EXCEPTION}", f" {EXCEPTION}".replace("30", "90"), "reopened"),
        (f" {EXCEPTION}", " Except for all staff who are abroad.", "reopened"),
        (f" {EXCEPTION}".replace("service", "servcie"), f" {EXCEPTION}", "approved"),
        (f" {EXCEPTION}", f" {EXCEPTION}".replace("with", "not with"), "reopened"),
        (f" {EXCEPTION}".replace("Except", "Excpet"), f" {EXCEPTION}", "approved"),
        (f" Call us. {EXCEPTION}".replace("cept", "cpet"), f" Call us. {EXCEPTION}", "approved"),
        (" Call the dsek.", " Call the desk.", "approved"),
        (" Call the desk.", " Call the desk.\n\nIt opens at nine.", "approved"),
        ("", "\n\n## Badges\n\nWear your badge.", "approved"),
    ],
)
async def test_a_ruling_reopens_when_its_clause_is_qualified_anew(
    sentinel, model, admin, asker, reviewer, before, after, status
):
    await admin.write(edited((RULE, RULE + before)))
    model.says(citing())
    decision = await asker.ask(QUESTION)
    await reviewer.review(decision["id"], "approve")

    await admin.write(edited((RULE, RULE + after)))

    assert await status_of(reviewer, decision) == status
    assert await problems(sentinel) == []


async def test_a_new_item_in_its_list_leaves_a_ruling_standing(model, admin, asker, reviewer):
    await admin.write(POLICY)
    model.says(citing(ITEM))
    decision = await asker.ask("May I copy customer data to a USB drive?")
    await reviewer.review(decision["id"], "approve")

    await admin.write(edited((ITEM, f"{ITEM}\n- Prop doors open.")))

    assert await status_of(reviewer, decision) == "approved"


async def test_a_reviewer_is_shown_a_new_exception_and_then_rules_with_it(
    admin, reviewer, decision
):
    qualified = (RULE, f"{RULE} {EXCEPTION}")
    await admin.write(edited(qualified))

    assert EXCEPTION in refused(await send_verdict(reviewer, decision), 409)
    await rule_again(reviewer, decision)

    await admin.write(edited(qualified, TYPO))
    assert await status_of(reviewer, decision) == "approved"


async def test_a_repeat_cites_the_clause_where_it_now_stands(admin, asker, reviewer, decision):
    await reviewer.review(decision["id"], "approve")
    moved = edited(("## Losses", "A new paragraph 😀.\n\n## Losses"))
    await admin.write(moved)

    (cited,) = (await asker.ask(QUESTION))["citations"]

    units = moved["text"].encode("utf-16-le")[2 * cited["start"] : 2 * cited["end"]]
    assert (cited["version"], cited["quote"], units.decode("utf-16-le")) == (2, RULE, RULE)


async def test_a_verdict_on_a_rewritten_clause_is_refused_and_told_what_changed(
    admin, reviewer, decision
):
    await admin.write(edited(TYPO))
    assert (await reviewer.decision(decision["id"]))["review"]["revision"] == 0
    await admin.write(edited(TYPO, HALVED))

    for stale in ({}, {"revision": 0}):
        detail = refused(await send_verdict(reviewer, decision, **stale), 409)
        assert "POL-1 has changed" in detail and "48 hours" in detail and "24 hours" in detail
    read = (await reviewer.decision(decision["id"]))["review"]
    assert (read["status"], read["revision"]) == ("pending", 1)
    await admin.write(edited(TYPO, ("48", "12")))
    refused(await send_verdict(reviewer, decision, revision=1), 409)

    approved = await rule_again(reviewer, decision)

    assert [one["quote"] for one in approved["review"]["clauses"]] == [RULE.replace("48", "12")]
    await admin.write(edited(TYPO, ("48", "6")))
    assert await status_of(reviewer, decision) == "reopened"


@pytest.mark.parametrize("lapse", ["retracted", "expired"])
async def test_a_ruling_given_after_its_clause_lapsed_ends_with_the_policy_ttl(
    sentinel, asker, reviewer, decision, lapse
):
    if lapse == "retracted":
        ok(await reviewer.post("/memories/POL-1/retract", json={"reason": "A draft."}))
    else:
        sentinel.clock.advance(days=366)

    assert lapse in refused(await send_verdict(reviewer, decision, revision=0), 409)
    approved = await rule_again(reviewer, decision)

    assert approved["review"]["clauses"] == []
    assert approved["ruling"]["valid_until"][:10] == sentinel.clock.iso(days=365)[:10]
    sentinel.clock.advance(days=366)
    assert (await asker.ask(QUESTION))["ruling"] is None
    assert await status_of(reviewer, decision) == "reopened"
    assert await problems(sentinel) == []


@pytest.mark.parametrize("memory_id", ["POL-1", "POL-404"])
async def test_a_ruling_rests_on_the_clause_that_a_rejected_citation_meant(
    model, admin, asker, reviewer, memory_id
):
    await admin.write(POLICY)
    model.says(assessment(citations=[citation(memory_id, "Report lost laptops within 48 hours.")]))
    held = await asker.ask(QUESTION)
    assert (held["citations"], len(held["rejected_citations"])) == ([], 1)
    await reviewer.review(held["id"], "approve")

    await admin.write(edited(TYPO))
    assert await status_of(reviewer, held) == "approved"
    await admin.write(edited(TYPO, HALVED))
    assert await status_of(reviewer, held) == "reopened"


@pytest.mark.parametrize("since_expired", [False, True])
async def test_a_ruling_about_the_past_reopens_when_its_source_is_retracted(
    sentinel, model, admin, asker, reviewer, since_expired
):
    await admin.write(POLICY)
    model.says(citing())
    then = sentinel.clock.iso(seconds=1)
    sentinel.clock.advance(days=400 if since_expired else 1)
    past = await asker.ask(QUESTION, as_of=then)
    assert (await reviewer.review(past["id"], "approve"))["review"]["clauses"]

    ok(await reviewer.post("/memories/POL-1/retract", json={"reason": "A draft."}))

    assert await status_of(reviewer, past) == "reopened"
    assert await problems(sentinel) == []


async def test_a_corrections_citations_take_the_place_of_the_answers(admin, reviewer, decision):
    cites = {"citations": [{"memory_id": "POL-1", "quote": "copy customer data to USB drives"}]}

    corrected = await reviewer.review(decision["id"], "correct", correction=cites)

    (clause,) = corrected["review"]["clauses"]
    assert (clause["quote"], clause["lead_in"], clause["heading"]) == (ITEM, LEAD_IN, "Storage")
    assert POLICY["text"][clause["start"] : clause["end"]] == ITEM
    await admin.write(edited(HALVED))
    assert await status_of(reviewer, decision) == "corrected"
    await admin.write(edited(HALVED, ("USB drives", "any drive")))
    assert await status_of(reviewer, decision) == "reopened"


async def test_a_correction_cites_only_words_in_force_that_the_asker_may_read(admin, decision):
    await admin.write(
        {"id": "HR-1", "text": ELSEWHERE, "scopes": ["hr"]},
        {"id": "OLD", "text": ELSEWHERE, "expires_at": "2020-01-01"},
    )

    for memory_id, quote, named in [
        ("POL-1", "Laptops may be lost.", "quote"),
        ("NONE", ELSEWHERE, "in force"),
        ("OLD", ELSEWHERE, "in force"),
        ("HR-1", ELSEWHERE, "scope"),
    ]:
        cites = {"citations": [{"memory_id": memory_id, "quote": quote}]}
        detail = refused(await send_verdict(admin, decision, "correct", correction=cites), 422)
        assert detail.startswith("correction.citations[0]") and named in detail
