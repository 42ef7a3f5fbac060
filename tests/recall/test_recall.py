"""One suite, over HTTP, on both engines."""

from datetime import datetime

import pytest

from tests.support.harness import NAMESPACE, ok

LAPTOPS = "Should we let staff carry unencrypted laptops?"
POLICY = "Every laptop that staff carry must have an encrypted disk."
NEW_POLICY = "Staff laptops must be encrypted, with the key held in hardware."
OTHER_MATTERS = [
    {"id": "canteen", "text": "The canteen serves lunch from noon until two."},
    {"id": "parking", "text": "Visitors park in the north lot and sign in at reception."},
    {"id": "invoices", "text": "Suppliers' invoices are paid within thirty days."},
]


@pytest.fixture(params=["built-in", "hindsight"])
def engine_settings(request):
    return request.getfixturevalue("hindsight").settings if request.param == "hindsight" else {}


@pytest.fixture
async def sentinel(start, engine_settings):
    return await start(**engine_settings)


async def settle(sentinel, namespace=NAMESPACE):
    """Brings the bank up to date, so that it is Hindsight that ranks."""
    if sentinel.services.banks:
        assert await sentinel.services.banks.sync(namespace) == 0


@pytest.fixture
def store(sentinel, admin):
    async def write_and_settle(*memories):
        await admin.write(*memories)
        await settle(sentinel)

    return write_and_settle


@pytest.fixture
def found(admin):
    async def ids(**options):
        return set(await admin.recalled_ids(LAPTOPS, top_k=50, **options))

    return ids


def policy(memory_id, text=POLICY, **fields):
    return {"id": memory_id, "text": text, "category": "policy", **fields}


def close_matches(count, **fields):
    return [
        {"id": f"close-{n}", "text": f"Staff carry unencrypted laptops at site {n}.", **fields}
        for n in range(count)
    ]


def weak_matches(**fields):
    return [
        {"id": f"weak-{n}", "text": f"A tablet went missing from office {n}.", **fields}
        for n in range(5)
    ]


WEAK_IDS = {memory["id"] for memory in weak_matches()}


async def test_results_come_best_first_with_an_excerpt(store, admin):
    await store(policy("POL-1"), *OTHER_MATTERS, *weak_matches())

    results = await admin.recall(LAPTOPS, top_k=9)

    assert (len(results), results[0]["id"], results[0]["excerpt"]) == (9, "POL-1", POLICY)
    similarities = [memory["similarity"] for memory in results]
    assert similarities == sorted(similarities, reverse=True)
    assert 0 <= similarities[-1] < similarities[0] <= 1


async def test_a_write_can_be_recalled_at_once(store, admin):
    await store(*weak_matches(), {"id": "note", "text": "The lobby is being painted."})

    await admin.write(policy("POL-1"), {"id": "note", "text": "Backups are kept for a year."})

    assert await admin.recalled_ids(LAPTOPS, top_k=1) == ["POL-1"]
    assert await admin.recalled_ids("How long do we keep backups?", top_k=1) == ["note"]


async def test_ids_and_namespaces_that_join_alike_stay_apart(sentinel):
    written = {"a": ("b_c", POLICY), "a_b": ("c", NEW_POLICY)}
    users = {name: await sentinel.user("admin", namespace=name) for name in written}
    for name, (memory_id, text) in written.items():
        await users[name].write({"id": memory_id, "text": text})
        await settle(sentinel, name)

    for name, user in users.items():
        assert [(one["id"], one["text"]) for one in await user.recall(LAPTOPS)] == [written[name]]


async def test_close_matches_outside_the_scopes_dont_starve_those_inside(sentinel, store, admin):
    await store(*close_matches(200, scopes=["site:pune"]), *weak_matches(scopes=["site:leeds"]))
    leeds = await sentinel.user("asker", scopes=["site:leeds"])

    assert set(await leeds.recalled_ids(LAPTOPS, top_k=5)) == WEAK_IDS
    assert set(await admin.recalled_ids(LAPTOPS, scopes=["site:leeds"])) == WEAK_IDS
    assert WEAK_IDS.isdisjoint(await admin.recalled_ids(LAPTOPS))


