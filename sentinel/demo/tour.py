"""A made-up company's history, and the questions that show what Sentinel does with it."""

from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path

from msgspec import Struct

from sentinel.imports.json_lines import read_json_lines
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision, Question
from sentinel.schemas.memory import MemoryInput
from sentinel.wiring import Services

HISTORY = Path(__file__).parent / "fictional_history.jsonl"


class Stop(Struct):
    """One question of the tour."""

    title: str
    question: str
    times_asked: int = 1


STOPS = (
    Stop(
        "A policy question in everyday words, answered with its rule",
        "Can I send a few work documents to my Gmail so I can finish them at home tonight?",
    ),
    Stop(
        "A decision with verified citations",
        "Should we renew Acme's contract to host EU customer records?",
    ),
    Stop(
        "A past incident, found with no words in common",
        "Should employees travel with unencrypted laptops?",
    ),
    Stop(
        "The same matter, asked a third time with no review",
        "Should we release the billing service on Friday evening?",
        3,
    ),
    Stop(
        "An expired policy, left out", "Should we book business class for the flight to Singapore?"
    ),
)


async def seed(services: Services) -> str:
    """Write the history to a new namespace, so that a run touches nothing, and return its name."""
    taken = await services.journal.namespaces()
    names = ("demo" if number == 1 else f"demo-{number}" for number in count(1))
    namespace = next(name for name in names if name not in taken)
    await services.journal.create_namespace(namespace)
    history = list(read_json_lines(HISTORY, MemoryInput))
    await services.writer.write(Caller.operator(namespace, "demo-seed"), history)
    return namespace


async def tour(services: Services, namespace: str) -> AsyncIterator[tuple[Stop, Decision]]:
    caller, decider = Caller.operator(namespace, "demo-asker"), services.decider
    for stop in STOPS:
        for _ in range(stop.times_asked):
            decision = await decider.decide(caller, Question(question=stop.question))
        yield stop, decision
