"""Sentinel beside Hindsight at its fastest: real servers, over HTTP, on the labelled recall sets.

python -m benchmarks.recall [--set NAME]... [--part NAME]... [--sample QUESTIONS]

The sides take each question in turn, in a shuffled order, so that noise falls on all of them. No
server is sent the same query twice: later parts put a number in front of each question. Plain
BM25 is a library call in this process, with no HTTP or database, so only its quality compares.
"""

import asyncio
import itertools
import os
import platform
import random
import subprocess
import time
from contextlib import ExitStack
from functools import cached_property
from statistics import fmean

import click
import msgspec
import psutil
import uvloop

from benchmarks.client import percentile_ms
from benchmarks.recall_sides import BehindTheEngine, Decisions, Peer, PlainBm25, Sentinel, analyse
from benchmarks.search_sets import SETS, read
from sentinel.evaluation.recall import LabelledQuestion, report_on
from tests.support.hindsight import Hindsight
from tests.support.live import LiveServer
from tests.support.servers import Postgres
from tests.support.stub_model import REWORD, StubModel

PARTS = ("recall", "decision", "throughput", "overhead", "footprint")
WARM_UP_QUERIES = 10
CLIENTS = 32
THROUGHPUT_ROUNDS = 2
SAMPLED_MEMORIES_PER_QUESTION = 10
_numbers = itertools.count(1)
_random = random.Random(0)


class Servers:
    """Each starts when it is first needed, with a database of its own on one PostgreSQL."""

    def __init__(self, stack):
        self._stack = stack
        self.postgres = stack.enter_context(Postgres())
        self.hindsight = stack.enter_context(Hindsight(self.postgres))
        self.built_in = self._sentinel("built_in")

    @cached_property
    def deciding(self):
        return self._sentinel("deciding", **self._stack.enter_context(StubModel()).settings)

    @cached_property
    def on_hindsight(self):
        return self._sentinel("on_hindsight", **self.hindsight.settings)

    def _sentinel(self, database, **settings):
        self.postgres.sql(f"CREATE DATABASE {database} OWNER sentinel")
        url = self.postgres.url_for(database)
        return self._stack.enter_context(LiveServer(database_url=url, **settings))


def cpu_seconds(side):
    return sum(psutil.Process(side.server.process.pid).cpu_times()[:2])


def show(measure, ours, theirs, target="", verdict=None, digits=1, bm25=None):
    """`verdict` takes the ratio of ours to theirs."""
    ratio = ours / theirs if theirs else float("inf")
    outcome = "" if verdict is None else "met" if verdict(ratio) else "MISSED"
    third = "" if bm25 is None else f"{bm25:.{digits}f}"
    figures = f"{ours:>10.{digits}f}{theirs:>11.{digits}f}{third:>8}{ratio:>8.2f}"
    print(f"  {measure:<36}{figures}  {target:<22}{outcome}".rstrip(), flush=True)


def heading(title):
    print(f"\n{title:<38}{'Sentinel':>10}{'Hindsight':>11}{'BM25':>8}{'ratio':>8}  target")


def show_times(measure, ours, theirs, at_most, judged=(50, 95), bm25=None):
    for percent in (50, 95):
        target = (f"at most {at_most}", lambda ratio: ratio <= at_most) if percent in judged else ()
        times = percentile_ms(ours, percent), percentile_ms(theirs, percent)
        show(
            f"{measure} p{percent}, ms", *times, *target, bm25=bm25 and percentile_ms(bm25, percent)
        )


def numbered(question):
    return f"{next(_numbers)} {question}"


async def in_turns(sides, texts, reword=lambda text: text):
    """For each side, its rankings and its times."""
    answers = {side: [] for side in sides}
    for text in texts:
        for side in _random.sample(sides, len(sides)):
            answers[side].append(await side.ask(reword(text)))
    return [tuple(zip(*answers[side], strict=True)) for side in sides]


async def warm_up(servers, sides, memories):
    await analyse(servers.postgres)
    await in_turns(sides, [one["text"][:200] for one in memories[:WARM_UP_QUERIES]], numbered)


async def seconds_for_all(side, texts):
    waiting = map(numbered, texts)

    async def client():
        connection = side.connect()
        for text in waiting:
            await side.ask(text, connection)
        connection.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return time.perf_counter() - started


