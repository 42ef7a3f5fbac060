"""Ask Ollama how large a context it gave a model, which its chat route never says."""

import msgspec
from msgspec import Struct

from sentinel.llm.connections import Connections
from sentinel.llm.endpoint import Endpoint
from sentinel.llm.errors import ModelError

_CHAT_PATH = "/v1/chat/completions"


class _Loaded(Struct):
    name: str
    context_length: int = 0


class _LoadedModels(Struct):
    models: list[_Loaded]


async def loaded_context_tokens(connections: Connections, endpoint: Endpoint) -> int | None:
    """The context of the model that has just answered; None behind a gateway that hides it."""
    url = endpoint.url.copy_with(path=f"{endpoint.url.path.removesuffix(_CHAT_PATH)}/api/ps")
    try:
        loaded = msgspec.json.decode((await connections.get(url)).body, type=_LoadedModels)
    except (ModelError, msgspec.DecodeError):
        return None
    names = (endpoint.model, f"{endpoint.model}:latest")
    return next((one.context_length or None for one in loaded.models if one.name in names), None)
