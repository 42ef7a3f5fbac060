"""The geometry of the overview's chart, in percent, since the page allows no inline style."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date

from sentinel.reviews.overview import RiskOnDay
from sentinel.schemas.fields import RISK_RANK, RiskLevel

MOST_DAILY_COLUMNS = 45


@dataclass(frozen=True)
class Block:
    risk: RiskLevel
    count: int
    top: float
    height: float


@dataclass(frozen=True)
class Column:
    first_day: date
    counts: Counter[RiskLevel]
    blocks: list[Block]


@dataclass(frozen=True)
class Columns:
    columns: list[Column]
    unit: str
    scale: int


def risk_columns(days: list[RiskOnDay]) -> Columns:
    """A column for each day, or for each seven up to today, with the highest risk at the foot."""
    step = 1 if len(days) <= MOST_DAILY_COLUMNS else 7
    spans = [days[max(end - step, 0) : end] for end in range(len(days), 0, -step)][::-1]
    totals = [sum((Counter(day.counts) for day in span), Counter[RiskLevel]()) for span in spans]
    scale = _round_scale(max(counts.total() for counts in totals))
    columns = [
        Column(span[0].day, counts, _stacked(counts, scale))
        for span, counts in zip(spans, totals, strict=True)
    ]
    return Columns(columns, "day" if step == 1 else "week", scale)


def _stacked(counts: Counter[RiskLevel], scale: int) -> list[Block]:
    blocks, top = [], 100.0
    for risk in sorted(counts, key=lambda risk: -RISK_RANK[risk]):
        height = 100 * counts[risk] / scale
        top -= height
        blocks.append(Block(risk, counts[risk], round(top, 2), round(height, 2)))
    return blocks


def _round_scale(highest: int) -> int:
    """An even number, so that the line halfway up is a whole one."""
    step: int = 2 * 10 ** max(len(str(highest // 2)) - 1, 0)
    return max(math.ceil(highest / step), 1) * step
