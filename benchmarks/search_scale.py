"""The built-in search at 100,000 memories, and its queries during an import.

The large index is synthetic: copies of the real memories' blobs, with noise added to each vector
and a fifth of the terms swapped for other memories' terms.
"""

import argparse
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.search_sets import EVERYTHING, MODEL, SETS, encoded_set, live_entry, read
from sentinel.recall.search.blob import COUNT_STEPS, pack, unpack
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter, IndexEntry
from sentinel.recall.search.vectors import quantize

SMALL = 3_400
CHUNK = 2_000
ONE_PERCENT = Filter(now=0, scopes=None, tags=["group:7"])


def synthetic_entries(blobs: list[bytes]) -> Iterator[IndexEntry]:
    random = np.random.default_rng(0)
    all_terms = unpack(blobs)[1].terms
    for serial in range(10**9):
        _, real = unpack([blobs[random.integers(len(blobs))]])
        vectors = real.vectors + random.normal(0, 0.6 * real.vectors.std(), real.vectors.shape)
        others = all_terms[random.integers(len(all_terms), size=len(real.terms))]
        terms = np.where(random.random(len(others)) < 0.2, others, real.terms)
        pairs = zip(terms.tolist(), (real.counts / COUNT_STEPS).tolist(), strict=True)
        counts = [dict(islice(pairs, size)) for size in real.distinct_terms.tolist()]
        blob = pack(real.spans.tolist(), list(map(quantize, vectors)), counts)
        yield live_entry(serial, f"m-{serial}", blob, [f"group:{serial % 100}", f"own:{serial}"])


def milliseconds(encoder: Encoder, index: Index, question: str, wanted: Filter) -> float:
    started = time.perf_counter()
    index.search(encoder.query(question), wanted, 10)
    return (time.perf_counter() - started) * 1000


def agreement(encoder: Encoder, index: Index, question: str, wanted: Filter) -> float:
    query = encoder.query(question)
    quick, exact = (
        {hit.serial for hit in index.search(query, wanted, 10, exact=is_exact)}
        for is_exact in (False, True)
    )
    return len(quick & exact) / len(exact)


def during_import(encoder: Encoder, index: Index, questions: list[str]) -> None:
    memories = [(memory["id"], memory["text"]) for memory in read(SETS[-1], "memories")[:500]]
    started = time.perf_counter()
    encoder.encode(memories)
    alone = len(memories) / (time.perf_counter() - started)
    idle = [milliseconds(encoder, index, question, EVERYTHING) for question in questions]
    busy: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        started = time.perf_counter()
        importing = pool.submit(encoder.encode, memories)
        while not importing.done():
            question = questions[len(busy) % len(questions)]
            busy.append(milliseconds(encoder, index, question, EVERYTHING))
            time.sleep(0.005)
        shared = len(importing.result()) / (time.perf_counter() - started)
    print(f"encoding: {alone:.0f} memories/s alone, {shared:.0f} beside queries")
    print(f"query p95: {np.percentile(idle, 95):.1f} ms idle, {np.percentile(busy, 95):.1f} beside")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--cache", type=Path, help="a folder to keep the encoded memories in")
    options = parser.parse_args()
    encoder = Encoder(MODEL)
    sets = [encoded_set(name, encoder, options.cache) for name in SETS]
    questions = [query["question"] for data in sets for query in data.queries][::3]
    source = synthetic_entries([blob for data in sets for blob in data.blobs])
    entries = list(islice(source, options.memories))

    small, large = Index(), Index()
    small.apply(entries[:SMALL])
    during_import(encoder, small, questions)
    started = time.perf_counter()
    for start in range(0, len(entries), CHUNK):
        large.apply(entries[start : start + CHUNK])
    print(f"built in {time.perf_counter() - started:.1f} s, {large.nbytes / 2**20:.0f} MiB")
    applies = []
    for entry in islice(source, 500):
        started = time.perf_counter()
        large.apply([entry])
        applies.append((time.perf_counter() - started) * 1000)
    print(f"one more memory: p50 {np.median(applies):.2f} ms, worst {max(applies):.1f} ms")

    for label, wanted in (("no filter", EVERYTHING), ("1% filter", ONE_PERCENT)):
        times = [
            [milliseconds(encoder, index, question, wanted) for index in (small, large)]
            for question in questions
        ]
        at_small, at_large = np.median(times, axis=0)
        found = np.mean([agreement(encoder, large, question, wanted) for question in questions])
        print(
            f"{label}: p50 {at_small:.2f} ms at {SMALL:,}, {at_large:.2f} ms at {len(entries):,}"
            f" ({at_large / at_small:.2f} times); {found:.1%} of exact search's top 10"
        )


if __name__ == "__main__":
    main()
