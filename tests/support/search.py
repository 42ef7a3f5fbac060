import math
from functools import cache

from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter, IndexEntry

MODEL = "Xenova/all-MiniLM-L6-v2"


@cache
def encoder():
    return Encoder(MODEL)


def entry(serial, encoded, **state):
    live = {
        "memory_id": f"m{serial}",
        "category": "note",
        "tags": [],
        "scopes": [],
        "live_until": math.inf,
        "unreviewed_from": math.inf,
        "missed_from": math.inf,
    }
    return IndexEntry(serial=serial, encoded=encoded, **live | state)


def index_of(texts_by_id):
    index = Index()
    blobs = encoder().encode(list(texts_by_id.items()))
    index.apply(
        entry(serial, blob, memory_id=memory_id)
        for serial, (memory_id, blob) in enumerate(zip(texts_by_id, blobs, strict=True))
    )
    return index


def search(index, text, k=10, **wanted):
    return index.search(encoder().query(text), Filter(**{"now": 0, "scopes": None} | wanted), k)
