import asyncio
import json
import time

import httpx
import pytest
import stamina

from sentinel.llm.client import ModelClient
from sentinel.llm.connections import MAX_REPLY_BYTES
from sentinel.llm.errors import ModelError, ModelTimeoutError, ModelTruncationError
from sentinel.schemas import codec
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Message
from sentinel.schemas.prompt import Prompt
from sentinel.settings import Settings
from tests.support.model import (
    MODEL_SETTINGS,
    anthropic_message,
    assessment,
    completion,
    scripted_model,
)

KEY = "sk-a-secret-key"
PROMPT = Prompt([Message("system", "Rules"), Message("user", "Question")], "test-1")
VALID = json.dumps(assessment())


@pytest.fixture
def model():
    with scripted_model() as scripted:
        yield scripted


@pytest.fixture
def no_waits():
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


def client_with(**settings):
    return ModelClient(Settings(**MODEL_SETTINGS, model_api_key=KEY, **settings))


async def ask(prompt=PROMPT, **settings):
    """The answer or the error, and the attempts."""
    client, attempts = client_with(**settings), []
    try:
        return await client.ask(prompt, Assessment, attempts), attempts
    except ModelError as error:
        return error, attempts
    finally:
        await client.aclose()


def outcomes(attempts):
    return [attempt.outcome for attempt in attempts]


async def never_answer(_request):
    await asyncio.Event().wait()


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_an_attempt_records_what_was_shown_and_said(model, api):
    model.says(VALID)

    answer, (attempt,) = await ask(model_api=api)

    assert answer.recommendation == "Go ahead."
    assert (attempt.messages, attempt.reply, attempt.outcome) == (PROMPT.messages, VALID, "valid")
    assert (attempt.model, attempt.prompt_version) == ("scripted", "test-1")
    assert (attempt.input_tokens, attempt.output_tokens) == (100, 20)


async def test_thinking_blocks_are_passed_over(model):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": VALID}]
    model.says(anthropic_message("", content=blocks))

    assert outcomes((await ask(model_api="anthropic"))[1]) == ["valid"]


async def test_the_repair_shows_the_model_its_answer_and_the_fault(model):
    model.says(assessment(confidence=80), VALID)

    _, attempts = await ask()

    assert outcomes(attempts) == ["invalid", "valid"]
    *_, faulty, request = attempts[1].messages
    assert faulty == Message("assistant", attempts[0].reply)
    assert "confidence" in request.content


async def test_a_repair_leaves_out_an_answer_that_would_overflow_the_context(model):
    model.says("Well, " * 5000, VALID)

    _, attempts = await ask(model_context_tokens=4096)

    assert [message.role for message in attempts[1].messages] == ["system", "user"]
    assert attempts[1].messages[1].content.startswith("Question\n\nYour answer was not valid")


async def test_prose_twice_is_a_502_that_does_not_repeat_it(model):
    model.says("Approved, go ahead.")

    error, attempts = await ask()

    assert (error.status, outcomes(attempts)) == (502, ["invalid", "invalid"])
    assert "Approved" not in error.detail


@pytest.mark.parametrize(
    ("api", "response", "outcome"),
    [
        ("openai", completion(VALID, "length"), "truncated"),
        ("openai", completion(None, "content_filter"), "refused"),
        ("openai", completion("", choices=[{"message": {"refusal": "No."}}]), "refused"),
        ("openai", completion(VALID, "abort"), "failed"),
        ("openai", completion("", choices=[]), "failed"),
        ("openai", httpx.Response(200, text="<html>"), "failed"),
        ("openai", httpx.Response(200, content=b" " * (MAX_REPLY_BYTES + 1)), "failed"),
        ("openai", httpx.Response(307, headers={"location": "http://other.test"}), "failed"),
        ("openai", httpx.Response(400, json={"error": {"code": "content_filter"}}), "refused"),
        ("openai", httpx.Response(400, text="maximum context length is 8192"), "truncated"),
        ("openai", httpx.Response(429, json={"error": {"code": "insufficient_quota"}}), "failed"),
        ("openai", httpx.Response(500, headers={"x-should-retry": "false"}), "failed"),
        ("anthropic", anthropic_message(VALID, "max_tokens"), "truncated"),
        ("anthropic", anthropic_message(VALID, "model_context_window_exceeded"), "truncated"),
        ("anthropic", anthropic_message(VALID, "refusal"), "refused"),
    ],
)
async def test_what_a_second_call_would_not_mend_is_a_502_at_once(model, api, response, outcome):
    model.says(response)

    error, attempts = await ask(model_api=api)

    assert (error.status, outcomes(attempts)) == (502, [outcome])


@pytest.mark.parametrize(
    "fault", [*map(httpx.Response, (408, 429, 500, 529)), httpx.ConnectError("refused")]
)
async def test_a_passing_fault_is_tried_three_times(model, no_waits, fault):
    model.says(fault, fault, VALID, fault)

    assert outcomes((await ask())[1]) == ["failed", "failed", "valid"]
    assert outcomes((await ask())[1]) == ["failed"] * 3


async def test_a_retry_waits_as_long_as_the_provider_asks(model):
    model.says(httpx.Response(429, headers={"retry-after-ms": "600", "retry-after": "999"}), VALID)
    started = time.monotonic()

    assert outcomes((await ask())[1]) == ["failed", "valid"]
    assert time.monotonic() - started >= 0.59