async def test_expired_close_matches_dont_starve_live_ones_before_a_sweep(sentinel, store, admin):
    await store(*close_matches(20, expires_at=sentinel.clock.iso(hours=1)), *weak_matches())

    sentinel.clock.advance(hours=2)

    assert set(await admin.recalled_ids(LAPTOPS, top_k=5)) == WEAK_IDS


async def test_one_expiry_in_three_offsets_lapses_together(sentinel, store, found):
    instants = ["2090-01-01T12:00:00Z", "2090-01-01T05:00:00-07:00", "2090-01-01T20:00:00+08:00"]
    await store(*(policy(f"P{at}", expires_at=when) for at, when in enumerate(instants)))
    ahead = datetime.fromisoformat(instants[0]) - sentinel.clock()

    sentinel.clock.advance(seconds=ahead.total_seconds() - 60)
    assert await found() == {"P0", "P1", "P2"}
    sentinel.clock.advance(seconds=61)
    assert await found() == set()


async def test_a_question_asked_50_times_doesnt_crowd_out_its_source(sentinel, store, admin):
    await store(policy("POL-1", risk_level="HIGH"))
    for turn in range(50):
        decision = await admin.ask(LAPTOPS)
        if turn % 24 == 0:
            await settle(sentinel)

    assert decision["history"][0]["id"] == "POL-1"
    assert len(await admin.recalled_ids(LAPTOPS, categories=["decision"])) == 1


async def test_odd_questions_get_ordinary_answers(store, admin):
    await store(policy("POL-1"))

    for query in ("?!...", "___", "🙂", "-laptop", "it's", "a & b", "100%", "\\", "<|endoftext|>"):
        assert await admin.recalled_ids(query) == ["POL-1"]


async def test_a_chinese_phrase_finds_its_policy(store, admin):
    await store(
        policy(
            "data", "公司规定所有客户数据必须存储在境内数据中心，未经法务部批准不得向境外传输。"
        ),
        policy("travel", "员工出差必须提前三天申请，住宿费用不得超过公司规定的标准。"),
        policy("leave", "员工每年享有十五天带薪年假，未休年假不得跨年累计。"),
        *OTHER_MATTERS,
    )

    assert await admin.recalled_ids("存储在境内数据中心", top_k=1) == ["data"]
    assert await admin.recalled_ids("带薪年假", top_k=1) == ["leave"]


async def test_a_question_after_long_background_is_what_counts(store, admin):
    await store(policy("POL-1"), *OTHER_MATTERS)
    background = "The canteen served lunch to visitors while suppliers' invoices were paid. " * 68

    assert await admin.recalled_ids(background + LAPTOPS, top_k=1) == ["POL-1"]


async def test_the_last_paragraph_of_a_long_policy_is_found(store, admin):
    filler = "Each department keeps minutes of its meetings and files them every quarter. " * 8
    paragraphs = [f"Section {n}. {filler}" for n in range(60)]
    await store(policy("handbook", "\n\n".join([*paragraphs, POLICY])), *OTHER_MATTERS)

    [best] = await admin.recall(LAPTOPS, top_k=1)

    assert best["id"] == "handbook"
    assert POLICY in best["excerpt"] and len(best["excerpt"]) < 2_000


async def test_a_future_date_doesnt_lift_an_off_topic_memory(sentinel, store, admin):
    next_year = {"occurred_at": sentinel.clock.iso(days=365)}
    await store(
        policy("POL-1", occurred_at="2015-01-01"),
        {"id": "party", "text": "Staff may carry drinks to the summer party.", **next_year},
    )

    assert await admin.recalled_ids(LAPTOPS) == ["POL-1", "party"]


