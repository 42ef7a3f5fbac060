import math
import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from sentinel.recall.search.encoder import Draft
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter
from sentinel.recall.search.vectors import unit
from sentinel.schemas.recall import TextToEncode
from tests.support.search import encoder, entry, search

QUESTION = "remote access for contractors"


def blob(text, like=None):
    return encoder().encode_like(encoder().query(like or text), "id", text)


def serials(index, k=100, **wanted):
    return sorted(hit.serial for hit in search(index, QUESTION, k, **wanted))


def index_with(*states):
    index, encoded = Index(), blob(QUESTION)
    index.apply(entry(serial, encoded, **state) for serial, state in enumerate(states))
    return index


def test_an_empty_index_finds_nothing():
    index = Index()
    index.apply([])
    assert serials(index) == []


@pytest.mark.parametrize(
    "hidden", [{"scopes": ["hr"]}, {"live_until": 0.0}, {"tags": ["other"]}, {"category": "policy"}]
)
def test_filters_apply_before_the_cut(hidden):
    index, close, weak = Index(), blob(QUESTION), blob("lunch menu")
    index.apply(entry(serial, weak) for serial in range(5))
    index.apply(entry(serial, close, **hidden) for serial in range(10, 210))
    wanted = {"scopes": frozenset(), "tags": ["mine"], "categories": ["note"]}
    assert serials(index, 5, **wanted) == [0, 1, 2, 3, 4]


def test_a_reader_must_hold_every_scope():
    index = index_with({}, {"scopes": ["a"]}, {"scopes": ["a", "b"]}, {"scopes": ["a", "a"]})
    assert serials(index, scopes=frozenset()) == [0]
    assert serials(index, scopes=frozenset("az")) == [0, 1, 3]
    assert serials(index, scopes=frozenset("ab")) == serials(index, scopes=None) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("match", "expected"),
    [("any", [0, 1, 2]), ("all", [0, 2]), ("any_strict", [1, 2]), ("all_strict", [2])],
)
def test_tag_matching(match, expected):
    index = index_with({}, {"tags": ["a"]}, {"tags": ["a", "b", "c"]}, {"tags": ["c"]})
    assert serials(index, tags=["a", "b", "a"], tags_match=match) == expected


@pytest.mark.parametrize(
    ("standing", "before", "after"),
    [
        ("live", [0, 1, 2, 3], [0, 1, 2]),
        ("evidence", [0, 2, 3], [0]),
        ("unreviewed", [1], [1, 2]),
        ("missed", [], [3]),
        ("any", [0, 1, 2, 3, 4], [0, 1, 2, 3, 4]),
    ],
)
def test_standing_changes_at_the_very_instant(standing, before, after):
    index = index_with(
        {},
        {"unreviewed_from": -math.inf},
        {"unreviewed_from": 10.0},
        {"live_until": 10.0, "missed_from": 10.0},
        {"live_until": -math.inf},
    )
    assert serials(index, standing=standing, now=9.999) == before
    assert serials(index, standing=standing, now=10) == after


def test_a_search_can_be_held_to_serials_or_ids():
    index = index_with({}, {}, {"memory_id": "m1"})
    assert serials(index, serials=[2, 99]) == [2]
    assert serials(index, memory_ids=["m1", "absent"]) == [1, 2]
    assert serials(index, serials=[]) == serials(index, memory_ids=[]) == []


def test_a_filter_does_not_change_similarity():
    index = Index()
    index.apply([entry(1, blob(QUESTION)), entry(2, blob("remote work"))])
    alone = search(index, QUESTION, serials=[2])[0]
    assert alone.similarity == pytest.approx(search(index, QUESTION)[1].similarity)


def test_one_query_sees_what_was_applied_between_its_searches():
    index, query, wanted = index_with({}), encoder().query(QUESTION), Filter(now=0, scopes=None)
    index.search(query, wanted, 5)
    index.apply([entry(0, b""), entry(7, blob(QUESTION))])
    assert [hit.serial for hit in index.search(query, wanted, 5)] == [7]


def test_erasure_leaves_neither_vector_nor_term():
    secret = blob("zeppelin whistleblower")
    index = Index()
    index.apply([entry(1, secret), entry(2, blob(QUESTION))])
    index.apply([entry(1, b"")])

    assert serials(index, standing="any") == [2]
    terms = np.array(list(encoder().query("zeppelin whistleblower").terms.weights), np.uint32)
    assert index._passages.postings.frequencies(terms).sum() == 0
    for table in (index._passages, index._clauses):
        assert not table.vectors._vectors.values[0].any()
        assert not np.isin(terms, table.terms._terms.values).any()
    assert not index._passages.sketches._signs.values[0].any()
    assert list(index._texts) == [1]


def test_an_erased_entry_is_not_brought_back_by_an_encoding_that_was_under_way():
    index = Index()
    index.apply([entry(1, None), entry(2, None)])
    index.apply([entry(1, b"")])
    index.fill({1: blob(QUESTION), 2: blob(QUESTION)})
    assert serials(index) == [2]


