import click


@click.command("worker")
def command() -> None:
    """Migrate the database, then run jobs and the sweeper, with no API."""
    import asyncio
    import signal

    import structlog
    import uvloop

    from sentinel.background import running_jobs
    from sentinel.settings import Settings
    from sentinel.telemetry.logs import configure_logs
    from sentinel.wiring import open_services

    async def work() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        async with open_services(settings) as services, running_jobs(services):
            structlog.get_logger().info("worker_started")
            await stopped.wait()

    settings = Settings.from_environment()
    configure_logs(settings.log_level)
    uvloop.run(work())
