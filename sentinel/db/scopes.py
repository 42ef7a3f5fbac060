"""The scope predicate: a reader must hold every scope of a row."""


def in_scope(limit: str, scopes: str = "scopes") -> str:
    """Return the SQL condition that a row is readable.

    `limit` is the placeholder, such as `$2`, for `Caller.scope_limit`; `scopes` is the column.
    """
    return f"({limit}::text[] IS NULL OR {scopes} <@ {limit})"