class Trial:
    """One set, loaded on both sides. Each part of the benchmark is a method."""

    def __init__(self, servers, name, sample):
        self.servers, self.name = servers, name
        labelled = msgspec.convert(read(name, "queries"), list[LabelledQuestion])
        self.questions = list({one.question: one for one in labelled}.values())[:sample]
        self.texts = [one.question for one in self.questions]
        self.memories = read(name, "memories")
        if sample:
            needed = {memory_id for one in self.questions for memory_id in one.relevant}
            self.memories.sort(key=lambda memory: memory["id"] not in needed)
            del self.memories[max(len(needed), sample * SAMPLED_MEMORIES_PER_QUESTION) :]
        self.sides = [Sentinel(servers.built_in, name), Peer(servers.hindsight, name)]
        self.ndcgs = None
        self.round_size = CLIENTS * (1 if sample else 8)

    async def load(self):
        heading(f"{self.name} ({len(self.memories)} / {len(self.texts)})")
        rates, costs = [], []
        for side in self.sides:
            before = cpu_seconds(side)
            rates.append(await side.load(self.memories))
            costs.append(1000 * (cpu_seconds(side) - before) / len(self.memories))
        show("ingest, memories a second", *rates, "at least 2", lambda ratio: ratio >= 2)
        show("its CPU, without PostgreSQL, ms each", *costs)
        await warm_up(self.servers, self.sides, self.memories)

    async def recall(self):
        before = [cpu_seconds(side) for side in self.sides]
        answers = await in_turns(self.sides, self.texts)
        spent = (cpu_seconds(side) - at for side, at in zip(self.sides, before, strict=True))
        costs = [1000 * seconds / len(self.texts) for seconds in spent]
        ours, theirs = (report_on(self.questions, rankings) for rankings, _ in answers)
        ((rankings, bm25_seconds),) = await in_turns([PlainBm25(self.memories)], self.texts)
        plain = report_on(self.questions, rankings)
        self.ndcgs = ours.ndcg_at_10, theirs.ndcg_at_10, plain.ndcg_at_10
        show("nDCG@10", *self.ndcgs[:2], "ahead", lambda ratio: ratio > 1, 3, plain.ndcg_at_10)
        show("hit@5", ours.hit_at_5, theirs.hit_at_5, digits=3, bm25=plain.hit_at_5)
        show_times("recall", *(seconds for _, seconds in answers), at_most=0.2, bm25=bm25_seconds)
        show("its CPU, without PostgreSQL, ms each", *costs)

    async def decision(self):
        deciding = Decisions(self.servers.deciding, self.name)
        await deciding.load(self.memories)
        sides = [deciding, self.sides[1]]
        await warm_up(self.servers, sides, self.memories)
        for claims, facts, judged in [("restated", None, (50,)), ("reworded", {REWORD: True}, ())]:
            deciding.made, deciding.facts = [], facts
            _, (_, theirs) = await in_turns(sides, self.texts, numbered)
            whole = [seconds for is_whole, seconds in deciding.made if is_whole]
            print(f"  {len(whole)} of {len(theirs)} were retained with three verified citations:")
            if len(whole) > 1:
                show_times(f"decision, claims {claims}", whole, theirs, at_most=0.5, judged=judged)

    async def throughput(self):
        texts = list(itertools.islice(itertools.cycle(self.texts), self.round_size))
        seconds = dict.fromkeys(self.sides, 0)
        for side in self.sides * THROUGHPUT_ROUNDS:
            seconds[side] += await seconds_for_all(side, texts)
        rates = (THROUGHPUT_ROUNDS * len(texts) / seconds[side] for side in self.sides)
        show(f"recalls a second, {CLIENTS} clients", *rates, "at least 5", lambda ratio: ratio >= 5)

    async def overhead(self):
        engine = Sentinel(self.servers.on_hindsight, self.name)
        await engine.load(self.memories)
        sides = [engine, BehindTheEngine(self.servers.hindsight, await engine.filled_bank())]
        await warm_up(self.servers, sides, self.memories)
        answers = await in_turns(sides, self.texts, numbered)
        ndcgs = (report_on(self.questions, rankings).ndcg_at_10 for rankings, _ in answers)
        show("Hindsight engine nDCG@10", *ndcgs, digits=3)
        times = (seconds for _, seconds in answers)
        show_times("Hindsight engine", *times, at_most=1.25, judged=(50,))


def resident_mb(server):
    command = ["ps", "-o", "rss=", "-p", str(server.process.pid)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


async def seconds_to_restart(side):
    side.connection.close()
    side.server.stop()
    started = time.perf_counter()
    side.server.start()
    await side.ask("restarted")
    return time.perf_counter() - started


async def run(servers, names, parts, sample):
    trials = [Trial(servers, name, sample) for name in names]
    for trial in trials:
        await trial.load()
        for part in PARTS[:-1]:
            if part in parts:
                await getattr(trial, part)()
    heading("all sets")
    if "recall" in parts and len(names) == len(SETS):
        *means, plain = map(fmean, zip(*(trial.ndcgs for trial in trials), strict=True))
        show("mean nDCG@10", *means, "at least 1.4", lambda ratio: ratio >= 1.4, 3, plain)
    if "footprint" in parts:
        sides = trials[-1].sides
        show("resident MB, without PostgreSQL", *(resident_mb(side.server) for side in sides))
        show("seconds from start to first recall", *[await seconds_to_restart(s) for s in sides])


@click.command(help=__doc__)
@click.option("--set", "names", multiple=True, type=click.Choice(SETS), default=SETS)
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), default=["recall"])
@click.option("--sample", type=click.IntRange(2), help="Only this many questions, for a quick try.")
def main(names, parts, sample):
    print(f"{os.cpu_count()} cores, {platform.machine()}, load {os.getloadavg()[0]:.1f}.")
    print("Each set shows (memories / questions). A ratio is Sentinel's figure over Hindsight's.")
    with ExitStack() as stack:
        uvloop.run(run(Servers(stack), names, parts, sample))


if __name__ == "__main__":
    main()