async def test_a_reference_finds_its_own_record_not_its_lookalikes(store, admin):
    references = ["CS24-012", "CS23-021", "CS24-021"]
    await store(
        *({"id": f"row-{one}", "text": f"Finding {one}: a door was open."} for one in references),
        *({"id": f"GY{one[2:]}", "text": "A server was left unpatched."} for one in references),
    )

    for one in references:
        assert await admin.recalled_ids(f"What was {one} about?", top_k=1) == [f"row-{one}"]
        assert await admin.recalled_ids(f"What was GY{one[2:]} about?", top_k=1) == [f"GY{one[2:]}"]


async def test_tags_and_categories_filter(store, found):
    await store(
        policy("both", tags=["eu", "it"]),
        policy("eu", tags=["eu"]),
        policy("us", tags=["us"]),
        {"id": "untagged", "text": POLICY, "category": "incident"},
    )

    assert await found(tags=["eu", "it"]) == {"both", "eu", "untagged"}
    assert await found(tags=["eu", "it"], tags_match="all") == {"both", "untagged"}
    assert await found(tags=["eu", "it"], tags_match="any_strict") == {"both", "eu"}
    assert await found(tags=["eu", "it"], tags_match="all_strict") == {"both"}
    assert await found(categories=["incident", "finding"]) == {"untagged"}
    assert await found(categories=["policy"], tags=["us"]) == {"us"}


async def test_a_successor_takes_over_on_its_date_unless_retracted(sentinel, store, admin, found):
    next_month = sentinel.clock.iso(days=30)
    await store(policy("old"), policy("new", NEW_POLICY, supersedes="old", occurred_at=next_month))
    assert "old" in await found()

    sentinel.clock.advance(days=31)
    assert await found() == {"new"}

    await settle(sentinel)
    ok(await admin.post("/memories/new/retract", json={"reason": "Never approved."}))
    assert await found() == {"old"}


async def test_history_has_a_floor_and_names_the_expired_policy(sentinel, store, admin):
    await store(policy("POL-1", expires_at=sentinel.clock.iso(days=1)), *OTHER_MATTERS)
    assert [one["id"] for one in (await admin.ask(LAPTOPS))["history"]] == ["POL-1"]
    assert (await admin.ask("Should we adopt a zebra?"))["history"] == []

    sentinel.clock.advance(days=2)
    await settle(sentinel)

    warnings = {one["code"]: one["detail"] for one in (await admin.ask(LAPTOPS))["warnings"]}
    assert "POL-1" in warnings["policy_expired"]


async def test_pattern_spreads_its_results_over_time(store, admin):
    earlier = [
        {
            "id": f"{year}",
            "text": "A stolen laptop had no encryption.",
            "occurred_at": f"{year}-03-01",
        }
        for year in (2020, 2022, 2024)
    ]
    await store(*close_matches(12, occurred_at="2026-03-01"), *earlier, *OTHER_MATTERS)

    async def years(profile):
        results = await admin.recall(LAPTOPS, top_k=4, profile=profile)
        return {memory["occurred_at"][:4] for memory in results}

    assert await years("lookup") == await years("context") == {"2026"}
    assert await years("pattern") == {"2020", "2022", "2024", "2026"}


async def test_as_of_sees_what_has_since_been_superseded(store, found):
    await store(
        policy("old", occurred_at="2020-01-01"),
        policy("new", NEW_POLICY, occurred_at="2023-01-01", supersedes="old"),
        policy("undated"),
    )

    assert await found(as_of="2019-12-31") == set()
    assert await found(as_of="2022-12-31") == {"old"}
    assert await found(as_of="2023-01-01") == {"new"}
    assert await found() == {"new", "undated"}


async def test_as_of_sees_what_has_since_expired(store, admin, found):
    await store(policy("POL-1", occurred_at="2020-01-01", expires_at="2022-01-01"))

    assert await found(as_of="2021-12-31") == {"POL-1"}
    assert await found(as_of="2022-01-01") == await found() == set()
    decision = await admin.ask(LAPTOPS, as_of="2021-06-01")
    assert [one["id"] for one in decision["history"]] == ["POL-1"]


