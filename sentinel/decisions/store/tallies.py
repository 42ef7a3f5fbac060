"""The tables derived from `decisions`: tallies, rankings, the queue and the search terms.

They let a page cost the same however long the log. The store keeps them in step, in the same
transaction. What one decision adds to each is an SQL function, which the migration shares.
"""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from sentinel.db.database import Transaction

_CHOSEN = """
    SELECT d FROM unnest((SELECT $2::text[])) AS chosen (decision_id), LATERAL (
        SELECT d FROM decisions AS d WHERE namespace = $1 AND id = decision_id OFFSET 0) AS found
"""
# `$3` is 1 to add the chosen decisions, and -1 to take them away.
_TALLY = """
    INSERT INTO tallies
    SELECT $1, measure, day, label, key_of((d).scopes), (d).scopes, $3 * sum(amount)
    FROM chosen, counts_of(d) GROUP BY measure, day, label, (d).scopes
    ON CONFLICT ON CONSTRAINT tallies_pkey DO UPDATE SET total = tallies.total + excluded.total
"""
_RANK = """
    INSERT INTO rankings
    SELECT $1, measure, label, scope_key, scopes, $3 * count(*)
    FROM chosen, rankings_of(d) GROUP BY measure, label, scope_key, scopes
    ON CONFLICT ON CONSTRAINT rankings_pkey DO UPDATE SET total = rankings.total + excluded.total
"""
_INDEX = "INSERT INTO decision_terms SELECT $1, field, term, (d).id FROM chosen, terms_of(d)"
# What the queue should hold for some rows of decisions.
QUEUE_ENTRIES = """
    SELECT namespace, queue_matter AS matter,
           key_of((scopes, standing_risk, review_status, assignee)::text) AS variant,
           key_of(scopes) AS scope_key, urgency_of(standing_risk) AS urgency, review_status,
           assignee, min(awaiting_since) AS since,
           (array_agg(id ORDER BY awaiting_since, id))[1] AS first_id, count(*) AS total
    FROM ({}) AS counted WHERE awaiting_since IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7
"""
_ADD_NEW = f"""
    WITH chosen AS ({_CHOSEN}), tallied AS ({_TALLY}), ranked AS ({_RANK}), indexed AS ({_INDEX})
    INSERT INTO queue_entries AS entry {QUEUE_ENTRIES.format("SELECT (d).* FROM chosen")}
    ON CONFLICT ON CONSTRAINT queue_entries_pkey DO UPDATE
    SET total = entry.total + excluded.total, since = least(entry.since, excluded.since),
        first_id = CASE WHEN (excluded.since, excluded.first_id) < (entry.since, entry.first_id)
                        THEN excluded.first_id ELSE entry.first_id END
"""
_COUNT = f"""
    WITH chosen AS ({_CHOSEN}),
        tallied AS ({_TALLY} RETURNING ctid, total), ranked AS ({_RANK} RETURNING ctid, total)
    SELECT ARRAY(SELECT ctid::text FROM tallied WHERE total = 0) AS tallies,
           ARRAY(SELECT ctid::text FROM ranked WHERE total = 0) AS rankings,
           ARRAY(SELECT DISTINCT (d).queue_matter FROM chosen
                 WHERE (d).awaiting_since IS NOT NULL) AS matters
"""
# A label may be a model's flag, so it must go with the last decision that carried it.
_DROP_EMPTY = """
    WITH tallied AS (DELETE FROM tallies WHERE namespace = $1 AND ctid = ANY($2::text[]::tid[]))
    DELETE FROM rankings WHERE namespace = $1 AND ctid = ANY($3::text[]::tid[])
"""
_UNINDEX = f"""
    WITH chosen AS ({_CHOSEN})
    DELETE FROM decision_terms WHERE namespace = $1 AND ctid = ANY(ARRAY(
        SELECT found.ctid FROM chosen, terms_of(d) AS own, LATERAL (
            SELECT ctid FROM decision_terms
            WHERE namespace = $1 AND field = own.field AND term = own.term AND decision_id = (d).id
            OFFSET 0) AS found))
"""
_REQUEUE = "INSERT INTO queue_entries" + QUEUE_ENTRIES.format("""
    SELECT found.* FROM unnest((SELECT $2::text[])) AS moved (name), LATERAL (
        SELECT * FROM decisions
        WHERE namespace = $1 AND queue_matter = name AND awaiting_since IS NOT NULL OFFSET 0
    ) AS found
""")


async def count_new(transaction: Transaction, decision_ids: Collection[str]) -> None:
    """Count decisions that were just inserted."""
    await transaction.run(_ADD_NEW, decision_ids, 1)


@asynccontextmanager
async def recounting(
    transaction: Transaction, decision_ids: Collection[str], *, terms: bool = True
) -> AsyncIterator[None]:
    """Keep the derived tables right across updates to these decisions.

    Pass `terms=False` where none enters or leaves the queue, or loses words.
    """
    if not decision_ids:
        yield
        return
    if terms:
        await transaction.run(_UNINDEX, decision_ids)
    (before,) = await transaction.rows(_COUNT, decision_ids, -1)
    if before["tallies"] or before["rankings"]:
        await transaction.run(_DROP_EMPTY, before["tallies"], before["rankings"])
    yield
    (after,) = await transaction.rows(_COUNT, decision_ids, 1)
    if terms:
        await transaction.run(f"WITH chosen AS ({_CHOSEN}) {_INDEX}", decision_ids)
    if matters := {*before["matters"], *after["matters"]}:
        sql = "DELETE FROM queue_entries WHERE namespace = $1 AND matter = ANY($2)"
        await transaction.run(sql, matters)
        await transaction.run(_REQUEUE, matters)
