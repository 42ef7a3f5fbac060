"""What verification can find, and the report that holds it."""

from bisect import insort
from typing import Literal

from msgspec import Struct

MOST_LISTED = 100

Fault = Literal["altered", "removed", "inserted", "reordered", "rewritten"]


class Problem(Struct, kw_only=True):
    """A record that isn't as the ledger has it. `event` is the one that it should agree with."""

    record: str
    fault: Fault
    detail: str
    event: int | None = None

    def __str__(self) -> str:
        return f"{self.record} was {self.fault}: {self.detail}"


class Verification(Struct, kw_only=True):
    """What verifying a namespace found.

    `problems` are the earliest of `problem_count`, with a break in the chain itself first.
    """

    namespace: str
    ok: bool = True
    event_count: int = 0
    head_hash: str = ""
    problem_count: int = 0
    problems: list[Problem] = []

    def add(self, problem: Problem) -> None:
        self.ok = False
        self.problem_count += 1
        insort(self.problems, problem, key=_place)
        del self.problems[MOST_LISTED:]


def _place(problem: Problem) -> tuple[bool, bool, int]:
    is_of_the_chain = problem.record.startswith(("event ", "the chain", "the namespace"))
    return not is_of_the_chain, problem.event is None, problem.event or 0