def test_a_private_entry_is_found_by_its_audience_and_moves_nobody_elses_scores():
    index = Index()
    index.apply([entry(1, blob("remote work for staff"))])
    (before,) = search(index, QUESTION, audiences=["ann"])
    index.apply(entry(n, blob(QUESTION), audience="bob") for n in range(2, 200))

    (after,) = search(index, QUESTION, 1, audiences=["ann"])

    assert (after.serial, after.similarity, after.matches) == (1, before.similarity, before.matches)
    assert len(serials(index, 5, audiences=["bob"])) == len(serials(index, 5, audiences=None)) == 5


def test_one_filter_follows_the_clock_in_both_directions():
    index = index_with({"live_until": 10.0}, {"live_from": 10.0})
    assert [serials(index, now=now) for now in (5, 9, 10, 11, 5)] == [[0], [0], [1], [1], [0]]


TEXTS = ["remote access", "contractors need access badges", "lunch", "remote sites. " * 200]
LABELS = st.lists(st.sampled_from("ab"), max_size=2)
CHANGE = st.tuples(st.integers(0, 6), st.sampled_from([None, "", *TEXTS]), LABELS, LABELS)


@cache
def blob_of(text):
    return blob(text, like=QUESTION) if text else {None: None, "": b""}[text]


def applied(batches):
    """An index that took each batch of changes and was searched, and each entry's last state."""
    index, final = Index(), {}
    for batch in batches:
        index.apply(entry(n * 7, blob_of(text), tags=t, scopes=s) for n, text, t, s in batch)
        search(index, QUESTION)
        for n, text, tags, scopes in batch:
            held = final[n].encoded if text is None and n in final else blob_of(text)
            final[n] = entry(n * 7, held, tags=tags, scopes=scopes)
    return index, list(final.values())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(CHANGE, max_size=4), max_size=8))
def test_any_history_of_changes_equals_a_fresh_build(batches):
    query = encoder().query(QUESTION)
    (changed, final), fresh = applied(batches), Index()
    fresh.apply(final)

    wanted = Filter(now=0, scopes=frozenset("a"), tags=["b"])
    one, other = (index.search(query, wanted, 10) for index in (changed, fresh))
    scores = {hit.serial: hit.similarity for hit in one}
    assert scores == pytest.approx({hit.serial: hit.similarity for hit in other}, abs=1e-3)
    assert len(scores) == len(one)
    assert [*scores.values()] == sorted(scores.values(), reverse=True)
    assert all(0 <= score <= 1 for score in scores.values())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(CHANGE, max_size=4), max_size=8), LABELS)
def test_a_reader_gets_the_scores_of_an_index_that_holds_only_what_they_may_read(batches, held):
    query = encoder().query(QUESTION)
    (whole, final), theirs = applied(batches), Index()
    theirs.apply(one for one in final if set(one.scopes) <= set(held))

    wanted = Filter(now=0, scopes=frozenset(held))
    for by_clause in (False, True):
        one, other = (
            {
                (hit.serial, name): getattr(hit, name)
                for hit in index.search(query, wanted, 10, by_clause=by_clause)
                for name in ("similarity", "margin")
            }
            for index in (whole, theirs)
        )
        assert one == pytest.approx(other, abs=1e-3)


def with_vector(vector, text="Filler."):
    return Draft(
        TextToEncode("id", text), lambda _, texts: np.tile(vector, (len(texts), 1))
    ).finish()


@pytest.mark.slow
def test_a_large_index_agrees_with_exact_search_though_one_memory_fills_the_shortlist():
    random, query = np.random.default_rng(0), encoder().query(QUESTION)
    noise = random.normal(0, query.vector.std(), (12_000, len(query.vector)))
    vectors = noise + random.beta(1, 8, (len(noise), 1)) * query.vector
    index, wanted = Index(), Filter(now=0, scopes=None)
    index.apply(entry(serial, with_vector(vector)) for serial, vector in enumerate(vectors))
    index.apply([entry(99_999, with_vector(query.vector, f"{'Filler ' * 130}.\n\n" * 600))])

    quick, exact = (index.search(query, wanted, 10, exact=each) for each in (False, True))

    assert [hit.serial for hit in quick] == [hit.serial for hit in exact]
    assert len({hit.serial for hit in quick}) == 10


@pytest.mark.parametrize("dimension", [50, 768])
def test_vectors_of_any_dimension_are_searched(dimension):
    vector = unit(np.linspace(-1, 1, dimension))
    index = Index()
    index.apply([entry(1, with_vector(-vector)), entry(2, with_vector(vector))])
    query = structs.replace(encoder().query(QUESTION), vector=vector, rule_direction=vector)
    assert [hit.serial for hit in index.search(query, Filter(now=0, scopes=None), 2)] == [2, 1]


@pytest.mark.parametrize("size", [3, 3_000])
def test_nbytes_is_close_to_the_memory_really_held(size):
    encoded = blob(QUESTION)
    index_with({"tags": ["warm-up"]})
    tracemalloc.start()
    index = Index()
    index.apply(entry(n + 999, encoded, tags=[f"own:{n}", "shared"]) for n in range(size))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.7 < index.nbytes / held < 1.4, (index.nbytes, held)
    assert held < 24_000 + 2_500 * size
