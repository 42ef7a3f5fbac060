"""The entailment model for the support benchmarks, with its readings kept in a file if asked."""

import json
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks.support_sentences import digest
from sentinel.llm.entailment.build import DEFAULT_MODEL
from sentinel.llm.entailment.model import Reading, load_entailment_model
from sentinel.llm.entailment.pool import EntailmentPool


class CachedReader:
    def __init__(self, model, known):
        self._model, self._known = model, known
        self._pool = EntailmentPool(load_entailment_model(model))

    def admitted(self):
        return nullcontext()

    async def read(self, pairs):
        keys = {pair: digest(json.dumps([self._model, *pair])) for pair in pairs}
        new = [pair for pair, key in keys.items() if key not in self._known]
        self._known.update(zip(map(keys.get, new), await self._pool.read(new), strict=True))
        return [Reading(*self._known[keys[pair]]) for pair in pairs]


def add_model_options(parser):
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a hub name or a folder")
    parser.add_argument("--cache", type=Path, help="a file to keep the model's readings in")


@contextmanager
def reader_for(options):
    cache = options.cache
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    yield CachedReader(options.model, known)
    if cache:
        cache.write_text(json.dumps(known))
