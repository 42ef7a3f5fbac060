import pytest

from tests.support.related_questions import HISTORY
from tests.support.search import best_clause, index_of, search

RECORDS = {f"record{chr(97 + at)}": text for at, text in enumerate(HISTORY)}
CHINESE = {
    "residency": "所有客户的个人信息必须存储在中国境内的服务器上，未经安全评估不得向境外传输。",
    "travel": "员工出差应当提前三天提交申请，住宿费用每晚不得超过五百元。",
    "passwords": "我们的系统密码应该每九十天更换一次，并且不得与他人共用。",
}
REFUNDS = next(key for key, text in RECORDS.items() if text.startswith("Refunds"))


def related_ids(index, text):
    return [hit.memory_id for hit in search(index, text) if hit.related]


@pytest.mark.parametrize(
    "question", ["未经安全评估", "境内的服务器", "我们是否可以把客户的个人信息存储在境外？"]
)
def test_a_chinese_phrase_finds_its_policy_and_no_other(question):
    assert related_ids(index_of(RECORDS | CHINESE), question) == ["residency"]


@pytest.mark.parametrize("question", ["我们周五应该订披萨吗？", "Заказать ли пиццу в пятницу?"])
def test_sharing_a_script_is_not_being_related(question):
    russian = {"ru": "Все пароли сотрудников необходимо менять каждые девяносто дней."}
    assert related_ids(index_of(CHINESE | russian), question) == []


@pytest.mark.parametrize(
    "layout",
    [
        "{background} Who must approve a large refund?",
        "{background}\n\nWho must approve a large refund? Thanks in advance.",
        "Notes from the operations meeting\n{background} Who must approve a large refund?",
        "{background} Please tell us who must approve a large refund.",
        "Who must approve a large refund? {background}",
    ],
)
def test_the_question_outweighs_5000_characters_about_other_records(layout):
    others = " ".join(text for key, text in RECORDS.items() if key != REFUNDS)
    best = search(index_of(RECORDS), layout.format(background=" ".join([others] * 6)))[0]
    assert (best.memory_id, best.related) == (REFUNDS, True)


@pytest.mark.parametrize("gap", ["\n\n", "\n", "\r\n"])
def test_the_last_paragraph_of_60_pages_is_the_excerpt(gap):
    filler = "Each department keeps its meeting minutes and reviews its stationery budget. "
    last = "Drones may not be flown over the chemical storage yard without a permit."
    policy = gap.join([*(f"Section {n}. {filler * 13}".strip() for n in range(180)), last])

    best = search(index_of(RECORDS | {"handbook": policy}), "Can we fly a drone over the yard?")[0]

    assert (best.memory_id, best.related) == ("handbook", True)
    assert best_clause(best).stored == last


@pytest.mark.parametrize("written", ["CS24-021", "cs24-021", "CS24\u2011021"])
def test_an_identifier_beats_its_near_misses(written):
    index = index_of(
        {
            "a": "CS24-012 was about an outage.",
            "b": "CS23-021 was about an outage, like CS24-012.",
            "c": "A supplier mailed invoices to the wrong customers for a month; see CS24-021.",
        }
    )
    best = search(index, f"What was {written} about?")[0]
    assert (best.memory_id, best.related) == ("c", True)


@pytest.mark.parametrize("memory_id", ["AC-2(3)", "AC-2", "vendor-policy", "20240117"])
def test_a_memory_is_found_by_its_own_id(memory_id):
    ids = ["AC-2", "AC-2(3)", "AC-3(2)", "vendor-policy", "20240117"]
    mention = {"mention": f"This exception was granted under {memory_id}."}
    index = index_of(dict(zip(ids, HISTORY, strict=False)) | mention)
    best = search(index, f"What does {memory_id} require?")[0]
    assert (best.memory_id, best.related) == (memory_id, True)


def test_an_amount_or_a_word_does_not_name_a_memory():
    index = index_of(dict(zip(["12", "pizza"], HISTORY, strict=False)))
    assert related_ids(index, "Should we get 12 slices of pizza?") == []


@pytest.mark.parametrize("question", ["???", "- ' & %", "\u200b", "🙂", "[SEP]", "(" * 16_000])
def test_a_question_without_subject_is_answered_and_related_to_nothing(question):
    hits = search(index_of(RECORDS | {"marks": "!!!"}), question)
    assert len(hits) == 10
    assert not any(hit.related for hit in hits)


@pytest.mark.parametrize("unit", ["refund ", "a", "a1-", "退", "x? "])
def test_the_longest_question_is_answered(unit):
    assert len(search(index_of(RECORDS), (unit * 16_000)[:16_000])) == 10


@pytest.mark.slow
def test_the_longest_memory_is_searched_to_its_end():
    text = ("Minutes are kept. " * 56_000)[:999_970] + " The zeppelin hangar is shut."
    best = search(index_of(RECORDS | {"long": text}), "zeppelin hangar")[0]
    assert (best.memory_id, best_clause(best).end) == ("long", len(text))
