import json

import pytest

from sentinel.errors import SetupError
from sentinel.llm.endpoint import resolve_endpoint, wants_model
from sentinel.llm.wire import request_body
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Message
from sentinel.settings import Settings

MESSAGES = [Message("system", "Rules"), Message("user", "Question")]


def call_for(url, model="m", **settings):
    endpoint = resolve_endpoint(
        Settings(model=model, model_url=url, model_api_key="key", **settings)
    )
    return endpoint, json.loads(request_body(endpoint, MESSAGES, Assessment))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"model_url": "http://model.test"}, "SENTINEL_MODEL "),
        ({"model_api_key": "key"}, "SENTINEL_MODEL "),
        ({"model": "m", "model_api_key": "key"}, "SENTINEL_MODEL_URL"),
        ({"model": "m", "model_api": "anthropic"}, "SENTINEL_MODEL_URL"),
        ({"model": "m", "model_url": "localhost:11434"}, "SENTINEL_MODEL_URL"),
        ({"model": "m", "model_url": "http://model.test:x"}, "SENTINEL_MODEL_URL"),
        ({"model": "m", "model_url": "https://api.openai.com/v1"}, "SENTINEL_MODEL_API_KEY"),
        ({"model": "m", "model_url": "https://api.anthropic.com"}, "SENTINEL_MODEL_API "),
        ({"model": "m", "model_url": "http://m.test", "model_api_key": "a\nb"}, "API_KEY"),
        ({"model": "m", "model_url": "http://ollama", "model_output_tokens": 4096}, "OUTPUT"),
    ],
)
def test_incomplete_settings_name_what_to_mend(settings, named):
    assert wants_model(Settings(**settings))
    with pytest.raises(SetupError, match=named):
        resolve_endpoint(Settings(**settings))


def test_openai_gets_no_temperature_and_is_told_not_to_store():
    endpoint, body = call_for("https://api.openai.com/v1/")

    assert endpoint.url == "https://api.openai.com/v1/chat/completions"
    assert endpoint.headers["authorization"] == "Bearer key"
    assert set(body) == {"model", "messages", "response_format", "max_completion_tokens", "store"}
    assert body["store"] is False


@pytest.mark.parametrize("path", ["", "/openai/deployments/m"])
def test_azure_keeps_its_version_and_takes_the_key_in_its_own_header(path):
    endpoint, _ = call_for(f"https://acme.openai.azure.com{path}?api-version=1")

    assert endpoint.url.raw_path == b"/openai/deployments/m/chat/completions?api-version=1"
    assert endpoint.headers["api-key"] == "key"
    assert "authorization" not in endpoint.headers


@pytest.mark.parametrize(
    ("url", "model"),
    [("http://localhost:11434", "m"), ("http://ollama/v1", "m"), ("http://gpu/v1", "qwen3:8b")],
)
def test_ollama_is_budgeted_for_its_default_context_with_room_to_think(url, model):
    endpoint, body = call_for(url, model)

    assert endpoint.url.path == "/v1/chat/completions"
    assert (endpoint.context_tokens, body["max_tokens"], body["temperature"]) == (4096, 4096, 0.6)


@pytest.mark.parametrize("path", ["", "/v1", "/v1/messages"])
def test_anthropic_gets_a_top_level_system_prompt_and_no_temperature(path):
    endpoint, body = call_for(f"https://api.anthropic.com{path}", model_api="anthropic")

    assert endpoint.url == "https://api.anthropic.com/v1/messages"
    assert set(body) == {"model", "system", "messages", "output_config", "max_tokens"}
    assert (body["system"], body["messages"]) == (
        "Rules",
        [{"role": "user", "content": "Question"}],
    )


def test_only_ollama_is_given_a_list_of_confidences():
    def confidence(url):
        return call_for(url)[1]["response_format"]["json_schema"]["schema"]["properties"][
            "confidence"
        ]

    assert confidence("http://ollama")["enum"][::10] == [0, 0.5, 1]
    assert "enum" not in confidence("https://api.openai.com")


def test_settings_override_what_the_address_suggests():
    _, body = call_for(
        "http://gateway.test/v1",
        model_temperature="omit",
        model_output_tokens=99,
        model_output_tokens_field="max_completion_tokens",
    )

    assert body["max_completion_tokens"] == 99
    assert not {"temperature", "max_tokens"} & set(body)


@pytest.mark.parametrize(
    ("host", "header"),
    [
        ("gpu-1.westeurope.cloudapp.azure.com", "authorization"),
        ("vllm.westeurope.inference.ml.azure.com", "authorization"),
        ("acme.cognitiveservices.azure.com", "api-key"),
        ("acme.services.ai.azure.com", "api-key"),
        ("acme.openai.azure.us", "api-key"),
    ],
)
def test_only_azures_own_model_service_takes_its_key_header(host, header):
    endpoint, _ = call_for(f"https://{host}/v1")

    assert {"authorization", "api-key"} & set(endpoint.headers) == {header}


@pytest.mark.parametrize(
    ("url", "version"),
    [
        ("https://api.anthropic.com", "2026-10-21"),
        ("https://bedrock-mantle.us-east-1.api.aws/anthropic", "2023-06-01"),
    ],
)
def test_other_hosts_of_the_messages_api_get_the_version_that_every_model_has(url, version):
    assert call_for(url, model_api="anthropic")[0].headers["anthropic-version"] == version


def test_the_effort_is_sent_in_each_apis_own_field():
    _, openai = call_for("https://api.openai.com", model_effort="low")
    _, anthropic = call_for("https://api.anthropic.com", model_api="anthropic", model_effort="low")

    assert openai["reasoning_effort"] == anthropic["output_config"]["effort"] == "low"
    assert "format" in anthropic["output_config"]


def test_an_unknown_server_keeps_its_models_own_temperature_and_effort():
    _, body = call_for("http://gateway.test/v1", "gemini-3-pro")

    assert not {"temperature", "reasoning_effort"} & set(body)
    assert body["max_tokens"] == 8192
