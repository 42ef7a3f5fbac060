"""What a provider's error status, or an unfinished reply, means for the caller."""

import math
import re
import time
from email.utils import parsedate_to_datetime

import httpx

from sentinel.llm.connections import Response
from sentinel.llm.errors import (
    InvalidAnswerError,
    ModelError,
    ModelRefusalError,
    ModelTruncationError,
    ModelUnavailableError,
)
from sentinel.llm.wire import Ending

_PASSING_STATUSES = (408, 409, 429)
_LONGEST_WAIT_SECONDS = 86_400
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
_REFUSED = "The model declined to answer, or its provider's content filter stopped it."
_BROKE_SCHEMA = "the provider could not hold it to the schema"
_ADVICE = {
    400: "Check that the model supports JSON Schema output, SENTINEL_MODEL_TEMPERATURE and "
    "SENTINEL_MODEL_OUTPUT_TOKENS_FIELD.",
    401: "Check SENTINEL_MODEL_API_KEY.",
    403: "Check that SENTINEL_MODEL_API_KEY may use this model.",
    404: "Check that the server has SENTINEL_MODEL, and that SENTINEL_MODEL_URL has the API's "
    "path, which is usually /v1.",
}


def status_error(response: Response) -> ModelError:
    said = response.body.decode(errors="replace")
    error = _status_error(response, said)
    # A provider that refuses a key may repeat part of it.
    error.server_said = None if response.status == httpx.codes.UNAUTHORIZED else said
    return error


def ending_error(ending: Ending, output_tokens: int) -> ModelError:
    if ending == "truncated":
        return ModelTruncationError(
            f"The model's answer was cut off at its token limit ({output_tokens}), so it was not "
            "used. Raise SENTINEL_MODEL_OUTPUT_TOKENS."
        )
    if ending == "refused":
        return ModelRefusalError(_REFUSED)
    if ending == "invalid":
        return InvalidAnswerError(_BROKE_SCHEMA)
    return ModelError("The model stopped before it finished its answer.")


def _status_error(response: Response, said: str) -> ModelError:
    status = response.status
    answered = f"The model's server answered HTTP {status}."
    if "insufficient_quota" in said:
        return ModelError(f"{answered} The account is out of quota: check its billing.")
    if status == httpx.codes.BAD_REQUEST:
        if "content_filter" in said:
            return ModelRefusalError(_REFUSED)
        if "json_validate_failed" in said:
            return InvalidAnswerError(_BROKE_SCHEMA)
        if _TOO_LONG.search(said):
            return ModelTruncationError(
                "The prompt is longer than the model's context. "
                "Set SENTINEL_MODEL_CONTEXT_TOKENS to its real size."
            )
    usually_passes = status in _PASSING_STATUSES or httpx.codes.is_server_error(status)
    if response.headers.get("x-should-retry", str(usually_passes)).lower() != "true":
        return ModelError(f"{answered} {_ADVICE.get(status, 'Check SENTINEL_MODEL_URL.')}")
    wait = _wait_seconds(response.headers)
    error = ModelUnavailableError(
        f"{answered} It is busy or failing; try again later.",
        retry_after_seconds=None if wait is None else math.ceil(wait),
    )
    error.wait_seconds = wait
    return error


def _wait_seconds(headers: httpx.Headers) -> float | None:
    written = headers.get("retry-after", "")
    try:
        if "retry-after-ms" in headers:
            wait = float(headers["retry-after-ms"]) / 1000
        elif written[:1].isdigit():
            wait = float(written)
        else:
            wait = parsedate_to_datetime(written).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(wait, _LONGEST_WAIT_SECONDS) if wait > 0 else None
