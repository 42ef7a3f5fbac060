"""The record of one call to the model."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Message(Struct):
    role: Literal["system", "user", "assistant"]
    content: str


class Attempt(Struct, kw_only=True):
    """One call to the model: exactly what it was shown and what it said."""

    started_at: datetime
    model: str
    prompt_version: str
    messages: list[Message]
    reply: str | None
    outcome: Literal["valid", "invalid", "refused", "truncated", "failed", "timed_out"]
    detail: str | None
    input_tokens: int | None
    output_tokens: int | None
    latency_ms: float
