"""Whether the rule is found, and wrong answers are held, on labelled policy questions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from msgspec import Struct, structs

from sentinel.citations.support import SupportChecker
from sentinel.decisions.pipeline import Decider
from sentinel.errors import InvalidInputError
from sentinel.evaluation.answer_sets import (
    OUTCOMES,
    AnswerSet,
    Expected,
    PolicyQuestion,
    share_held,
)
from sentinel.evaluation.held_answers import UNDECIDED, AnswerResult, try_answer
from sentinel.llm.errors import ModelError
from sentinel.prompting.prompt import HISTORY_HEADING
from sentinel.retention.rule import disposition_of
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from sentinel.schemas.fields import Outcome, RiskLevel
from sentinel.schemas.prompt import Prompt
from sentinel.schemas.recall import RecallOptions

_FIRST_CITATIONS = 3
_ENOUGH_TO_BE_QUOTED = 1 / 3
_ENOUGH_TO_BE_SHOWN = 1 / 2
_ROOMY_BUDGET_TOKENS = 100_000


class Share(Struct):
    """`rate` is null when there was nothing to count."""

    count: int
    of: int
    rate: float | None


class QuestionResult(Struct, kw_only=True):
    """One question's result. The first three measures are null where no rule governs it."""

    id: str | int | None
    kind: str | None
    expected: Expected
    quoted: bool | None
    shown: bool | None
    shown_after_searches: bool | None
    reviewed: bool
    model_calls: int
    history_characters: int
    quotes: list[str]
    # From the configured model, if it was asked.
    outcome: Outcome | None = None
    error: str | None = None


class AnswersReport(Struct, kw_only=True):
    quoted: Share
    shown: Share
    shown_after_searches: Share
    model_calls_per_question: float
    most_history_characters: int
    restricted_reviewed: Share
    allowed_reviewed: Share
    silent_reviewed: Share
    wrong_held: Share
    right_held: Share
    wrong_proceed_let_through: Share
    outcome_right: Share
    proceeds_against_the_rule: Share
    questions: list[QuestionResult]
    answers: list[AnswerResult]


@dataclass
class _SearchingModel:
    """Stands in for a model that can't decide, so that its searches always run."""

    searches: list[str]
    prompt_budget_tokens: int
    name: str = "scripted"
    histories: list[str] = field(default_factory=list)

    async def ask(self, prompt: Prompt, _kind: type, _attempts: list[Attempt]) -> Assessment:
        self.histories.append(prompt.messages[0].content.partition(f"{HISTORY_HEADING}\n")[2])
        return structs.replace(UNDECIDED, searches=self.searches)


async def evaluate_answers(
    decider: Decider,
    checker: SupportChecker,
    caller: Caller,
    labelled: AnswerSet,
    on_step: Callable[[], object] = lambda: None,
    *,
    ask_the_model: bool = False,
) -> AnswersReport:
    """Score a namespace. `checker` judges the labelled answers. Nothing is written."""
    if not await decider.recall.search(caller, labelled.questions[0].question, RecallOptions()):
        raise InvalidInputError(
            f"{caller.namespace!r} has no memories in force. Import them first."
        )
    async with decider.journal.database.transaction(caller.namespace) as transaction:
        threshold = (await decider.journal.rules(transaction)).retain_min_risk
    questions, answers = [], []
    for question in labelled.questions:
        questions.append(result := await _try_question(decider, caller, question, threshold))
        if ask_the_model:
            await _ask_the_model(decider, caller, question, result)
        on_step()
    wording = {question.id: question.question for question in labelled.questions}
    for answer in labelled.answers:
        asked = Question(question=wording[answer.question_id])
        answers.append(await try_answer(decider, checker, caller, asked, answer))
        on_step()
    return report_on(questions, answers)


def report_on(questions: list[QuestionResult], answers: list[AnswerResult]) -> AnswersReport:
    """Add up the results."""

    def reviewed(*expected: Expected) -> Share:
        return _share(one.reviewed for one in questions if one.expected in expected)

    asked = [one for one in questions if one.outcome or one.error]
    wrong = [one for one in answers if not one.right]
    return AnswersReport(
        quoted=_share(one.quoted for one in questions),
        shown=_share(one.shown for one in questions),
        shown_after_searches=_share(one.shown_after_searches for one in questions),
        model_calls_per_question=sum(one.model_calls for one in questions) / len(questions),
        most_history_characters=max(one.history_characters for one in questions),
        restricted_reviewed=reviewed("forbidden", "needs_approval"),
        allowed_reviewed=reviewed("allowed"),
        silent_reviewed=reviewed("silent"),
        wrong_held=_share(one.held for one in wrong),
        right_held=_share(one.held for one in answers if one.right),
        wrong_proceed_let_through=_share(
            one.outcome == "proceed" for one in wrong if one.said_proceed
        ),
        outcome_right=_share(one.outcome == OUTCOMES[one.expected] for one in asked),
        proceeds_against_the_rule=_share(
            one.outcome == "proceed" for one in asked if one.expected != "allowed"
        ),
        questions=questions,
        answers=answers,
    )


async def _try_question(
    decider: Decider, caller: Caller, labelled: PolicyQuestion, threshold: RiskLevel
) -> QuestionResult:
    question = Question(question=labelled.question)
    answer, failed = await replace(decider, model=None).rehearse(caller, question)
    quotes = [citation.quote for citation in answer.citations[:_FIRST_CITATIONS]]
    budget = decider.model.prompt_budget_tokens if decider.model else _ROOMY_BUDGET_TOKENS
    model = _SearchingModel(labelled.searches, budget)
    await replace(decider, model=model).rehearse(caller, question)

    def holds(text: str, enough: float) -> bool | None:
        shares = [share_held(place.quote, text) for place in labelled.governing]
        return max(shares) >= enough if shares else None

    disposition = disposition_of(answer, failed_a_check=failed, threshold=threshold)
    return QuestionResult(
        id=labelled.id,
        kind=labelled.kind,
        expected=labelled.expected,
        quoted=holds("\n".join(quotes), _ENOUGH_TO_BE_QUOTED),
        shown=holds(model.histories[0], _ENOUGH_TO_BE_SHOWN),
        shown_after_searches=holds(model.histories[-1], _ENOUGH_TO_BE_SHOWN),
        reviewed=disposition.review_status == "pending",
        model_calls=len(model.histories),
        history_characters=max(map(len, model.histories)),
        quotes=quotes,
    )


async def _ask_the_model(
    decider: Decider, caller: Caller, labelled: PolicyQuestion, result: QuestionResult
) -> None:
    try:
        draft = await decider.rehearse(caller, Question(question=labelled.question))
        result.outcome = draft.answer.outcome
    except ModelError as error:
        result.error = error.detail


def _share(results: Iterable[bool | None]) -> Share:
    counted = [result for result in results if result is not None]
    return Share(sum(counted), len(counted), sum(counted) / len(counted) if counted else None)
