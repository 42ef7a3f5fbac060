"""The options of a command that puts a question."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from sentinel.schemas.decision import Question

Command = TypeVar("Command", bound=Callable[..., None])

_OPTIONS = [
    click.option("--facts", metavar="JSON", help="A JSON object of what is true now."),
    click.option("--incident-id", help="The incident that this is about."),
    click.option("--follows", metavar="ID", help="Your earlier decision that this continues."),
    click.option("--top-k", type=int, help="How many memories to recall."),
    click.option("--tag", "tags", multiple=True, help="Only memories with this tag, or with none."),
    click.option("--scope", "scopes", multiple=True, help="Read with only these scopes."),
    click.option("--profile", type=click.Choice(["lookup", "context", "pattern"])),
    click.option("--as-of", metavar="TIME", help="Use what was in force then."),
    click.option("--known-at", metavar="TIME", help="Use what had been recorded by then."),
]


def question_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def question_from(fields: dict[str, Any], kind: "type[Question]") -> "Question":
    from sentinel.errors import InvalidInputError
    from sentinel.schemas import codec
    from sentinel.schemas.decision import Facts

    given = {name: value for name, value in fields.items() if value not in (None, ())}
    try:
        given["facts"] = fields["facts"] and codec.decode(fields["facts"], Facts)
    except InvalidInputError as error:
        raise InvalidInputError(f"facts: {error.detail}") from error
    return codec.convert(given, kind)
