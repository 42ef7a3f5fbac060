"""How well a support checker agrees with labelled pairs."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.citations.support import Support, SupportChecker, read_claim, support_of
from sentinel.errors import InvalidInputError
from sentinel.schemas.fields import Prose

_AT_ONCE = 4


class LabelledPair(Struct, kw_only=True):
    """One row of JSON Lines. `label` is any finer class to report by; other fields are ignored."""

    source: Prose
    claim: Prose
    supported: bool
    id: str | int | None = None
    label: Annotated[str, Meta(max_length=200)] | int | None = None


class Mistake(Struct, kw_only=True):
    """`row` counts from 1. `supported` is the label, which the checker got wrong."""

    row: int
    id: str | int | None
    supported: bool
    score: float
    detail: str


class LabelScore(Struct):
    pairs: int
    accepted: int


class SupportReport(Struct, kw_only=True):
    """A rate is null when no pair has the label that it is a share of."""

    pairs: int
    supported: int
    unsupported: int
    balanced_accuracy: float | None
    false_accepts: int
    false_accept_rate: float | None
    false_rejects: int
    false_reject_rate: float | None
    by_label: dict[str, LabelScore]
    mistakes: list[Mistake]
    seconds: float = 0


async def evaluate_support(
    checker: SupportChecker,
    pairs: Sequence[LabelledPair],
    on_checked: Callable[[], object] = lambda: None,
) -> SupportReport:
    """`on_checked` is called after each pair, for a progress bar."""
    if not pairs:
        raise InvalidInputError("There are no pairs. Each line needs source, claim and supported.")
    verdicts: dict[int, Support] = {}
    waiting = enumerate(pairs)

    async def work() -> None:
        for row, pair in waiting:
            (verdicts[row],) = await support_of([read_claim(pair.claim, pair.source)], checker)
            on_checked()

    started = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    report = score_verdicts(pairs, [verdicts[row] for row in range(len(pairs))])
    report.seconds = round(time.perf_counter() - started, 3)
    return report


def score_verdicts(pairs: Sequence[LabelledPair], verdicts: Sequence[Support]) -> SupportReport:
    by_label: dict[str, LabelScore] = {}
    mistakes = []
    for row, (pair, verdict) in enumerate(zip(pairs, verdicts, strict=True), 1):
        if pair.label is not None:
            tally = by_label.setdefault(str(pair.label), LabelScore(0, 0))
            tally.pairs += 1
            tally.accepted += verdict.supported
        if verdict.supported != pair.supported:
            mistakes.append(
                Mistake(
                    row=row,
                    id=pair.id,
                    supported=pair.supported,
                    score=round(verdict.score, 3),
                    detail=verdict.detail,
                )
            )
    labelled = Counter(pair.supported for pair in pairs)
    wrong = Counter(mistake.supported for mistake in mistakes)
    rates = {label: wrong[label] / count for label, count in labelled.items()}
    return SupportReport(
        pairs=len(pairs),
        supported=labelled[True],
        unsupported=labelled[False],
        balanced_accuracy=1 - sum(rates.values()) / 2 if len(rates) == 2 else None,
        false_accepts=wrong[False],
        false_accept_rate=rates.get(False),
        false_rejects=wrong[True],
        false_reject_rate=rates.get(True),
        by_label=by_label,
        mistakes=mistakes,
    )
