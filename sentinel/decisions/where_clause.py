"""A WHERE clause built from the filters that a caller gave."""


class WhereClause:
    """Collects a statement's arguments, which follow the namespace from `$2`."""

    def __init__(self, *arguments: object) -> None:
        self.arguments = list(arguments)

    def all_of(self, conditions: dict[str, object]) -> str:
        """Join the conditions whose value isn't None. A tuple fills one `{}` with each item."""
        clauses = ["true"]
        for sql, value in conditions.items():
            if value is not None:
                values = value if isinstance(value, tuple) else (value,)
                first = len(self.arguments) + 2
                clauses.append(sql.format(*(f"${first + at}" for at in range(len(values)))))
                self.arguments.extend(values)
        return " AND ".join(clauses)
