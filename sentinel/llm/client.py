"""Asks the configured model for one struct: retries, one repair, one deadline, all logged."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

import stamina
from msgspec import Struct

from sentinel.llm.answer import parse_answer, storable
from sentinel.llm.connections import Connections
from sentinel.llm.context_cut import prompt_cut
from sentinel.llm.endpoint import as_ollama, resolve_endpoint, wants_model
from sentinel.llm.errors import (
    InvalidAnswerError,
    ModelError,
    ModelTimeoutError,
    ModelTruncationError,
    ModelUnavailableError,
    PromptMaybeCutError,
)
from sentinel.llm.failures import ending_error, status_error
from sentinel.llm.ollama import loaded_context_tokens
from sentinel.llm.wire import Reply, read_reply, request_body
from sentinel.schemas.attempt import Attempt, Message
from sentinel.schemas.prompt import Prompt, estimate_prompt_tokens
from sentinel.settings import Settings

T = TypeVar("T", bound=Struct)

_TRIES = 3
_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 1.0
_LONGEST_SERVER_MESSAGE = 500
# A placeholder key such as "ollama" is no secret, and hiding it would alter the logged words.
_SHORTEST_SECRET = 8
_OLLAMA_LOOKUP_SECONDS = 2
_MORE_CONTEXT = (
    "Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and set "
    "SENTINEL_MODEL_CONTEXT_TOKENS to the one it has."
)
# Long enough to move the token count of a whole prompt clear of any count that a cut gives.
_REMINDER = (
    "Remember to reply with one JSON object that follows the schema above, and to write nothing "
    "at all before it or after it."
)


class ModelClient:
    """The configured chat model."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._endpoint = resolve_endpoint(settings)
        self._connections = Connections(self._endpoint, settings.model_concurrency)
        self._has_met_ollama = False
        self._loaded_tokens: int | None = None

    @property
    def name(self) -> str:
        return self._endpoint.model

    @property
    def context_tokens(self) -> int:
        return self._endpoint.context_tokens

    @property
    def prompt_budget_tokens(self) -> int:
        """The most that a prompt may take. It changes once Ollama has said what it loaded."""
        return self._endpoint.context_tokens - self._endpoint.reserved_tokens

    async def ask(self, prompt: Prompt, kind: type[T], attempts: list[Attempt]) -> T:
        """Get one `kind`, or raise ModelError. `attempts` gains an entry for each call made."""
        deadline = asyncio.get_running_loop().time() + self._settings.model_timeout_seconds
        try:
            return await self._ask_with_retries(prompt, kind, attempts, deadline)
        except InvalidAnswerError as error:
            again = self._repair_prompt(prompt, attempts[-1].reply, error.problem)
        except PromptMaybeCutError:
            again = _ending_with(prompt, _REMINDER)
        return await self._ask_with_retries(again, kind, attempts, deadline)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _ask_with_retries(
        self, prompt: Prompt, kind: type[T], attempts: list[Attempt], deadline: float
    ) -> T:
        def wait_before_retry(error: BaseException) -> bool | float:
            if not isinstance(error, ModelUnavailableError):
                return False
            seconds_left = deadline - asyncio.get_running_loop().time()
            if (error.wait_seconds or _LONGEST_WAIT_SECONDS) >= seconds_left:
                return False
            return error.wait_seconds or True

        async for retry in stamina.retry_context(
            on=wait_before_retry,
            attempts=_TRIES,
            timeout=None,
            wait_initial=_FIRST_WAIT_SECONDS,
            wait_jitter=_FIRST_WAIT_SECONDS,
            wait_max=_LONGEST_WAIT_SECONDS,
            name="model",
        ):
            with retry:
                answer = await self._ask_once(prompt, kind, attempts, deadline)
        return answer

    async def _ask_once(
        self, prompt: Prompt, kind: type[T], attempts: list[Attempt], deadline: float
    ) -> T:
        attempt = Attempt(
            started_at=datetime.now(UTC),
            model=self.name,
            prompt_version=prompt.version,
            messages=prompt.messages,
            reply=None,
            outcome="failed",
            detail="The call was interrupted before the model answered.",
            input_tokens=None,
            output_tokens=None,
            latency_ms=0,
        )
        attempts.append(attempt)
        started = time.perf_counter()
        try:
            reply = await self._call(prompt, kind, deadline)
            attempt.reply = reply.text and self._loggable(reply.text)
            attempt.input_tokens, attempt.output_tokens = reply.input_tokens, reply.output_tokens
            self._check_whole(prompt, reply)
            answer = parse_answer(reply.text or "", kind)
        except ModelError as error:
            attempt.outcome, attempt.detail = error.outcome, self._explained(error)
            raise
        finally:
            attempt.latency_ms = round((time.perf_counter() - started) * 1000, 3)
        attempt.outcome, attempt.detail = "valid", None
        return answer

    async def _call(self, prompt: Prompt, kind: type, deadline: float) -> Reply:
        body = request_body(self._endpoint, prompt.messages, kind)
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._connections.post(body)
        except TimeoutError:
            raise ModelTimeoutError(
                f"The model did not answer within {self._settings.model_timeout_seconds:g} "
                "seconds. Try again, or raise SENTINEL_MODEL_TIMEOUT_SECONDS."
            ) from None
        if response.status != 200:
            raise status_error(response)
        reply = read_reply(self._endpoint, response.body)
        if reply.error_status:
            raise status_error(replace(response, status=reply.error_status))
        if reply.is_from_ollama and not self._has_met_ollama:
            await self._adapt_to_ollama()
        return reply

    async def _adapt_to_ollama(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_OLLAMA_LOOKUP_SECONDS):
                self._loaded_tokens = await loaded_context_tokens(self._connections, self._endpoint)
        self._endpoint = as_ollama(self._endpoint, self._settings, self._loaded_tokens)
        self._has_met_ollama = True

    def _check_whole(self, prompt: Prompt, reply: Reply) -> None:
        cut = prompt_cut(prompt.messages, reply.input_tokens, self.context_tokens)
        if cut != "no":
            raise (ModelTruncationError if cut == "yes" else PromptMaybeCutError)(
                f"The model's server cut the prompt to {reply.input_tokens} tokens, so its answer "
                f"was not used. {_MORE_CONTEXT}"
            )
        # Ollama makes room for a long answer by forgetting the prompt's start: the instructions.
        used_tokens = (reply.input_tokens or 0) + (reply.output_tokens or 0)
        if self._loaded_tokens and used_tokens > self._loaded_tokens:
            raise ModelTruncationError(
                f"The model's thinking and answer overran its context of {self._loaded_tokens} "
                f"tokens, so its answer was not used. {_MORE_CONTEXT} Or lower "
                "SENTINEL_MODEL_EFFORT."
            )
        if reply.ending != "complete":
            raise ending_error(reply.ending, self._endpoint.output_tokens)

    def _repair_prompt(self, prompt: Prompt, reply: str | None, problem: str) -> Prompt:
        request = f"Your answer was not valid: {problem}. Reply with the JSON object alone."
        if reply and reply.strip():
            exchange = [*prompt.messages, Message("assistant", reply), Message("user", request)]
            if estimate_prompt_tokens(exchange) <= self.prompt_budget_tokens:
                return Prompt(exchange, prompt.version)
        # With no room for the faulty answer, sending it would push the question out.
        return _ending_with(prompt, request)

    def _explained(self, error: ModelError) -> str:
        if not error.server_said:
            return error.detail
        said = " ".join(self._loggable(error.server_said).split())
        return f"{error.detail} Cause: {said[:_LONGEST_SERVER_MESSAGE]}"

    def _loggable(self, text: str) -> str:
        key = self._settings.model_api_key or ""
        return storable(text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text)


def _ending_with(prompt: Prompt, request: str) -> Prompt:
    *earlier, last = prompt.messages
    return Prompt([*earlier, Message(last.role, f"{last.content}\n\n{request}")], prompt.version)


@asynccontextmanager
async def configured_model(settings: Settings) -> AsyncIterator[ModelClient | None]:
    """Open the model that the settings name; None where they name none."""
    if not wants_model(settings):
        yield None
        return
    async with aclosing(ModelClient(settings)) as model:
        yield model
