"""The bodies of OpenAI-compatible chat completions and of Anthropic's Messages API."""

import json
import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sentinel.llm.endpoint import Endpoint
from sentinel.llm.errors import ModelError
from sentinel.schemas.attempt import Message
from sentinel.schemas.schema import portable_schema

Ending = Literal["complete", "truncated", "refused", "invalid", "unfinished"]

# A reason that isn't here is "unfinished", and its text is never used.
_ENDINGS: dict[str | None, Ending] = {
    None: "complete",
    "stop": "complete",
    "eos": "complete",
    "end_turn": "complete",
    "length": "truncated",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
    "schema_enforcement_failed": "invalid",
}
_LARGEST_COUNT = 2**31 - 1
_BAD_GATEWAY = 502


class Reply(Struct, kw_only=True):
    """What came with HTTP 200. `error_status` is that of a failure which a gateway passed on."""

    text: str | None = None
    ending: Ending = "unfinished"
    input_tokens: int | None = None
    output_tokens: int | None = None
    error_status: int | None = None
    is_from_ollama: bool = False


class _Block(Struct):
    type: str
    text: str = ""


class _ChatMessage(Struct):
    content: str | list[_Block] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _ChatMessage = msgspec.field(default_factory=_ChatMessage)
    finish_reason: str | None = None
    error: Any = None


class _ChatCompletion(Struct):
    choices: list[_Choice]
    usage: dict[str, Any] | None = None
    system_fingerprint: str | None = None


class _AnthropicMessage(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


def request_body(endpoint: Endpoint, messages: list[Message], kind: type) -> bytes:
    build = _anthropic_request if endpoint.api == "anthropic" else _openai_request
    return msgspec.json.encode({"model": endpoint.model} | build(endpoint, messages, kind))


def read_reply(endpoint: Endpoint, body: bytes) -> Reply:
    read = _anthropic_reply if endpoint.api == "anthropic" else _openai_reply
    try:
        # Unlike msgspec, this parser lets a lone surrogate through, to be cleaned later.
        written = json.loads(body.decode(errors="replace"))
        if isinstance(written, dict) and written.get("error"):
            return _failure(written["error"])
        return read(written)
    except (ValueError, IndexError, RecursionError, msgspec.ValidationError):
        raise ModelError(
            f"The model's server did not answer in the form of the {endpoint.api} API. "
            "Check SENTINEL_MODEL_URL and SENTINEL_MODEL_API.",
            server_said=body.decode(errors="replace"),
        ) from None


def _openai_request(endpoint: Endpoint, messages: list[Message], kind: type) -> dict[str, Any]:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", kind.__name__)[:64]
    # Left free, small local models write a confidence of -1 or 80, and repeat it in the repair.
    schema = portable_schema(kind, list_fractions=endpoint.server == "ollama")
    body: dict[str, Any] = {
        "messages": messages,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": name, "strict": True, "schema": schema},
        },
        endpoint.output_tokens_field: endpoint.output_tokens,
    }
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    if endpoint.effort:
        body["reasoning_effort"] = endpoint.effort
    if endpoint.server == "openai":
        body["store"] = False
    return body


def _anthropic_request(endpoint: Endpoint, messages: list[Message], kind: type) -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": [message for message in messages if message.role != "system"],
        "output_config": {"format": {"type": "json_schema", "schema": portable_schema(kind)}},
        "max_tokens": endpoint.output_tokens,
    }
    if endpoint.effort:
        body["output_config"]["effort"] = endpoint.effort
    if system := [message.content for message in messages if message.role == "system"]:
        body["system"] = "\n\n".join(system)
    return body


def _openai_reply(body: object) -> Reply:
    completion = msgspec.convert(body, _ChatCompletion)
    choice = completion.choices[0]
    if choice.error or choice.finish_reason == "error":
        return _failure(choice.error)
    content, refusal = choice.message.content, choice.message.refusal
    return Reply(
        text=refusal or (_text_of(content) if isinstance(content, list) else content),
        ending="refused" if refusal else _ENDINGS.get(choice.finish_reason, "unfinished"),
        input_tokens=_count(completion.usage, "prompt_tokens"),
        output_tokens=_count(completion.usage, "completion_tokens"),
        is_from_ollama=completion.system_fingerprint == "fp_ollama",
    )


def _anthropic_reply(body: object) -> Reply:
    message = msgspec.convert(body, _AnthropicMessage)
    return Reply(
        text=_text_of(message.content),
        ending=_ENDINGS.get(message.stop_reason, "unfinished"),
        input_tokens=_count(
            message.usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
        ),
        output_tokens=_count(message.usage, "output_tokens"),
    )


def _failure(error: object) -> Reply:
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return Reply(error_status=int(code) if re.fullmatch("[45][0-9][0-9]", code) else _BAD_GATEWAY)


def _text_of(blocks: list[_Block]) -> str:
    return "".join(block.text for block in blocks if block.type == "text")


def _count(usage: dict[str, Any] | None, *names: str) -> int | None:
    counts = [count for name in names if type(count := (usage or {}).get(name)) is int]
    return sum(counts) if counts and 0 <= sum(counts) <= _LARGEST_COUNT else None
