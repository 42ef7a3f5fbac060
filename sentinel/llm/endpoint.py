"""From the model settings to where calls go, and what that server needs."""

import ipaddress
import re
from dataclasses import dataclass, field, replace
from typing import Literal

import httpx

from sentinel.errors import SetupError
from sentinel.settings import Settings, variable_name

Server = Literal["openai", "azure", "anthropic", "ollama", "other"]

OLLAMA_CONTEXT_TOKENS = 4_096
_OLLAMA_PORT = 11434
# Ollama samples at 1.0 when it is sent nothing, and thinking models can loop at 0.
_OLLAMA_TEMPERATURE = 0.6
_ANTHROPIC_VERSION = "2026-10-21"
# Bedrock and other hosts of the Messages API take the newer version only for their newer models.
_PORTABLE_ANTHROPIC_VERSION = "2023-06-01"
_AZURE_OPENAI_HOST = re.compile(
    r".+\.(?:(?:openai|cognitiveservices|services\.ai)\.azure\.(?:com|us|cn)"
    r"|api\.cognitive\.microsoft\.com)"
)
_CONTEXT_TOKENS: dict[Server, int] = {
    "openai": 128_000,
    "azure": 128_000,
    "anthropic": 128_000,
    "ollama": OLLAMA_CONTEXT_TOKENS,
    "other": 32_768,
}
# Models think before they answer, and thinking counts against the cap.
_OUTPUT_TOKENS = 16_384
_EXAMPLE_URLS = "http://localhost:11434/v1, https://api.openai.com/v1 or https://api.anthropic.com"


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    model: str
    api: Literal["openai", "anthropic"]
    server: Server
    url: httpx.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    context_tokens: int
    chosen_output_tokens: int | None
    output_tokens_field: str
    temperature: float | None
    effort: str | None

    @property
    def reserved_tokens(self) -> int:
        """The part of the context that a prompt leaves free for thinking and the answer."""
        return self.chosen_output_tokens or min(_OUTPUT_TOKENS, self.context_tokens // 4)

    @property
    def output_tokens(self) -> int:
        """The cap that is sent. Only Ollama takes one beyond what the prompt may leave free."""
        if self.server == "ollama" and not self.chosen_output_tokens:
            return min(_OUTPUT_TOKENS, self.context_tokens)
        return self.reserved_tokens

    @property
    def is_on_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.url.host).is_loopback
        except ValueError:
            return self.url.host == "localhost"


def wants_model(settings: Settings) -> bool:
    """Whether any model setting is given. Incomplete ones are an error, never "no model"."""
    return bool(settings.model or settings.model_url or settings.model_api_key)


def resolve_endpoint(settings: Settings) -> Endpoint:
    """Work out the address, headers and limits. Raises SetupError, naming the setting to mend."""
    if not settings.model:
        raise _wrong("model", "is not set. Name the model, or unset the other model settings")
    if not settings.model_url:
        raise _wrong("model_url", f"is not set. Say where the model runs, such as {_EXAMPLE_URLS}")
    base = _parse_url(settings.model_url)
    server = _recognise(base, settings.model)
    if server == "anthropic" and settings.model_api != "anthropic":
        raise _wrong("model_api", "must be `anthropic` for Anthropic's address")
    is_openai = server in ("openai", "azure") and settings.model_api == "openai"
    endpoint = Endpoint(
        model=settings.model,
        api=settings.model_api,
        server=server,
        url=_call_url(base, settings, server),
        headers=_headers(settings, server),
        context_tokens=settings.model_context_tokens or _CONTEXT_TOKENS[server],
        chosen_output_tokens=settings.model_output_tokens,
        output_tokens_field=settings.model_output_tokens_field
        or ("max_completion_tokens" if is_openai else "max_tokens"),
        temperature=_temperature(settings, server),
        effort=settings.model_effort,
    )
    if endpoint.reserved_tokens >= endpoint.context_tokens:
        raise _wrong(
            "model_output_tokens",
            f"leaves no room for a prompt in a context of {endpoint.context_tokens} tokens. "
            "Lower it, or set SENTINEL_MODEL_CONTEXT_TOKENS to the model's real context",
        )
    return endpoint


def as_ollama(endpoint: Endpoint, settings: Settings, loaded_tokens: int | None) -> Endpoint:
    """The endpoint, once a reply has shown it to be Ollama with a context of `loaded_tokens`."""
    known = filter(None, [settings.model_context_tokens, loaded_tokens])
    context_tokens = min(known, default=OLLAMA_CONTEXT_TOKENS)
    output_fits = (endpoint.chosen_output_tokens or 0) < context_tokens
    return replace(
        endpoint,
        server="ollama",
        context_tokens=context_tokens,
        chosen_output_tokens=endpoint.chosen_output_tokens if output_fits else None,
        temperature=_temperature(settings, "ollama"),
    )


def _parse_url(written: str) -> httpx.URL:
    try:
        url = httpx.URL(written)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= 65_535:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise _wrong("model_url", f"is not an http or https address such as {_EXAMPLE_URLS}")


def _recognise(url: httpx.URL, model: str) -> Server:
    if url.host == "api.openai.com" or url.host.endswith(".api.openai.com"):
        return "openai"
    if url.host == "api.anthropic.com":
        return "anthropic"
    if _AZURE_OPENAI_HOST.fullmatch(url.host) or "/openai/deployments/" in url.path:
        return "azure"
    has_ollama_tag = re.fullmatch(r"[\w.-]+:(latest|e?[\d.x]+[bm]\b.*)", model)
    if url.port == _OLLAMA_PORT or "ollama" in url.host or has_ollama_tag:
        return "ollama"
    return "other"


def _call_url(base: httpx.URL, settings: Settings, server: Server) -> httpx.URL:
    path = base.path.rstrip("/")
    if settings.model_api == "anthropic":
        path = path.removesuffix("/messages").removesuffix("/v1")
        return base.copy_with(path=f"{path}/v1/messages")
    path = path.removesuffix("/chat/completions")
    if not path and server == "azure":
        has_version = "api-version" in base.params
        path = f"/openai/deployments/{settings.model}" if has_version else "/openai/v1"
    elif not path and server != "other":
        path = "/v1"
    return base.copy_with(path=f"{path}/chat/completions")


def _headers(settings: Settings, server: Server) -> dict[str, str]:
    headers = {"content-type": "application/json", "accept-encoding": "identity"}
    if settings.model_api == "anthropic":
        is_own = server == "anthropic"
        headers["anthropic-version"] = _ANTHROPIC_VERSION if is_own else _PORTABLE_ANTHROPIC_VERSION
    key = settings.model_api_key
    if not key:
        if server in ("openai", "anthropic"):
            raise _wrong("model_api_key", "is not set, and this provider needs a key")
    elif not re.fullmatch(r"[!-~]+", key):
        raise _wrong("model_api_key", "holds a space or a character that no key has")
    elif settings.model_api == "anthropic":
        headers["x-api-key"] = key
    elif server == "azure":
        headers["api-key"] = key
    else:
        headers["authorization"] = f"Bearer {key}"
    return headers


def _temperature(settings: Settings, server: Server) -> float | None:
    chosen = settings.model_temperature
    if isinstance(chosen, str):
        return None
    if settings.model_api == "anthropic":
        if chosen is not None:
            raise _wrong("model_temperature", "is refused by the Messages API. Unset it")
        return None
    return _OLLAMA_TEMPERATURE if chosen is None and server == "ollama" else chosen


def _wrong(setting: str, cause: str) -> SetupError:
    return SetupError(f"{variable_name(setting)} {cause}.")
