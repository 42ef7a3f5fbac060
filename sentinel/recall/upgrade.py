"""Encodes the versions that were stored under another embedding model or an older format."""

import time
from collections.abc import AsyncIterator, Iterator

import structlog

from sentinel.db.database import Database
from sentinel.memory.store import add_encodings
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.schemas.recall import TextToEncode
from sentinel.text.words import content_stems

_VERSIONS_PER_STEP = 64
# About a second of the model's time.
_BYTES_PER_STEP = 150_000
_SECONDS_BETWEEN_LOGS = 10
_MOST_WORDS = 24
_log = structlog.get_logger()

_NEXT_STEP = f"""
    SELECT serial, id, title, CASE WHEN encoded IS NULL THEN text END AS text, encoded FROM (
        SELECT serial, id, title, text,
               sum(octet_length(text)) OVER (ORDER BY serial) - octet_length(text) AS before
        FROM memories WHERE namespace = $1 AND serial = ANY($2) AND erased_at IS NULL
    ) AS versions LEFT JOIN LATERAL (
        SELECT encoded FROM memory_encodings
        WHERE namespace = $1 AND serial = versions.serial AND encoder = $3 LIMIT 1
    ) AS stored ON true WHERE before < {_BYTES_PER_STEP}
"""
# Each word that a version holds counts by its rarity, and for less in a longer text.
_LIKELIEST = f"""
    WITH waiting AS MATERIALIZED (
        SELECT serial, octet_length(text) AS size,
               ARRAY(SELECT word FROM unnest($3::text[]) AS word WHERE strpos(lowered, word) > 0)
               AS words
        FROM memories, LATERAL (
            SELECT lower(concat_ws(' ', id, title, text)) AS lowered OFFSET 0) AS folded
        WHERE namespace = $1 AND serial IN (SELECT unnest($2::bigint[]))
    ), scores AS (
        SELECT serial, sum(rarity) AS score FROM (
            SELECT serial,
                   ln(1 + cardinality($2)::float / count(*) OVER (PARTITION BY word)) AS rarity
            FROM waiting, unnest(words) AS word
        ) AS held GROUP BY serial
    )
    SELECT serial FROM (
        SELECT serial, sum(size) OVER best - size AS before
        FROM waiting LEFT JOIN scores USING (serial)
        WINDOW best AS (ORDER BY score / ln(size + 1000) DESC NULLS LAST, serial DESC)
    ) AS ranked WHERE before < {_BYTES_PER_STEP} ORDER BY before LIMIT {_VERSIONS_PER_STEP}
"""


async def encode_versions(
    database: Database, encoding: EmbeddingPool, namespace: str, serials: list[int]
) -> AsyncIterator[dict[int, bytes]]:
    """Yield the blobs by serial, a step at a time, having stored those that were missing."""
    waiting = sorted(serials, reverse=True)
    while waiting:
        rows = await database.read(
            namespace, _NEXT_STEP, waiting[-_VERSIONS_PER_STEP:], encoding.name
        )
        missing = [row for row in rows if row["encoded"] is None]
        texts = [TextToEncode(row["id"], row["text"], row["title"]) for row in missing]
        blobs = await encoding.encode_for(namespace, texts)
        fresh = {row["serial"]: blob for row, blob in zip(missing, blobs, strict=True)}
        if fresh:
            async with database.transaction(namespace) as transaction:
                await add_encodings(transaction, encoding.name, fresh)
        # A version that the step passed over has been erased.
        last = max((row["serial"] for row in rows), default=waiting[-_VERSIONS_PER_STEP:][0])
        found = {row["serial"]: row["encoded"] for row in rows} | fresh
        step = {}
        while waiting and waiting[-1] <= last:
            step[waiting[-1]] = found.get(waiting[-1], b"")
            waiting.pop()
        yield step


async def likeliest(database: Database, namespace: str, serials: list[int], text: str) -> list[int]:
    """One step's worth of these versions: those that share most with a question, by words alone."""
    # The stem of "policy" is "polici".
    words = list({stem.removesuffix("i") or stem for stem in content_stems(text)})
    words.sort(key=lambda word: (-len(word), word))
    rows = await database.read(namespace, _LIKELIEST, serials, words[:_MOST_WORDS])
    return [row["serial"] for row in rows]


def steps_with_progress(namespace: str, serials: list[int]) -> Iterator[list[int]]:
    """The serials, a step at a time. An upgrade of more than one step is logged as it goes."""
    logged_at = time.monotonic() - _SECONDS_BETWEEN_LOGS
    is_logged = len(serials) > _VERSIONS_PER_STEP
    for done in range(0, len(serials), _VERSIONS_PER_STEP):
        if is_logged and time.monotonic() - logged_at >= _SECONDS_BETWEEN_LOGS:
            logged_at = time.monotonic()
            _log.info("index_upgrading", namespace=namespace, done=done, total=len(serials))
        yield serials[done : done + _VERSIONS_PER_STEP]
    if is_logged:
        _log.info("index_upgraded", namespace=namespace, total=len(serials))
