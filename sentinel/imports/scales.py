"""What the numbers in a table's severity column mean, judged from the columns around it."""

import re
from collections.abc import Callable

from sentinel.imports.cells import number_in
from sentinel.imports.options import ImportOptions
from sentinel.imports.roles import TableColumn
from sentinel.schemas.fields import Category, RiskLevel
from sentinel.text.normalise import normalise
from sentinel.text.severity import (
    level_of_cvss,
    level_of_product,
    level_of_rank,
    level_of_rating,
    level_of_word,
)

_ONE_IS_LOW = re.compile(r"\b1\W{1,4}low", re.IGNORECASE)
_ONE_IS_HIGH = re.compile(r"\b1\W{1,4}(?:high|critical)", re.IGNORECASE)
_ROWS_THAT_SHOW_A_SCALE = 5

RowRater = Callable[[list[str]], RiskLevel | None]


def stated_level(severity: str, options: ImportOptions) -> RiskLevel | None:
    for written, level in options.risk_levels.items():
        if normalise(written) == normalise(severity):
            return level
    return level_of_word(severity)


def row_rater(
    severity: TableColumn, columns: list[TableColumn], category: Category, options: ImportOptions
) -> RowRater:
    rate_numbers = _number_rater(severity, columns, category)
    return lambda cells: stated_level(cells[severity.index], options) or rate_numbers(cells)


def _number_rater(
    severity: TableColumn, columns: list[TableColumn], category: Category
) -> RowRater:
    def by(rate: Callable[[float], RiskLevel | None], *factors: TableColumn) -> RowRater:
        def rate_row(cells: list[str]) -> RiskLevel | None:
            product = 1.0
            for factor in factors:
                if (number := number_in(cells[factor.index])) is None:
                    return None
                product *= number
            return rate(product)

        return rate_row

    numeric = [c for c in columns if c.mostly(lambda cell: number_in(cell) is not None)]
    likelihood = next((c for c in numeric if c.is_likelihood and max(_numbers(c)) <= 10), None)
    impact = next((c for c in numeric if c.is_impact and max(_numbers(c)) <= 10), None)
    is_register = any(column.is_likelihood for column in columns)
    highest = max(_numbers(severity), default=0)

    if severity.name.startswith("cvss"):
        return by(level_of_cvss, severity)
    if _ONE_IS_HIGH.search(severity.heading):
        return by(level_of_rank, severity)
    if likelihood and impact and all(number >= 1 for number in _numbers(likelihood)):
        scale = _scale(likelihood, impact)
        is_product = max(_numbers(likelihood, impact)) < highest <= scale**2
        factors = [severity] if is_product else [likelihood, impact]
        return by(lambda product: level_of_product(product, scale), *factors)
    if _ONE_IS_LOW.search(severity.heading) or (is_register and severity is impact):
        scale = _scale(severity)
        return by(lambda rating: level_of_rating(rating, scale), severity)
    if is_register and 5 < highest <= 25:
        return by(lambda product: level_of_product(product, 5), severity)
    is_rank = re.search("priority|urgency", severity.name) or (
        category == "incident" and re.search(r"\bsev", severity.name)
    )
    if is_rank and highest <= 5 and not is_register:
        return by(level_of_rank, severity)
    return lambda _cells: None


def _numbers(*columns: TableColumn) -> list[float]:
    read = (number_in(cell) for column in columns for cell in column.sample)
    return [number for number in read if number is not None]


def _scale(*axes: TableColumn) -> int:
    highest = max(_numbers(*axes), default=0)
    says_five = any("5" in axis.heading for axis in axes)
    if highest <= 3 and len(axes[0].sample) >= _ROWS_THAT_SHOW_A_SCALE and not says_five:
        return 3
    return 5 if highest <= 5 else 10
