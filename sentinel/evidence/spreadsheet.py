"""The decision log as CSV that a spreadsheet shows and never runs."""

import csv
import io
import re
import unicodedata
from collections.abc import AsyncIterator, Callable, Iterable
from datetime import datetime

from msgspec import structs

from sentinel.decisions.log import DecisionLog, DecisionQuery
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import MAX_PAGE_ITEMS, Page
from sentinel.schemas.review import Correction
from sentinel.shares import giving_way

# Without the mark, Excel reads UTF-8 as the local code page.
_BYTE_ORDER_MARK = "\ufeff".encode()
_SIGNS = "=+-@\uff1d\uff0b\uff0d\uff20"
# Where the list separator is a semicolon or a tab, Excel starts a new cell or row at these,
# quoted or not.
_INNER_FORMULA = re.compile(rf'([;\t\r\n])(?=[ "]{{0,100}}[{re.escape(_SIGNS)}])')


def _corrected(decision: Decision) -> Correction:
    return decision.review.correction or Correction()


_COLUMNS: dict[str, Callable[[Decision], object]] = {
    "id": lambda one: one.id,
    "asked_at": lambda one: one.asked_at,
    "asked_by": lambda one: one.asked_by,
    "question": lambda one: one.question,
    "outcome": lambda one: one.standing.outcome,
    "risk_level": lambda one: one.standing.risk_level,
    "summary": lambda one: one.standing.summary,
    "recommendation": lambda one: one.standing.recommendation,
    "conditions": lambda one: "\n".join(one.standing.conditions),
    "answered_by": lambda one: one.standing.by,
    "ruling": lambda one: one.ruling and one.ruling.decision_id,
    "trial": lambda one: "yes" if one.trial else "no",
    "incident_id": lambda one: one.incident_id,
    "engine": lambda one: one.engine,
    "model": lambda one: one.model,
    "confidence": lambda one: one.confidence,
    "first_outcome": lambda one: one.outcome,
    "first_risk_level": lambda one: one.risk_level,
    "first_summary": lambda one: one.summary,
    "first_recommendation": lambda one: one.recommendation,
    "governance_flags": lambda one: one.governance_flags,
    "cited": lambda one: list(dict.fromkeys(cited.memory_id for cited in one.citations)),
    "rejected_citations": lambda one: len(one.rejected_citations),
    "warnings": lambda one: [warning.code for warning in one.warnings],
    "scopes": lambda one: one.scopes,
    "retention": lambda one: one.retention.reason,
    "review_status": lambda one: one.review.status,
    "reviewed_by": lambda one: (one.ruling or one.review).by,
    "reviewed_at": lambda one: (one.ruling or one.review).at,
    "rationale": lambda one: (one.ruling or one.review).rationale,
    "corrected_risk_level": lambda one: _corrected(one).risk_level,
    "corrected_summary": lambda one: _corrected(one).summary,
    "corrected_recommendation": lambda one: _corrected(one).recommendation,
    "valid_until": lambda one: (one.ruling or one.review).valid_until,
    "erased": lambda one: "yes" if one.erased else "no",
}


async def decisions_csv(
    log: DecisionLog, caller: Caller, query: DecisionQuery
) -> AsyncIterator[bytes]:
    """Stream every match, newest first. Awaiting this raises any refusal before a byte is sent."""
    query = structs.replace(query, limit=MAX_PAGE_ITEMS)

    async def chunks(page: Page[Decision]) -> AsyncIterator[bytes]:
        yield _BYTE_ORDER_MARK + _line(_COLUMNS)
        while True:
            yield b"".join([_row(one) async for one in giving_way(page.items)])
            if page.next_cursor is None:
                return
            page = await log.export_page(caller, structs.replace(query, cursor=page.next_cursor))

    return chunks(await log.export_page(caller, query))


def inert_cell(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet could take for a formula."""
    first = next((one for one in text if unicodedata.category(one)[0] not in "CZ"), " ")
    text = _INNER_FORMULA.sub(r"\1'", text)
    return f"'{text}" if first in _SIGNS else text


def _row(decision: Decision) -> bytes:
    return _line(cell(decision) for cell in _COLUMNS.values())


def _line(values: Iterable[object]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow([inert_cell(_text(value)) for value in values])
    return out.getvalue().encode()


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)
