import pytest

from benchmarks.search_sets import SETS, read
from sentinel.evaluation.ranking import ndcg
from tests.support.related_questions import HISTORY, OFF_TOPIC
from tests.support.search import index_of, search
from tests.support.shared_data import shared_data


def related_to_off_topic(index):
    return [text for text in OFF_TOPIC if any(hit.related for hit in search(index, text, 30))]


def test_an_off_topic_question_is_related_to_nothing_in_a_small_history():
    for texts in [list(HISTORY), *([text] for text in HISTORY)]:
        assert related_to_off_topic(index_of({text: text for text in texts})) == []


def test_nine_in_ten_questions_are_related_first_to_their_own_memory():
    index = index_of({text: text for text in HISTORY})
    best = [(text, search(index, asked)[0]) for text in HISTORY for asked in HISTORY[text]]
    assert sum(hit.memory_id == text and hit.related for text, hit in best) >= 0.9 * len(best)


def test_a_paraphrase_with_no_word_in_common_is_related_in_a_history_of_one():
    text, (paraphrase, _) = next(iter(HISTORY.items()))
    assert search(index_of({"only": text}), paraphrase)[0].related


def test_similarity_is_absolute():
    index = index_of({text: text for text in HISTORY})
    assert search(index, "Should we get a dog?")[0].similarity < 0.1
    assert search(index, next(iter(HISTORY)))[0].similarity > 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least_ndcg"), list(zip(SETS, (0.50, 0.72, 0.62), strict=True)))
def test_a_real_history_ranks_well_and_ignores_off_topic_questions(name, least_ndcg):
    shared_data(f"recall/{name}")
    index = index_of({memory["id"]: memory["text"] for memory in read(name, "memories")})
    gains = [
        ndcg([hit.memory_id for hit in search(index, query["question"])], query["relevant"])
        for query in read(name, "queries")
    ]
    assert sum(gains) / len(gains) >= least_ndcg
    assert related_to_off_topic(index) == []


def test_a_record_that_names_the_questions_subject_is_related_whatever_else_it_says():
    index = index_of(
        {"late": "Vaccines came above 8 degrees on Monday. The carrier was Frostline."}
    )

    assert search(index, "Should we renew Frostline's contract?")[0].related
    assert not search(index, "Should we order pizza on Monday?")[0].related
