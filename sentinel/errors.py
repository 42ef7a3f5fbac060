"""The errors that users see. A message says what failed and what to do about it."""


class SentinelError(Exception):
    """`status` is the HTTP status; the command line prints the message and exits non-zero."""

    status = 500
    code = "internal_error"

    def __init__(self, detail: str, *, retry_after_seconds: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds


class InvalidInputError(SentinelError):
    status = 422
    code = "invalid_input"


class MalformedInputError(InvalidInputError):
    status = 400
    code = "malformed_input"


class TooLargeError(InvalidInputError):
    status = 413
    code = "too_large"


class UnauthenticatedError(SentinelError):
    status = 401
    code = "unauthenticated"


class ForbiddenError(SentinelError):
    status = 403
    code = "forbidden"


class NotFoundError(SentinelError):
    status = 404
    code = "not_found"


class RequestTimeoutError(SentinelError):
    status = 408
    code = "request_timeout"


class ConflictError(SentinelError):
    status = 409
    code = "conflict"


class RateLimitedError(SentinelError):
    status = 429
    code = "rate_limited"


class UnavailableError(SentinelError):
    """Something that Sentinel stands on is down or full; the same request may work later."""

    status = 503
    code = "unavailable"


class SetupError(SentinelError):
    """A setting or the installation is wrong, and only the operator can mend it."""

    code = "setup_error"
