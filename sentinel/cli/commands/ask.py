from typing import Any

import click

from sentinel.cli.asking import question_from, question_options
from sentinel.cli.running import json_option, namespace_option, print_json, with_services

GATE_STATUSES = {"proceed": 0, "do_not_proceed": 3, "needs_approval": 4, "undetermined": 5}


@click.command("ask")
@click.argument("question")
@namespace_option
@question_options
@click.option(
    "--gate",
    is_flag=True,
    help="Exit by the standing outcome: 0 for proceed, 3 for do_not_proceed, 4 for needs_approval "
    "and 5 for undetermined.",
)
@json_option
def command(namespace: str, gate: bool, as_json: bool, **fields: Any) -> None:
    """Answer one question from a namespace's history."""
    from sentinel.cli.decision_view import print_decision
    from sentinel.schemas.caller import Caller
    from sentinel.schemas.decision import Question

    question, caller = question_from(fields, Question), Caller.operator(namespace)
    decision = with_services(lambda services: services.decider.decide(caller, question))
    (print_json if as_json else print_decision)(decision)
    if gate:
        click.get_current_context().exit(GATE_STATUSES[decision.standing.outcome])