@pytest.mark.parametrize(
    ("header", "wait"), [("600", 600), ("Fri, 01 Jan 2100 00:00:00 GMT", 86400)]
)
async def test_a_wait_past_the_deadline_is_passed_to_the_caller(model, header, wait):
    model.says(httpx.Response(429, headers={"retry-after": header}))

    error, attempts = await ask()

    assert (error.retry_after_seconds, len(attempts)) == (wait, 1)


async def test_a_silent_model_is_a_504(model):
    model.says(never_answer)

    error, attempts = await ask(model_timeout_seconds=0.05)

    assert isinstance(error, ModelTimeoutError)
    assert (error.status, outcomes(attempts)) == (504, ["timed_out"])


async def test_a_cancelled_call_is_logged_and_frees_its_place(model):
    model.says(never_answer, VALID)
    client, attempts = client_with(model_concurrency=1), []
    call = asyncio.create_task(client.ask(PROMPT, Assessment, attempts))
    while not model.requests:  # noqa: ASYNC110
        await asyncio.sleep(0)

    call.cancel()
    await client.ask(PROMPT, Assessment, attempts)

    assert outcomes(attempts) == ["failed", "valid"]
    assert "interrupted" in attempts[0].detail


async def test_calls_in_flight_are_bounded(model):
    in_flight, seen = [], []

    async def slowly(request):
        in_flight.append(request)
        seen.append(len(in_flight))
        await asyncio.sleep(0.01)
        in_flight.pop()
        return VALID

    model.says(slowly)
    client = client_with(model_concurrency=3)

    await asyncio.gather(*(client.ask(PROMPT, Assessment, []) for _ in range(12)))

    assert (len(seen), max(seen)) == (12, 3)


@pytest.mark.parametrize("status", [200, 400, 401])
async def test_a_key_that_the_server_echoes_is_in_no_error_or_log(model, status):
    model.says(httpx.Response(status, text=f"Bad key {KEY}\x00"))

    error, attempts = await ask()

    assert "Bad key" not in repr(error)
    assert KEY.encode() not in codec.encode(attempts)
    assert b"\\u0000" not in codec.encode(attempts)


async def test_a_reply_is_logged_in_a_form_that_can_be_stored(model):
    model.says("a\x00b\ud800")

    assert (await ask())[1][0].reply == "a\ufffdb\ufffd"


def read(tokens, **fields):
    return completion(VALID, usage={"prompt_tokens": tokens, "completion_tokens": 900}, **fields)


@pytest.mark.parametrize(
    ("words", "tokens_read", "is_cut"),
    [(2500, 2048, True), (5000, 3000, True), (1500, 2048, False), (2500, 0, False)],
)
async def test_a_silent_cut_is_told_from_the_tokens_read(model, words, tokens_read, is_cut):
    model.says(read(tokens_read))

    answer, attempts = await ask(Prompt([Message("user", "word " * words)], "test-1"))

    assert isinstance(answer, ModelTruncationError if is_cut else Assessment)
    assert len(attempts) == 1


@pytest.mark.parametrize(
    ("counts", "last"),
    [((2050, 2050), "truncated"), ((2050, 2077), "valid"), ((4096, 4096), "truncated")],
)
async def test_a_count_of_half_the_context_is_settled_by_a_longer_prompt(model, counts, last):
    model.says(*map(read, counts))
    long_words = Prompt([Message("user", "Datenschutzgrundverordnung " * 600)], "test-1")

    _, attempts = await ask(long_words, model_context_tokens=4096)

    assert outcomes(attempts) == ["truncated", last]


@pytest.mark.parametrize(
    ("configured", "loaded", "budget"),
    [(None, None, 3072), (16_384, None, 12_288), (None, 32_768, 24_576), (16_384, 4096, 3072)],
)
async def test_ollama_is_known_by_its_first_reply_and_says_its_context(
    model, configured, loaded, budget
):
    model.says(completion(VALID, system_fingerprint="fp_ollama"))
    model.ollama_context_tokens = loaded
    client = client_with(model_context_tokens=configured)

    await client.ask(PROMPT, Assessment, [])

    assert client.prompt_budget_tokens == budget


async def test_an_answer_that_pushed_the_prompt_out_of_ollamas_context_is_not_used(model):
    model.says(read(3300, system_fingerprint="fp_ollama"))
    model.ollama_context_tokens = 4096

    error, _ = await ask()

    assert "OLLAMA_CONTEXT_LENGTH" in error.detail


def passed_on(**error):
    return httpx.Response(200, json={"error": error})


@pytest.mark.parametrize(
    ("response", "code", "advice", "calls"),
    [
        (passed_on(code=502, message="Upstream is down"), "model_unavailable", "try again", 3),
        (passed_on(code="server_error"), "model_unavailable", "try again", 3),
        (completion("", "error"), "model_unavailable", "try again", 3),
        (completion("", choices=[{"error": {"code": 429}}]), "model_unavailable", "try again", 3),
        (passed_on(code=402), "model_error", "billing", 1),
        (passed_on(code=400, message="maximum context length"), "model_truncated", "CONTEXT", 1),
        (httpx.Response(402), "model_error", "billing", 1),
        (httpx.Response(413), "model_truncated", "SENTINEL_MODEL_CONTEXT_TOKENS", 1),
    ],
)
async def test_a_gateways_failure_names_its_own_cause(
    model, no_waits, response, code, advice, calls
):
    model.says(response)

    error, attempts = await ask()

    assert (error.code, len(attempts)) == (code, calls)
    assert advice in error.detail
    assert "SENTINEL_MODEL_URL" not in error.detail
