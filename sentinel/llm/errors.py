"""Why a model gave no answer. Askers read these messages, so none holds the provider's words."""

from typing import ClassVar, Literal

from sentinel.errors import SentinelError


class ModelError(SentinelError):
    """The model gave no usable answer. `server_said` is for the operator and the log."""

    status = 502
    code = "model_error"
    outcome: ClassVar[Literal["invalid", "refused", "truncated", "failed", "timed_out"]] = "failed"

    def __init__(
        self, detail: str, *, retry_after_seconds: int | None = None, server_said: str | None = None
    ) -> None:
        super().__init__(detail, retry_after_seconds=retry_after_seconds)
        self.server_said = server_said


class ModelUnavailableError(ModelError):
    """The same call may work later, after `wait_seconds` if the provider named a time."""

    code = "model_unavailable"
    wait_seconds: float | None = None


class ModelTimeoutError(ModelError):
    status = 504
    code = "model_timeout"
    outcome = "timed_out"


class ModelRefusalError(ModelError):
    code = "model_refused"
    outcome = "refused"


class ModelTruncationError(ModelError):
    code = "model_truncated"
    outcome = "truncated"


class PromptMaybeCutError(ModelTruncationError):
    """The token count is one that a cut gives. A slightly longer prompt will settle it."""


class InvalidAnswerError(ModelError):
    code = "model_answer_invalid"
    outcome = "invalid"

    def __init__(self, problem: str) -> None:
        super().__init__(f"The model gave no valid answer: {problem}.")
        self.problem = problem
