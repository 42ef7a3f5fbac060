from typing import Any

import click

from sentinel.cli.running import json_option, namespace_option, print_json, with_services


@click.command("ask")
@click.argument("question")
@namespace_option
@click.option("--facts", metavar="JSON", help="A JSON object of what is true now.")
@click.option("--incident-id", help="The incident that this is about.")
@click.option("--top-k", type=int, help="How many memories to recall. Default: 5.")
@click.option("--tag", "tags", multiple=True, help="Only memories with this tag, or with none.")
@click.option("--scope", "scopes", multiple=True, help="Read with only these scopes.")
@click.option("--profile", type=click.Choice(["lookup", "context", "pattern"]))
@click.option("--as-of", metavar="TIME", help="Use what was in force then.")
@click.option("--known-at", metavar="TIME", help="Use what had been recorded by then.")
@json_option
def command(namespace: str, facts: str | None, as_json: bool, **fields: Any) -> None:
    """Answer one question from a namespace's history."""
    from sentinel.cli.decision_view import print_decision
    from sentinel.errors import InvalidInputError
    from sentinel.models import codec
    from sentinel.models.caller import Caller
    from sentinel.models.decision import Facts, Question

    given = {name: value for name, value in fields.items() if value not in (None, ())}
    try:
        given["facts"] = facts and codec.decode(facts, Facts)
    except InvalidInputError as error:
        raise InvalidInputError(f"facts: {error.detail}") from error
    question = codec.convert(given, Question)
    caller = Caller.operator(namespace)
    decision = with_services(
        lambda services: services.decider.decide(services.decider.asking(caller, question))
    )
    (print_json if as_json else print_decision)(decision)
