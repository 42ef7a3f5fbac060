"""The built-in search at 500,000 clauses beside 3,000, and the cost of editing a long document.

The indexes are synthetic: copies of the recall sets' blobs, with noise added to each vector and a
fifth of the terms swapped for other memories' terms. A time is the CPU time of reading a question
and searching. It leaves out HTTP and the database, which would only bring the ratios nearer to 1.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
from msgspec import structs

from benchmarks.search_sets import EVERYTHING, MODEL, SETS, encoded_set, live_entry, read
from sentinel.recall.search.blob import joined, pack, unpack
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter, IndexEntry
from sentinel.schemas.recall import TextToEncode

SMALL = 3_000
ENTRIES_PER_PAGE = 1_000
SEARCHES = {
    "recall": (EVERYTHING, False),
    "history": (EVERYTHING, True),
    "1% filter": (Filter(now=0, scopes=None, tags=["group:7"]), False),
    "one scope of three": (Filter(now=0, scopes=frozenset(["site:0"])), False),
}


def synthetic_entries(blobs: list[bytes], clauses: int) -> Iterator[IndexEntry]:
    random = np.random.default_rng(0)
    every_term = joined([each.terms for blob in blobs for each in unpack(blob).passages], "<u4")
    noise = random.integers(-40, 41, 1_000_000, np.int16)

    def blurred(vectors: bytes) -> bytes:
        start = random.integers(len(noise) - len(vectors))
        moved = np.frombuffer(vectors, np.int8) + noise[start : start + len(vectors)]
        return moved.clip(-127, 127).astype(np.int8).tobytes()

    for serial in count():
        blob = unpack(blobs[random.integers(len(blobs))])
        for window in blob.windows:
            window.vectors = blurred(window.vectors)
            clauses -= window.size
        for passage in blob.passages:
            terms = np.frombuffer(passage.terms, "<u4")
            others = every_term[random.integers(len(every_term), size=len(terms))]
            passage.terms = np.where(random.random(len(terms)) < 0.2, others, terms).tobytes()
            passage.vector = blurred(passage.vector)
        entry = live_entry(serial, f"m-{serial}", pack(blob), [f"group:{serial % 100}"])
        yield structs.replace(entry, scopes=[f"site:{serial % 3}"])
        if clauses <= 0:
            return


def built(entries: Iterator[IndexEntry]) -> Index:
    index, seconds, memories = Index(), 0.0, 0
    while page := list(islice(entries, ENTRIES_PER_PAGE)):
        started = time.thread_time()
        index.apply(page)
        seconds, memories = seconds + time.thread_time() - started, memories + len(page)
    print(f"{memories:,} memories: built in {seconds:.1f} s, {index.nbytes / 2**20:.0f} MiB")
    return index


def compare(encoder: Encoder, small: Index, large: Index, questions: list[str]) -> None:
    for label, (only, by_clause) in SEARCHES.items():
        times, found = [], []
        for at, question in enumerate(questions):
            for index in (small, large):
                started = time.thread_time()
                query = encoder.query(question)
                hits = index.search(query, only, 10, by_clause=by_clause)
                times.append(1000 * (time.thread_time() - started))
            if at % 5 == 0 and not by_clause:
                exact = {hit.serial for hit in large.search(query, only, 10, exact=True)}
                found.append(len(exact & {hit.serial for hit in hits}) / len(exact))
        at_small, at_large = np.median(times[::2]), np.median(times[1::2])
        agreement = f"; {np.mean(found):.0%} of an exact search's top 10" if found else ""
        print(f"  {label}: p50 {at_small:.2f} ms, then {at_large:.2f} ms", end="")
        print(f" ({at_large / at_small:.2f} times, at most 3){agreement}")


def edit(encoder: Encoder) -> None:
    sections = [f"## {each['text']}" for each in read(SETS[0], "memories")[:200]]
    document = "# Controls\n\n" + "\n\n".join(sections)
    edited = document.replace(sections[100], f"{sections[100]}\nDrones need a permit.")
    blob, seconds = None, []
    for text in (document, edited):
        started = time.thread_time()
        before = {window.key for window in unpack(blob).windows} if blob else set()
        blob = encoder.draft(TextToEncode("controls", text), blob).finish()
        seconds.append(time.thread_time() - started)
    keys = [window.key for window in unpack(blob).windows]
    print(
        f"one line added to {len(document):,} characters: {len(set(keys) - before)} of {len(keys)}"
        f" windows embedded, in {seconds[1]:.2f} s against {seconds[0]:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clauses", type=int, default=500_000)
    parser.add_argument("--cache", type=Path, help="a folder to keep the encoded memories in")
    options = parser.parse_args()
    encoder = Encoder(MODEL)
    blobs = [blob for name in SETS for blob in encoded_set(name, encoder, options.cache).values()]
    small, large = (built(synthetic_entries(blobs, size)) for size in (SMALL, options.clauses))
    for name in (SETS[0], SETS[-1]):
        print(f"questions of {name}")
        compare(encoder, small, large, [each["question"] for each in read(name, "queries")[:60]])
    edit(encoder)


if __name__ == "__main__":
    main()
