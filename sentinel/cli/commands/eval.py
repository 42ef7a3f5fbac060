from pathlib import Path
from typing import TYPE_CHECKING

import click

from sentinel.cli.running import any_namespace_option, json_option, print_json, with_services
from sentinel.errors import InvalidInputError

if TYPE_CHECKING:
    from sentinel.evaluation.answers import AnswersReport
    from sentinel.evaluation.decisions import Replay
    from sentinel.evaluation.recall import RecallReport
    from sentinel.evaluation.support import SupportReport
    from sentinel.schemas.caller import Caller
    from sentinel.wiring import Services

file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
one_namespace_option = click.option(
    "--namespace", "-n", metavar="NS", help="Needed where there is more than one."
)


@click.group("eval")
def command() -> None:
    """Measure answers, recall, a checker or a model on your own data. Nothing is written."""


@command.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@one_namespace_option
@click.option("--ask-model", is_flag=True, help="Also put each question to the configured model.")
@click.option(
    "--skip-answers", is_flag=True, help="Leave out answers.jsonl, which runs the checks."
)
@json_option
def answers(
    folder: Path, namespace: str | None, ask_model: bool, skip_answers: bool, as_json: bool
) -> None:
    """Score finding the rule, and the checks, on questions.jsonl and answers.jsonl in FOLDER."""
    from sentinel.cli.evaluation_view import print_answers
    from sentinel.cli.progress import counting
    from sentinel.decisions.checkers import load_checker
    from sentinel.evaluation.answer_sets import read_answer_set
    from sentinel.evaluation.answers import evaluate_answers

    labelled = read_answer_set(folder)
    if skip_answers:
        labelled.answers.clear()

    async def work(services: "Services") -> "AnswersReport":
        caller, decider = await _operator(services, namespace), services.decider
        if ask_model and not services.model:
            raise InvalidInputError("--ask-model needs a model: set SENTINEL_MODEL.")
        checker = decider.checker
        if labelled.answers and not services.model:
            checker = load_checker(services.settings, None)
        with counting("Asking", len(labelled.questions) + len(labelled.answers)) as step:
            return await evaluate_answers(
                decider, checker, caller, labelled, step, ask_the_model=ask_model
            )

    (print_json if as_json else print_answers)(with_services(work))


@command.command()
@file_argument
@one_namespace_option
@json_option
def recall(file: Path, namespace: str | None, as_json: bool) -> None:
    """Score recall on JSON Lines of `question` and `relevant` memory ids."""
    from sentinel.cli.evaluation_view import print_recall
    from sentinel.cli.progress import counting
    from sentinel.evaluation.recall import LabelledQuestion, evaluate_recall
    from sentinel.imports.json_lines import read_json_lines

    questions = list(read_json_lines(file, LabelledQuestion))

    async def work(services: "Services") -> "RecallReport":
        caller = await _operator(services, namespace)
        with counting("Asking", len(questions)) as step:
            return await evaluate_recall(services.recall, caller, questions, step)

    (print_json if as_json else print_recall)(with_services(work))


@command.command()
@file_argument
@json_option
def support(file: Path, as_json: bool) -> None:
    """Score SENTINEL_SUPPORT_CHECKER on JSON Lines of `source`, `claim` and `supported`."""
    import asyncio

    from sentinel.cli.evaluation_view import print_support
    from sentinel.cli.progress import counting
    from sentinel.decisions.checkers import load_checker
    from sentinel.evaluation.support import LabelledPair, evaluate_support
    from sentinel.imports.json_lines import read_json_lines
    from sentinel.llm.client import configured_model
    from sentinel.settings import Settings

    pairs, settings = list(read_json_lines(file, LabelledPair)), Settings.from_environment()

    async def work() -> "SupportReport":
        async with configured_model(settings) as model:
            checker = load_checker(settings, model)
            with counting("Checking", len(pairs)) as step:
                return await evaluate_support(checker, pairs, step)

    (print_json if as_json else print_support)(asyncio.run(work()))


@command.command()
@any_namespace_option
@click.option(
    "--limit",
    type=click.IntRange(1, 10_000),
    default=200,
    show_default=True,
    help="How many of each namespace's latest to replay.",
)
@json_option
def decisions(namespace: str | None, limit: int, as_json: bool) -> None:
    """Replay reviewed decisions on the configured model, and compare it with the reviewers."""
    from sentinel.cli.evaluation_view import print_decisions
    from sentinel.cli.progress import counting
    from sentinel.evaluation.decisions import replay_reviewed, summarise

    async def work(services: "Services") -> "list[Replay]":
        replays = []
        with counting("Replaying", None) as step:
            for name in await services.journal.namespaces(namespace):
                async for replay in replay_reviewed(services.decider, name, limit):
                    replays.append(replay)
                    step()
        return replays

    (print_json if as_json else print_decisions)(summarise(with_services(work)))


async def _operator(services: "Services", namespace: str | None) -> "Caller":
    from sentinel.schemas.caller import Caller

    names = await services.journal.namespaces(namespace)
    if len(names) != 1:
        raise InvalidInputError("Give --namespace: the one that holds these memories.")
    return Caller.operator(*names)
