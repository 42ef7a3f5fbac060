"""The labelled recall sets, encoded for the offline search benchmarks."""

import gzip
import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.types import Filter, IndexEntry

DATA = Path(__file__).parents[2] / "shared" / "data" / "recall"
SETS = ("nist-controls", "gitbugs-duplicates", "bugzilla-duplicates")
MODEL = "Xenova/all-MiniLM-L6-v2"
EVERYTHING = Filter(now=0, scopes=None)


@dataclass
class EncodedSet:
    ids: list[str]
    blobs: list[bytes]
    queries: list[dict[str, Any]]
    # None where the blobs came from the cache.
    encoded_per_second: float | None


def read(name: str, part: str) -> list[dict[str, Any]]:
    with gzip.open(DATA / name / f"{part}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def encoded_set(name: str, encoder: Encoder, cache: Path | None) -> EncodedSet:
    memories = [(memory["id"], memory["text"]) for memory in read(name, "memories")]
    cached = cache / f"{name}-{encoder.name.replace('/', '-')}.msgpack" if cache else None
    rate = None
    if cached and cached.exists():
        blobs = msgspec.msgpack.decode(cached.read_bytes())
    else:
        encoder.load()
        started = time.perf_counter()
        blobs = encoder.encode(memories)
        rate = len(blobs) / (time.perf_counter() - started)
        if cached:
            cached.parent.mkdir(parents=True, exist_ok=True)
            cached.write_bytes(msgspec.msgpack.encode(blobs))
    return EncodedSet([memory_id for memory_id, _ in memories], blobs, read(name, "queries"), rate)


def live_entry(serial: int, memory_id: str, blob: bytes, tags: Iterable[str] = ()) -> IndexEntry:
    return IndexEntry(
        serial=serial,
        memory_id=memory_id,
        category="note",
        tags=list(tags),
        scopes=[],
        live_until=math.inf,
        unreviewed_from=math.inf,
        missed_from=math.inf,
        encoded=blob,
    )
