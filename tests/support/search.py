import math
from functools import cache

from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter, IndexEntry
from sentinel.schemas.recall import TextToEncode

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


def index_of(texts_by_id, using=None):
    index = Index()
    blobs = [(using or encoder()).encode(TextToEncode(*each)) for each in texts_by_id.items()]
    index.apply(
        entry(serial, blob, memory_id=memory_id)
        for serial, (memory_id, blob) in enumerate(zip(texts_by_id, blobs, strict=True))
    )
    return index


def search(index, text, k=10, *, by_clause=False, using=None, **wanted):
    only = Filter(**{"now": 0, "scopes": None} | wanted)
    return index.search((using or encoder()).query(text), only, k, by_clause=by_clause)


def best_clause(hit):
    return hit.clauses.open().clause(hit.matches[0][0])
