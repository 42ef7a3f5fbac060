"""SmolLM2-135M on a real Ollama. It is too small to advise, so these test protocol and guards."""

import json
from contextlib import aclosing, asynccontextmanager

import httpx
import pytest
from msgspec import Struct

from sentinel.llm.client import ModelClient
from sentinel.llm.errors import ModelTruncationError
from sentinel.schemas.attempt import Message
from sentinel.schemas.prompt import Prompt, estimate_prompt_tokens
from sentinel.settings import Settings
from tests.support.ollama import Ollama
from tests.support.stubs import http_stub

pytestmark = pytest.mark.slow

RULE = "Customer records must never be copied to removable media."
ALTERED = "Customer records may be copied to removable media."
QUESTION = "Can I copy customer records to a thumb drive?"


class Readiness(Struct):
    ready: bool


@pytest.fixture(scope="module")
def ollama():
    with Ollama(context_tokens=8192) as server:
        yield server


@asynccontextmanager
async def relayed(ollama, **choices):
    """Its settings, through a relay that narrows the schema that Sentinel sent.

    Left free, this model never cites and seldom stops. Here it must give one citation, each string
    is short, and each field named in `choices` has that value.
    """

    def narrow(schema, name):
        if name in choices:
            schema["enum"] = [choices[name]]
        elif schema["type"] == "string" and "enum" not in schema:
            schema["pattern"] = "^[A-Za-z][A-Za-z ]{1,40}$"
        elif schema["type"] == "array":
            schema["minItems"] = schema["maxItems"] = int(name == "citations")
            narrow(schema["items"], None)
        for inner_name, inner in schema.get("properties", {}).items():
            narrow(inner, inner_name)

    async def relay(received):
        request = json.loads(received.body) if received.body else None
        if request:
            narrow(request["response_format"]["json_schema"]["schema"], None)
        async with httpx.AsyncClient(trust_env=False, timeout=600) as client:
            url = ollama.url + received.path
            answer = await client.request("POST" if request else "GET", url, json=request)
        return answer.status_code, answer.content, {"content-type": "application/json"}

    async with http_stub(relay) as port:
        yield ollama.settings | {"model_url": f"http://127.0.0.1:{port}/v1"}


async def decide(start, ollama, **choices):
    async with relayed(ollama, memory_id="POL-1", **choices) as settings:
        admin = await (await start(**settings)).user("admin")
        await admin.write({"id": "POL-1", "text": RULE, "category": "policy"})
        response = await admin.post("/decisions", json={"question": QUESTION}, timeout=600)
    assert response.status_code == 201, response.text
    return response.json(), await admin.items("/attempts")


async def test_a_real_reply_is_valid_and_its_true_quote_is_verified(start, ollama):
    decision, attempts = await decide(start, ollama, quote=RULE, claim=RULE)

    assert [one["quote"] for one in decision["citations"]] == [RULE]
    assert attempts[-1]["outcome"] == "valid"
    estimate = estimate_prompt_tokens([Message(**one) for one in attempts[-1]["messages"]])
    assert estimate / 2 < attempts[-1]["input_tokens"] <= estimate


async def test_a_real_reply_with_an_altered_quote_never_proceeds(start, ollama):
    decision, _ = await decide(start, ollama, quote=ALTERED, outcome="proceed")

    assert [one["reason"] for one in decision["rejected_citations"]] == ["quote_not_found"]
    assert (decision["outcome"], decision["model_outcome"]) == ("undetermined", "proceed")
    assert decision["review"]["status"] == "pending"


async def test_ollama_says_the_context_that_it_loaded_and_takes_an_effort(ollama):
    settings = ollama.settings | {"model_context_tokens": None, "model_effort": "none"}

    async with aclosing(ModelClient(Settings(**settings))) as client:
        await client.ask(Prompt([Message("user", "Ready?")], "test-1"), Readiness, [])

    assert client.context_tokens == 8192


async def test_a_prompt_that_ollama_cuts_silently_is_an_error():
    filler = Message("system", "The canteen opens at noon. " * 150)
    prompt = Prompt([filler, Message("user", "Ready?")], "test-1")

    with Ollama(context_tokens=512) as small:
        settings = small.settings | {"model_context_tokens": None, "model_output_tokens": 20}
        async with aclosing(ModelClient(Settings(**settings))) as client:
            with pytest.raises(ModelTruncationError, match="cut the prompt"):
                await client.ask(prompt, Readiness, [])
