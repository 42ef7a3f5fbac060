import click

from sentinel.cli.serving import host_option, port_option, serve


@click.command("serve")
@host_option
@port_option
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--no-jobs", is_flag=True, help="Leave jobs and sweeps to `sentinel worker`.")
def command(host: str, port: int, workers: int, no_jobs: bool) -> None:
    """Migrate the database, then run the API, the console, jobs and the sweeper."""
    serve(host, port, workers, jobs=not no_jobs)
