from typing import Any

import click

from sentinel.cli.asking import question_from, question_options
from sentinel.cli.running import json_option, namespace_option, print_json, with_services


@click.command("reflect")
@click.argument("question")
@namespace_option
@question_options
@json_option
def command(namespace: str, as_json: bool, **fields: Any) -> None:
    """Answer a question about the history, with a dated timeline."""
    from sentinel.cli.decision_view import print_decision
    from sentinel.cli.timeline_view import print_entry
    from sentinel.decisions.reflection import ReflectionQuestion, reflection_of
    from sentinel.schemas.caller import Caller

    question, caller = question_from(fields, ReflectionQuestion), Caller.operator(namespace)
    decision = with_services(
        lambda services: services.decider.decide(caller, question, kind="reflection")
    )
    reflection = reflection_of(decision)
    if as_json:
        print_json(reflection)
        return
    print_decision(reflection)
    if reflection.timeline:
        click.echo("\nTimeline")
    for entry in reflection.timeline:
        print_entry(entry, "cited" if entry.quotes else "not cited")
