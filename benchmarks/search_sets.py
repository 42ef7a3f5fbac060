"""The labelled recall sets, encoded for the offline search benchmarks."""

import gzip
import json
import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.types import Filter, IndexEntry
from sentinel.schemas.recall import TextToEncode

DATA = Path(__file__).parents[2] / "shared" / "data" / "recall"
SETS = ("nist-controls", "gitbugs-duplicates", "bugzilla-duplicates")
MODEL = "Xenova/all-MiniLM-L6-v2"
EVERYTHING = Filter(now=0, scopes=None)


def read(name: str, part: str) -> list[dict[str, Any]]:
    with gzip.open(DATA / name / f"{part}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def encoded_set(name: str, encoder: Encoder, cache: Path | None) -> dict[str, bytes]:
    """Each memory's blob by its id."""
    cached = cache / f"{name}-{encoder.name.replace('/', '-')}.msgpack" if cache else None
    if cached and cached.exists():
        return msgspec.msgpack.decode(cached.read_bytes())
    memories = [TextToEncode(memory["id"], memory["text"]) for memory in read(name, "memories")]
    with ThreadPoolExecutor(2) as pool:
        blobs = dict(
            zip((one.id for one in memories), pool.map(encoder.encode, memories), strict=True)
        )
    if cached:
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(msgspec.msgpack.encode(blobs))
    return blobs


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
