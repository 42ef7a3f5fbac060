"""Every error as RFC 9457 problem+json."""

import errno
from http import HTTPStatus
from typing import Any

import structlog
from litestar import Request, Response
from litestar.exceptions import HTTPException
from msgspec import Struct

from sentinel.errors import SentinelError, SetupError, UnavailableError
from sentinel.schemas import codec
from sentinel.telemetry.logs import fault_fields

MEDIA_TYPE = "application/problem+json"
_log = structlog.get_logger()


class Problem(Struct, kw_only=True):
    """An error. `detail` names the field and the cause, and `code` is stable, for programs."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str
    retry_after_seconds: int | None = None


def for_the_caller(error: BaseException) -> SentinelError:
    """Return an error that may be shown. One that nobody foresaw is logged, and replaced."""
    if isinstance(error, SentinelError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        _log.error("disk_full", **fault_fields(error))
        return UnavailableError("This server's disk is full.", retry_after_seconds=60)
    _log.error("unexpected_error", **fault_fields(error))
    return SentinelError("Something went wrong here. The log has it under this request's id.")


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, HTTPException) and error.status_code < 500:
        status = HTTPStatus(error.status_code)
        return Problem(
            title=status.phrase, status=status.value, detail=error.detail, code=status.name.lower()
        )
    error = for_the_caller(error)
    if isinstance(error, SetupError):
        _log.error("setup_error", detail=error.detail)
    return Problem(
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        detail=error.detail,
        code=error.code,
        retry_after_seconds=error.retry_after_seconds,
    )


def problem_headers(problem: Problem, error: BaseException) -> dict[str, str]:
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if problem.retry_after_seconds is not None:
        headers["Retry-After"] = str(problem.retry_after_seconds)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if problem.status == HTTPStatus.REQUEST_TIMEOUT:
        headers["Connection"] = "close"
    return headers


def problem_response(_request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    problem = problem_of(error)
    return Response(
        codec.encode(problem),
        status_code=problem.status,
        media_type=MEDIA_TYPE,
        headers=problem_headers(problem, error),
    )
