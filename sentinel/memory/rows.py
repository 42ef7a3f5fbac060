"""A `memories` row as callers see it: whether it is in force, and who may read it.

Status is computed at read time, never stored. Each `now` is a placeholder, such as `$2`.
"""

from typing import Any, TypeVar

from sentinel.db.database import Row
from sentinel.db.scopes import in_audience, in_scope
from sentinel.schemas.caller import Caller
from sentinel.schemas.memory import Memory

AnyMemory = TypeVar("AnyMemory", bound=Memory)

# A current version is in force from `starts_at`, if it has one, until `stands_until`.
IS_CURRENT = "coalesce(replaced_at, retracted_at, erased_at, withdrawn_at) IS NULL"


def in_force_sql(now: str) -> str:
    """Return the condition that a version is in force, which is what `active` means."""
    return f"({IS_CURRENT} AND (stands_until <= {now} OR starts_at > {now}) IS NOT TRUE)"


def status_sql(now: str) -> str:
    """Return the expression for a version's status: `active`, or why it is not in force."""
    return f"""CASE
        WHEN {in_force_sql(now)} THEN 'active'
        WHEN erased_at IS NOT NULL THEN 'erased'
        WHEN retracted_at IS NOT NULL THEN 'retracted'
        WHEN replaced_at IS NOT NULL OR superseded_from <= {now} THEN 'superseded'
        WHEN withdrawn_at IS NOT NULL THEN 'withdrawn'
        WHEN stands_until <= {now} THEN 'expired'
        ELSE 'scheduled' END"""


def readable_sql(scopes: str, audiences: str) -> str:
    """Return the condition that a caller may read a version. Its arguments are `read_limits`.

    A caller with no audience at all, such as a key that only writes, reads no decision.
    """
    reads_decisions = f"{audiences}::text[] IS DISTINCT FROM ARRAY[]::text[]"
    return (
        f"({in_scope(scopes)} AND {in_audience(audiences)}"
        f" AND (decision_id IS NULL OR {reads_decisions}))"
    )


def read_limits(caller: Caller) -> tuple[list[str] | None, list[str] | None]:
    return caller.scope_limit, caller.audience_limit


def words_pattern(words: list[str]) -> str:
    """Return a regular expression for these words in a row, in any case, from a word's start.

    It is for PostgreSQL, whose ideas of case and of a word depend on its locale.
    """

    def any_case(letter: str) -> str:
        forms = {form for form in (letter, letter.lower(), letter.upper()) if len(form) == 1}
        return "[" + "".join(f"\\U{ord(form):08x}" for form in sorted(forms)) + "]"

    first = words[0][0]
    opening = "(^|[^A-Za-z0-9])" if first.isascii() and first.isalnum() else ""
    return opening + "[^A-Za-z0-9]+".join("".join(map(any_case, word)) for word in words)


def memory_columns(now: str, text: str = "text") -> str:
    """List the columns for `memory_from`. `text` is the expression to read in place of the text."""
    return f"""
        id, version, {text} AS text, title, category, recorded_at, occurred_at, risk_level, tags,
        scopes, context, source, incident_id, supersedes, superseded_by, retraction_reason,
        decision_id, query_hash, withdrawn_at, {status_sql(now)} AS status,
        CASE WHEN review_status = 'pending' THEN least(expires_at, grounds_end_at)
             ELSE expires_at END AS expires_at,
        CASE WHEN review_status <> 'pending' AND grounds_end_at <= {now} THEN 'reopened'
             ELSE review_status END AS review_status"""


def memory_from(row: Row, kind: type[AnyMemory], **more: Any) -> AnyMemory:
    return kind(**{name: row[name] for name in Memory.__struct_fields__}, **more)
