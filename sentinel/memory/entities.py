"""What a memory names, and the timeline of every memory that names one thing."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.db.database import Row, Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.errors import InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, read_limits, readable_sql, words_pattern
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Instant, Page, ReviewStatus, RiskLevel
from sentinel.schemas.memory import MemoryStatus, Recalled
from sentinel.text.entities import entities_in, mention_of, name_parts

LONGEST_NAME = 200
# A long record says what it is about at its start, and an imported row ends with its fields.
_OPENING_CHARACTERS = 1_500
_CLOSING_CHARACTERS = 700
_EXCERPT_MARGIN = 140
_LONGEST_WORD = 40
_CANDIDATES_PER_SCAN = 1_000
_TEXTS_PER_FETCH = 20
# An import adds this to a file's own id, to tell it from the same one in another file.
_IMPORT_SUFFIX = re.compile(r"(?:\.[0-9a-f]{8,})+$")

_WHEN = "coalesce(occurred_at, 'infinity')"
_CANDIDATES = f"""
    SELECT serial, id, {_WHEN}::text AS position FROM memories
    WHERE namespace = $1 AND replaced_at IS NULL AND erased_at IS NULL
      AND {readable_sql("$2", "$3")} AND ({_WHEN}, id) > ($4::text::timestamptz, $5)
      AND (text ~ $6 OR concat_ws(' ', id, incident_id, array_to_string(tags, ' ')) ~ $6)
    ORDER BY {_WHEN}, id LIMIT {_CANDIDATES_PER_SCAN}
"""
_TEXTS = f"""
    SELECT {memory_columns("$2")} FROM memories WHERE namespace = $1 AND serial = ANY($3)
    ORDER BY {_WHEN}, id
"""


class Mention(Struct, kw_only=True):
    """A memory that names an entity."""

    id: str
    version: int
    title: str | None
    occurred_at: datetime | None
    category: Category
    status: MemoryStatus
    risk_level: RiskLevel | None
    review_status: ReviewStatus | None
    superseded_by: str | None
    source: str | None
    excerpt: Annotated[str, Meta(description="Around the first mention, or else the opening.")]


def entities_of(memory: Recalled) -> list[str]:
    text = memory.text
    if len(text) > _OPENING_CHARACTERS + _CLOSING_CHARACTERS:
        closing = _whole_words(text, len(text) - _CLOSING_CHARACTERS, len(text))
        opening = _whole_words(text, 0, _OPENING_CHARACTERS)
        text = "\n".join([opening, "" if memory.excerpt in opening else memory.excerpt, closing])
    ids = f"{_IMPORT_SUFFIX.sub('', memory.id)} {memory.incident_id or ''}"
    return entities_in(f"{text}\n{ids}", memory.tags)


def is_id_of(mention: re.Pattern[str], memory_id: str) -> bool:
    return any(map(mention.fullmatch, [memory_id, _IMPORT_SUFFIX.sub("", memory_id)]))


def is_labelled(
    mention: re.Pattern[str], memory_id: str, incident_id: str | None, tags: list[str]
) -> bool:
    values = (tag.partition(":")[2].strip() for tag in tags)
    labels = [incident_id or "", *tags, *values]
    return is_id_of(mention, memory_id) or any(map(mention.fullmatch, labels))


async def entity_timeline(
    journal: Journal, caller: Caller, name: str, paging: Paging
) -> Page[Mention]:
    """List the current versions that name something: oldest first, then the undated."""
    caller.require(*ANY_ROLE)
    if len(name) > LONGEST_NAME or not any(map(str.isalnum, name)):
        raise InvalidInputError(
            f"name: Must have a letter or digit, and at most {LONGEST_NAME} characters"
        )
    pager = Pager(paging, f"{caller.namespace} timeline {name.casefold()}")
    async with journal.database.transaction(caller.namespace, snapshot=True) as transaction:
        found = await _mentions(transaction, caller, name, pager, journal.clock())
    return pager.page(found, _position)


async def _mentions(
    transaction: Transaction, caller: Caller, name: str, pager: Pager, now: datetime
) -> list[Mention]:
    mention, roughly = mention_of(name), words_pattern(name_parts(name))
    after = pager.after_as(_place) or ("-infinity", "")
    found: list[Mention] = []
    while True:
        candidates = await transaction.rows(_CANDIDATES, *read_limits(caller), *after, roughly)
        for start in range(0, len(candidates), _TEXTS_PER_FETCH):
            serials = [row["serial"] for row in candidates[start : start + _TEXTS_PER_FETCH]]
            rows = await transaction.rows(_TEXTS, now, serials)
            found += filter(None, (_mention_in(row, mention) for row in rows))
            if len(found) >= pager.fetch:
                return found
        if len(candidates) < _CANDIDATES_PER_SCAN:
            return found
        after = candidates[-1]["position"], candidates[-1]["id"]


def _position(mention: Mention) -> str:
    return f"{mention.occurred_at.isoformat() if mention.occurred_at else 'infinity'} {mention.id}"


def _place(position: str) -> tuple[str, str]:
    when, _, memory_id = position.partition(" ")
    return when if when == "infinity" else str(Instant.parse(when)), memory_id


def _mention_in(row: Row, mention: re.Pattern[str]) -> Mention | None:
    text = row["text"]
    found = mention.search(text)
    if not (found or is_labelled(mention, row["id"], row["incident_id"], row["tags"])):
        return None
    start, end = found.span() if found else (0, _EXCERPT_MARGIN)
    fields = {name: row[name] for name in Mention.__struct_fields__ if name != "excerpt"}
    excerpt = _whole_words(text, max(start - _EXCERPT_MARGIN, 0), end + _EXCERPT_MARGIN)
    return Mention(**fields, excerpt=excerpt)


def _whole_words(text: str, start: int, end: int) -> str:
    """The slice, less a word that either edge would cut."""
    if start:
        start = max(start, text.find(" ", start - 1, start + _LONGEST_WORD))
    if end < len(text) and (space := text.rfind(" ", end - _LONGEST_WORD, end + 1)) > start:
        end = space
    return text[start:end].strip()
