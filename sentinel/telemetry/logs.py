"""One JSON object a line on stderr. No key, question or memory text is ever passed to a logger."""

import logging
import os
import sys
import traceback
from contextlib import suppress

import structlog

# PostgreSQL's classes of error that are about the server, and never about a row.
_SERVER_STATES = ("08", "25", "28", "53", "57", "58")


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)


def fault_fields(error: BaseException) -> dict[str, object]:
    """Describe an error and those behind it by type and traceback.

    A message may quote a record, so only the system's own words for a cause are kept.
    """
    chain = [error]
    while (behind := _behind(chain[-1])) and behind not in chain:
        chain.append(behind)
    first, *causes = map(_described, chain)
    return first | ({"caused_by": causes} if causes else {})


def _behind(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        first: BaseException = error.exceptions[0]
        return first
    return error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _described(error: BaseException) -> dict[str, object]:
    fields: dict[str, object] = {"error": type(error).__name__}
    if isinstance(error, OSError) and error.errno:
        fields["reason"] = os.strerror(error.errno)
    if sqlstate := getattr(error, "sqlstate", None):
        fields["sqlstate"] = sqlstate
        if sqlstate.startswith(_SERVER_STATES):
            fields["reason"] = str(error).partition("\n")[0]
    frames = traceback.extract_tb(error.__traceback__)
    return fields | {"frames": [f"{one.filename}:{one.lineno} {one.name}" for one in frames]}


class _Stderr(structlog.WriteLogger):
    """Drops a line that can't be written, so that a full log disk fails no request."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = msg


class _LibraryLogs(logging.Handler):
    """Logs a library's message template without its arguments, which may quote a record."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        structlog.get_logger().log(
            record.levelno,
            "library_message",
            logger=record.name,
            template=str(record.msg).partition("\n")[0][:200],
            **(fault_fields(error) if error else {}),
        )