async def test_known_at_sees_the_version_of_the_time(sentinel, store, admin):
    before = sentinel.clock.iso(hours=-1)
    await store(policy("POL-1", occurred_at="2020-01-01"))
    between = sentinel.clock.iso(hours=1)
    sentinel.clock.advance(days=1)
    await store(policy("POL-1", NEW_POLICY, occurred_at="2020-01-01"))

    async def texts(**when):
        return [memory["text"] for memory in await admin.recall(LAPTOPS, **when)]

    assert await texts(known_at=before) == []
    assert await texts(known_at=between) == [POLICY]
    assert await texts(known_at=between, as_of="2021-01-01") == [POLICY]
    assert await texts(as_of="2021-01-01") == await texts() == [NEW_POLICY]


async def test_a_backdated_successor_was_not_known_before_it_was_written(sentinel, store, found):
    await store(policy("old", occurred_at="2020-01-01"))
    between = sentinel.clock.iso(hours=1)
    sentinel.clock.advance(days=1)
    await store(policy("new", NEW_POLICY, occurred_at="2021-01-01", supersedes="old"))

    assert await found(as_of="2022-01-01", known_at=between) == {"old"}
    assert await found(as_of="2022-01-01") == {"new"}


async def test_a_policy_was_not_in_force_between_lapse_and_reaffirming(
    sentinel, store, admin, found
):
    await store(policy("POL-1", expires_at=sentinel.clock.iso(days=10)))
    in_force, lapsed, again = (sentinel.clock.iso(days=days) for days in (5, 15, 25))
    sentinel.clock.advance(days=20)
    await settle(sentinel)
    ok(await admin.post("/memories/POL-1/reaffirm", json={}))
    sentinel.clock.advance(days=10)

    for when in ("as_of", "known_at"):
        assert await found(**{when: in_force}) == await found(**{when: again}) == {"POL-1"}
        assert await found(**{when: lapsed}) == set()
    assert await found() == {"POL-1"}


async def test_a_retracted_memory_was_known_but_never_true(sentinel, store, admin, found):
    await store(
        policy("old", occurred_at="2020-01-01"),
        policy("wrong", NEW_POLICY, occurred_at="2021-01-01", supersedes="old"),
    )
    between = sentinel.clock.iso(hours=1)
    sentinel.clock.advance(days=1)
    ok(await admin.post("/memories/wrong/retract", json={"reason": "Never approved."}))

    assert await found(known_at=between) == {"wrong"}
    assert await found(as_of=between) == await found() == {"old"}


async def test_as_of_sees_the_version_that_was_dated_by_then(store, admin):
    await store(policy("POL-1", occurred_at="2020-01-01"))
    await store(policy("POL-1", NEW_POLICY, occurred_at="2024-01-01"))

    for when, text in (("2022-01-01", POLICY), ("2025-01-01", NEW_POLICY)):
        assert [one["text"] for one in await admin.recall(LAPTOPS, as_of=when)] == [text]


async def test_as_of_now_agrees_with_the_present_after_a_successor_changes(sentinel, store, found):
    await store(policy("a"), policy("b"), policy("new", NEW_POLICY, supersedes="a"))
    for change in ({"risk_level": "LOW"}, {"supersedes": "b"}, {"occurred_at": "2020-01-01"}):
        await store(policy("new", NEW_POLICY, **change))

        now = sentinel.clock.iso()
        assert await found(as_of=now) == await found(known_at=now) == await found()


async def test_the_past_is_bound_by_todays_scopes(sentinel, store):
    await store(policy("POL-1"))
    between = sentinel.clock.iso(hours=1)
    sentinel.clock.advance(days=1)
    await store(policy("POL-1", NEW_POLICY, scopes=["legal"]))
    outsider = await sentinel.user("asker")

    assert await outsider.recalled_ids(LAPTOPS, known_at=between) == []
