import random

import pytest

from sentinel.recall.search.terms import term_counts
from sentinel.recall.search.windows import LONGEST_WINDOW, cut_windows
from sentinel.text.clauses import split_clauses


def windows(text):
    return [tuple(each.text for each in some) for some in cut_windows(split_clauses(text))]


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_a_new_sentence_leaves_nearly_every_window_as_it_was(gap):
    chance = random.Random(1)
    sentences = [
        f"Rule {n} covers {'the stores and ' * chance.randint(1, 9)}all." for n in range(400)
    ]
    before = windows(gap.join(sentences))
    assert [text for window in before for text in window] == sentences
    assert max(len("".join(window)) for window in before) <= LONGEST_WINDOW

    for place in range(0, 400, 57):
        after = windows(gap.join([*sentences[:place], "Drones are banned.", *sentences[place:]]))
        assert 1 <= len(set(after) - set(before)) <= 4


def test_sections_have_windows_of_their_own():
    body = "Staff keep a record of what they spend, and of whom they met. " * 3
    text = f"## Meals\n\n{body}\n\n## Gifts\n\n{body}"
    assert [window[0] for window in windows(text)] == ["Meals", "Gifts"]


@pytest.mark.parametrize("unit", ["a", "a-", "1.", "a(", "数"])
def test_a_long_text_without_a_space_is_cut_and_counted(unit):
    text = (unit * 100_000)[:100_000]
    cut = windows(text)
    assert len(cut) <= 200
    assert "".join(words for window in cut for words in window) == text
    assert len(term_counts(text)) <= 2
