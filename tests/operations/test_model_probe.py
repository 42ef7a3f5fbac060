from contextlib import aclosing

import httpx
import pytest

from sentinel.llm.client import ModelClient
from sentinel.llm.errors import ModelError
from sentinel.operations.model_probe import probe_model
from sentinel.prompting.prompt import HISTORY_HEADING
from sentinel.settings import Settings
from tests.support.model import MODEL_SETTINGS, assessment


async def probe(**settings):
    async with aclosing(ModelClient(Settings(**MODEL_SETTINGS, **settings))) as client:
        return await probe_model(client, timeout_seconds=60)


async def test_it_sends_a_full_history_and_the_real_schema(model):
    model.says(assessment(outcome="do_not_proceed"))

    found = await probe()

    assert len(model.system_prompt.partition(HISTORY_HEADING)[2]) > 7_000
    assert "outcome" in model.requests[0]["response_format"]["json_schema"]["schema"]["required"]
    assert found.warnings == []
    assert "100 tokens in, 20 out" in found.detail


async def test_a_wrong_answer_and_a_small_context_are_warned_of(model):
    model.says(assessment(outcome="proceed"))

    wrong, small = (await probe(model_context_tokens=4096)).warnings

    assert "It said proceed" in wrong
    assert "OLLAMA_CONTEXT_LENGTH" in small


async def test_a_failure_says_how_to_mend_it_and_what_the_server_said(model):
    model.says(httpx.Response(404, text="model not found"))

    with pytest.raises(ModelError, match=r"SENTINEL_MODEL_URL.*model not found"):
        await probe()
