import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.erasure.text_match import Repeats, Wording, content_words, runs_in
from sentinel.erasure.vocabulary import ordinary_words
from sentinel.settings import Settings


def reader_of(text, known_elsewhere=()):
    wording = Wording([text], ordinary_words(Settings().embedding_model))
    return Repeats([wording.quotations, wording.phrases, wording.telling_words], known_elsewhere)


@pytest.mark.parametrize(
    ("erased", "written", "masked"),
    [
        ("We dismissed John Smith.", "Ask SMITH's manager.", "Ask [erased]'s manager."),
        ("qzxmarker was here.", "See qzxmarker_flag.", "See [erased]_flag."),
        ("Call 5550123 today.", "It was 5550123.", "It was [erased]."),
        ("She was treated for lung cancer.", "Treated, for lung cancer!", "[erased]!"),
        ("We met Ｍüller.", "Mu\u0308ller left.", "[erased] left."),
        ("张伟泄露了工资记录。", "因为张伟泄露。", "因为[erased]。"),
        ("Records were leaked by staff.", "Staff keep records.", "Staff keep records."),
    ],
)
def test_a_readers_repeats_are_masked(erased, written, masked):
    assert reader_of(erased).masked(written) == masked


def test_words_that_the_writer_had_from_elsewhere_stay():
    repeats = reader_of("We fined Globex and Initech.", ["Should we hire Globex?"])

    assert repeats.masked("Globex is like Initech.") == "Globex is like [erased]."


WORDS = st.lists(
    st.sampled_from(["Zorblax", "İlker", "ß", "the", "pay", "late", "42x", "工", ".", "-"]),
    max_size=20,
).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(WORDS, WORDS)
def test_masking_leaves_no_repeat(erased, written):
    repeats = reader_of(erased)

    assert not repeats.within([repeats.masked(f"{written} {erased} {written}")])


@pytest.mark.parametrize("seed", range(5))
def test_no_run_is_lost_where_a_long_text_is_cut_into_pieces(seed):
    chance = random.Random(seed)
    fillers = ["the", "of", " " * 700, "\n", "工资", "and " * 1_100]
    parts = (
        chance.choice([f"w{at}x", *fillers[: 6 if at % 50 == 0 else 2]]) for at in range(9_000)
    )
    text = " ".join(parts)
    words = content_words(text)

    assert runs_in([text]) == {
        tuple(words[at : at + length]) for length in range(1, 7) for at in range(len(words))
    }
