"""The private PostgreSQL that Sentinel runs when no database is named."""

from sentinel.db.embedded.server import EmbeddedPostgres, embedded_postgres

__all__ = ["EmbeddedPostgres", "embedded_postgres"]
