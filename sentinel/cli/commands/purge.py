import click

from sentinel.errors import SetupError


@click.command("purge")
def command() -> None:
    """Drop erased text from the embedded database's files and logs. Servers can keep running."""
    import asyncio

    from sentinel.db.embedded import embedded_postgres
    from sentinel.db.embedded.purge import purge
    from sentinel.settings import Settings

    settings = Settings.from_environment()
    if settings.database_url:
        raise SetupError(
            "This purges only the embedded database, and SENTINEL_DATABASE_URL names another. "
            "There, run VACUUM (FULL, ANALYZE) as a superuser, then VACUUM FULL pg_statistic, and "
            "let its write-ahead log and archives expire."
        )
    with embedded_postgres(settings) as server:
        asyncio.run(purge(server))
    click.echo("Purged. The database's files no longer hold anything that was erased.")
