"""A real Hindsight server on loopback, at its fastest settings for recall, with no LLM."""

import os
from contextlib import contextmanager, suppress

import httpx

from sentinel.errors import UnavailableError
from sentinel.onnx_models import ONNX_FILES, model_file
from sentinel.settings import Settings
from tests.support.harness import NAMESPACE
from tests.support.servers import Postgres, Server, python_programs

VERSION = "1.2.0"
_PACKAGE = f"hindsight-api-slim[local-onnx]=={VERSION}"
_BANK = "SELECT bank FROM hindsight_banks WHERE namespace = $1"
_FASTEST_SETTINGS = {
    "LLM_PROVIDER": "none",
    "RERANKER_PROVIDER": "rrf",
    "EMBEDDINGS_PROVIDER": "onnx",
    "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
    "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    "EMBEDDINGS_ONNX_MAX_TOKENS": "256",
    "ENABLE_GRAPH_RETRIEVAL": "false",
    "ENABLE_TEMPORAL_RETRIEVAL": "false",
    "RECENCY_DECAY_FUNCTION": "none",
    "LLM_TRACE_ENABLED": "false",
    "LOG_LEVEL": "warning",
}


class Hindsight(Server):
    def __init__(self, postgres, api_key=None, **settings):
        """`settings` are Hindsight's own, without their prefix."""
        super().__init__()
        self.postgres, self.api_key, self._own_settings = postgres, api_key, settings
        self.database = f"hindsight_{self.port}"
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def settings(self):
        """Sentinel's, to run on this server: `await start(**hindsight.settings)`."""
        key = {"hindsight_api_key": self.api_key} if self.api_key else {}
        return {"hindsight_url": self.url, **key}

    def prepare(self):
        self.program = python_programs(f"hindsight-{VERSION}", _PACKAGE) / "hindsight-api"
        self.postgres.sql(f"CREATE DATABASE {self.database}")

    def command(self):
        return [self.program]

    def environment(self):
        model = Settings().embedding_model
        own = (
            _FASTEST_SETTINGS
            | self._own_settings
            | {
                "HOST": "127.0.0.1",
                "PORT": self.port,
                "DATABASE_URL": self.postgres.url_for(self.database, "postgres"),
                "EMBEDDINGS_ONNX_MODEL_ID": model,
                "EMBEDDINGS_ONNX_MODEL_PATH": model_file(model, *ONNX_FILES),
                "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": _tokenizer_folder(model),
            }
        )
        if self.api_key:
            own["TENANT_EXTENSION"] = (
                "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension"
            )
            own["TENANT_API_KEY"] = self.api_key
        inherited = {name: value for name, value in os.environ.items() if "HINDSIGHT" not in name}
        return inherited | {f"HINDSIGHT_API_{name}": str(value) for name, value in own.items()}

    def is_ready(self):
        if super().is_ready():
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/health").is_success
        return False

    def dump(self):
        """Every row of its database, as text."""
        url = self.postgres.url_for(self.database, "postgres")
        return self.postgres.run(self.postgres.bin_dir / "pg_dump", "--data-only", url).stdout


def _tokenizer_folder(model):
    model_file(model, "tokenizer_config.json")
    model_file(model, "config.json")
    return model_file(model, "tokenizer.json").parent


@contextmanager
def running_hindsight(api_key=None):
    with Postgres() as postgres, Hindsight(postgres, api_key) as server:
        yield server


async def in_bank(sentinel, namespace=NAMESPACE):
    """The ids in a namespace's bank, as Hindsight lists them; None if it can't."""
    rows = await sentinel.sql(_BANK, namespace=namespace)
    if rows:
        with suppress(UnavailableError):
            return set(await sentinel.services.banks.client.serials(rows[0]["bank"]))
    return None


async def bank_name(sentinel, namespace=NAMESPACE):
    return (await sentinel.sql(_BANK, namespace=namespace))[0]["bank"]
