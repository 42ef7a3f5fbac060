"""The SQL conditions for who may read a row: every scope held, and the right audience."""


def in_scope(limit: str, scopes: str = "scopes") -> str:
    """Return the SQL condition that a row is readable.

    `limit` is the placeholder, such as `$2`, for `Caller.scope_limit`; `scopes` is the column.
    """
    return f"({limit}::text[] IS NULL OR {scopes} <@ {limit})"


def in_audience(limit: str, audience: str = "audience") -> str:
    """Return the SQL condition that a memory is for everyone, or for one of the reader's audiences.

    `limit` is the placeholder for `Caller.audience_limit` or `Caller.history_audiences`.
    """
    return f"({audience} IS NULL OR {limit}::text[] IS NULL OR {audience} = ANY({limit}))"


def with_scopes(added: str) -> str:
    """Return the SQL for a row's scopes and those in the placeholder `added`, in order."""
    return f"ARRAY(SELECT DISTINCT unnest(scopes || {added}::text[]) ORDER BY 1)"
