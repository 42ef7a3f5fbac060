"""A real model on loopback: conda-forge's Ollama serving SmolLM2-135M-Instruct.

with ollama_model() as model_settings:
    client = ModelClient(Settings(**model_settings))
"""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download

from sentinel.db.embedded.conda import conda_install
from sentinel.folders import cache_folder
from sentinel.settings import Settings

MODEL = "smollm2-135m-instruct"
_WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
# Its threads spin while they wait for each other, so on a busy machine one is faster than two.
_MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@contextmanager
def ollama_model(context_tokens=4096):
    """Yields the model's settings, as keyword arguments for `Settings`."""
    cache = cache_folder(Settings.from_environment())
    ollama = conda_install(["ollama * cpu*"], cache) / "ollama"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "OLLAMA_HOST": address,
            "OLLAMA_MODELS": str(cache / "ollama-models"),
            "OLLAMA_CONTEXT_LENGTH": str(context_tokens),
            "OLLAMA_NO_CLOUD": "1",
        }
        server = subprocess.Popen(
            [ollama, "serve"],
            env=environment,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            if MODEL not in _models_once_started(server, address):
                _create_model(ollama, environment, Path(home) / "weights")
            yield {
                "model": MODEL,
                "model_url": f"http://{address}/v1",
                "model_context_tokens": context_tokens,
                "model_timeout_seconds": 300,
            }
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _models_once_started(server, address):
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return httpx.get(f"http://{address}/api/tags", trust_env=False).text
        except httpx.TransportError:
            time.sleep(0.2)
    raise RuntimeError(f"Ollama did not start (exit status {server.returncode})")


def _create_model(ollama, environment, folder):
    snapshot_download(_WEIGHTS, allow_patterns=_FILES, local_dir=folder)
    (folder / "Modelfile").write_text(_MODELFILE)
    subprocess.run(
        [ollama, "create", MODEL], cwd=folder, env=environment, check=True, capture_output=True
    )
