"""One JSON object a line on stderr. No key, question or memory text is ever passed to a logger."""

import logging
import sys
import traceback

import structlog


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)


def fault_fields(error: BaseException) -> dict[str, object]:
    """Where it happened and its type, without its message, which may quote a record."""
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "frames": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
    }


class _LibraryLogs(logging.Handler):
    """Keeps a library's message template and drops its arguments, for the same reason."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        structlog.get_logger().log(
            record.levelno,
            "library_message",
            logger=record.name,
            template=str(record.msg).partition("\n")[0][:200],
            **(fault_fields(error) if error else {}),
        )
