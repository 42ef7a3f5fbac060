"""Running the server, for `serve` and `demo`."""

import os
import resource
import signal
import socket
import sys
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

import click

from sentinel.cli.running import with_services
from sentinel.errors import SetupError

if TYPE_CHECKING:
    from sentinel.wiring import Services

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)

# Longer than a load balancer's usual 60, so that it is never the server that hangs up first.
KEEP_ALIVE_SECONDS = 75
_OPEN_FILES = 65_536


def serve(host: str, port: int, workers: int = 1, *, jobs: bool = True) -> None:
    import uvicorn

    from sentinel.access.groups import check_oidc_settings
    from sentinel.api.cors import cors_config
    from sentinel.db.location import database_url
    from sentinel.settings import Settings, variable_name
    from sentinel.telemetry.metrics import shared_by_workers
    from sentinel.telemetry.tracing import wanted_exporters

    async def check_setup(services: "Services") -> None:
        services.encoding.encoder.load()

    if not jobs:
        # Each worker process reads its settings afresh.
        os.environ[variable_name("run_jobs")] = "false"
    settings = Settings.from_environment()
    wanted_exporters()
    cors_config(settings)
    check_oidc_settings(settings)
    check_address(host, port)
    allow_many_connections()
    # Uvicorn drains on SIGTERM and then raises it again; this makes that a clean exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with database_url(settings), shared_by_workers() if workers > 1 else nullcontext():
        # A bad setting fails here in one line, not in each worker's log.
        with_services(check_setup)
        click.echo(f"Sentinel is starting on {base_url(host, port)}", err=True)
        uvicorn.run(
            "sentinel.app:serving_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            # Loading the models can keep a new worker from answering its supervisor.
            timeout_worker_healthcheck=60,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            # A question may call the model twice.
            timeout_graceful_shutdown=int(2 * settings.model_timeout_seconds) + 10,
        )


def allow_many_connections() -> None:
    """Raise the limit on open files: under the usual 1,024, one client could use them all."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def base_url(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def check_address(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise SetupError(
            f"Can't listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from error
