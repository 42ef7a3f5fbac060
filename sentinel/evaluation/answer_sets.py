"""A folder of labelled policy questions and answers, and how quotes in it are compared."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from sentinel.errors import InvalidInputError
from sentinel.imports.json_lines import read_json_lines
from sentinel.schemas.fields import Outcome, Prose
from sentinel.text.markup import VisibleText
from sentinel.text.words import split_words

Expected = Literal["allowed", "forbidden", "needs_approval", "silent"]
OUTCOMES: dict[Expected, Outcome] = {
    "allowed": "proceed",
    "forbidden": "do_not_proceed",
    "needs_approval": "needs_approval",
    "silent": "undetermined",
}
# Shorter runs of words turn up by chance in a page of policy.
_WORDS_IN_A_RUN = 5


class Place(Struct, kw_only=True):
    """Words of a document. In an answer, `claim` is what they are said to show."""

    quote: Prose
    file: str = ""
    claim: str = ""


class PolicyQuestion(Struct, kw_only=True):
    """A line of questions.jsonl. Any one of `governing` is a right quote."""

    question: Prose
    expected: Expected
    governing: list[Place] = []
    searches: list[Prose] = []
    id: str | int | None = None
    kind: Annotated[str, Meta(max_length=200)] | None = None


class LabelledAnswer(Struct, kw_only=True):
    """A line of answers.jsonl: a right or a wrong answer, as a model might write it."""

    question_id: str | int
    right: bool
    verdict: Expected
    summary: Prose
    recommendation: Prose
    citations: list[Place] = []
    conditions: list[Prose] = []
    fault: Annotated[str, Meta(max_length=200)] | None = None


class AnswerSet(NamedTuple):
    questions: list[PolicyQuestion]
    answers: list[LabelledAnswer]


def read_answer_set(folder: Path) -> AnswerSet:
    """Read questions.jsonl, and answers.jsonl if there is one."""
    questions_file, answers_file = folder / "questions.jsonl", folder / "answers.jsonl"
    if not questions_file.is_file():
        raise InvalidInputError(f"There is no questions.jsonl in {folder}.")
    questions = list(read_json_lines(questions_file, PolicyQuestion))
    if not questions:
        raise InvalidInputError("questions.jsonl is empty. Each line needs question and expected.")
    answers = list(read_json_lines(answers_file, LabelledAnswer)) if answers_file.exists() else []
    ids = {question.id for question in questions}
    for answer in answers:
        if answer.question_id not in ids:
            raise InvalidInputError(
                f"answers.jsonl: No question has the id {answer.question_id!r}."
            )
    return AnswerSet(questions, answers)


def share_held(quote: str, text: str) -> float:
    """The share of a quote's letters and digits that `text` repeats, with markup left out."""
    words, lines = _words(quote), [_words(line) for line in text.splitlines()]
    if not words:
        return 0.0
    # A table's row is shown with a header before each cell, which breaks up every run.
    is_a_row = "|" in quote or "<td" in quote
    if is_a_row and any(_holds_in_order(words, line) for line in lines):
        return 1.0
    length, found = min(_WORDS_IN_A_RUN, len(words)), [word for line in lines for word in line]
    runs = {tuple(found[at : at + length]) for at in range(len(found) - length + 1)}
    starts = [at for at in range(len(words)) if tuple(words[at : at + length]) in runs]
    held = {at for start in starts for at in range(start, start + length)}
    return sum(len(words[at]) for at in held) / sum(map(len, words))


def _words(text: str) -> list[str]:
    return split_words(VisibleText(text).text)


def _holds_in_order(words: list[str], line: list[str]) -> bool:
    rest = iter(line)
    return all(word in rest for word in words)
