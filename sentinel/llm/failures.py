"""What a provider's error status, or an unfinished reply, means for the caller."""

import math
import re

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
from sentinel.text.retry_after import retry_after_seconds

_PASSING_STATUSES = (408, 409, 429)
_LONGEST_WAIT_SECONDS = 86_400
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
_REFUSED = "The model declined to answer, or its provider's content filter stopped it."
_BROKE_SCHEMA = "the provider could not hold it to the schema"
_OUT_OF_CREDIT = "The account is out of credit or quota: check its billing."
_ADVICE = {
    400: "Check that the model supports JSON Schema output, and takes SENTINEL_MODEL_EFFORT, "
    "SENTINEL_MODEL_TEMPERATURE, SENTINEL_MODEL_OUTPUT_TOKENS and "
    "SENTINEL_MODEL_OUTPUT_TOKENS_FIELD as they are set.",
    401: "Check SENTINEL_MODEL_API_KEY.",
    402: _OUT_OF_CREDIT,
    403: "Check that SENTINEL_MODEL_API_KEY may use this model.",
    404: "Check that the server has SENTINEL_MODEL and hasn't retired it, and that "
    "SENTINEL_MODEL_URL has the API's path, which is usually /v1.",
    410: "The provider has retired this model. Set SENTINEL_MODEL to its successor.",
}
_ADVICE[422] = _ADVICE[400]


def status_error(response: Response) -> ModelError:
    """The error for a failed call, with what to mend."""
    said = response.body.decode(errors="replace")
    error = _status_error(response, said)
    # A provider that refuses a key may repeat part of it.
    error.server_said = None if response.status == httpx.codes.UNAUTHORIZED else said
    return error


def ending_error(ending: Ending, output_tokens: int) -> ModelError:
    """The error for a reply that ended before its answer was complete."""
    if ending == "truncated":
        return ModelTruncationError(
            f"The model's answer was cut off at its token limit ({output_tokens}), so it was not "
            "used. Thinking counts against that limit: lower SENTINEL_MODEL_EFFORT, or raise "
            "SENTINEL_MODEL_OUTPUT_TOKENS and the model's context."
        )
    if ending == "refused":
        return ModelRefusalError(_REFUSED)
    if ending == "invalid":
        return InvalidAnswerError(_BROKE_SCHEMA)
    return ModelError("The model stopped before it finished its answer.")


def _status_error(response: Response, said: str) -> ModelError:
    status = response.status
    answered = f"The model's server reported error {status}."
    if "insufficient_quota" in said:
        return ModelError(f"{answered} {_OUT_OF_CREDIT}")
    if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
        return ModelTruncationError(
            f"{answered} The prompt is larger than it, a proxy or the account's plan allows. "
            "Set SENTINEL_MODEL_CONTEXT_TOKENS to what it takes."
        )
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
    if milliseconds := retry_after_seconds(headers.get("retry-after-ms", "")):
        return min(milliseconds / 1000, _LONGEST_WAIT_SECONDS)
    wait = retry_after_seconds(headers.get("retry-after", ""))
    return wait and min(wait, _LONGEST_WAIT_SECONDS)
