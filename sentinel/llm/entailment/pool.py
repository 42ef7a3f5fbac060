"""Runs the entailment model off the event loop, in batches, shared out by tenant and end user."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import structlog

from sentinel.errors import SentinelError
from sentinel.llm.entailment.model import EntailmentModel, Pair, Reading
from sentinel.shares import Share, SharedThreads
from sentinel.telemetry.logs import fault_fields

_log = structlog.get_logger()

# Some seconds' work. Past it, a question is refused rather than kept waiting.
_ANSWERS_FOR_EACH_THREAD = 80
# Enough to pay for reading the weights, and short enough for another tenant to wait behind.
_BATCH_CHARACTERS = 900
# A check takes a hundred milliseconds and a recall a few, so the recall goes first.
_NICENESS = 10


class EntailmentPool:
    """The model's threads: half of the processors for one tenant, and one more for a newcomer."""

    def __init__(self, model: EntailmentModel) -> None:
        threads = min(max(1, (os.cpu_count() or 1) // 2), 4)
        self._model = model
        self._answers = Share("answers to check", threads * _ANSWERS_FOR_EACH_THREAD)
        self._threads = SharedThreads(
            "checks", threads + 1, most_per_tenant=threads, niceness=_NICENESS
        )

    def admitted(self) -> AbstractContextManager[None]:
        """Hold a place for one answer's checks, or raise `BusyError`."""
        return self._answers.held()

    async def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        read: dict[Pair, Reading] = {}
        for batch in _batches(sorted(dict.fromkeys(pairs), key=_length)):
            try:
                read |= zip(batch, await self._threads.run(self._model.read, batch), strict=True)
            except SentinelError:
                raise
            except Exception as error:  # onnxruntime's errors have no narrower common base.
                _log.error("entailment_failed", **fault_fields(error))
                raise SentinelError("The entailment model failed.") from error
        return [read[pair] for pair in pairs]


def _length(pair: Pair) -> int:
    return len(pair[0]) + len(pair[1])


def _batches(shortest_first: Sequence[Pair]) -> Iterator[list[Pair]]:
    batch: list[Pair] = []
    for pair in shortest_first:
        if batch and (len(batch) + 1) * _length(pair) > _BATCH_CHARACTERS:
            yield batch
            batch = []
        batch.append(pair)
    if batch:
        yield batch
