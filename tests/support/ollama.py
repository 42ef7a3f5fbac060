"""A real model on loopback: conda-forge's Ollama serving SmolLM2-135M-Instruct."""

import os
import subprocess

import httpx
from huggingface_hub import snapshot_download

from sentinel.paths import cache_folder
from sentinel.settings import Settings
from tests.support.servers import Server, programs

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


class Ollama(Server):
    def __init__(self, context_tokens=4096):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {
            "model": MODEL,
            "model_url": f"{self.url}/v1",
            "model_context_tokens": context_tokens,
            "model_timeout_seconds": 300,
        }

    def command(self):
        return [programs("ollama * cpu*") / "ollama", "serve"]

    def environment(self):
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "OLLAMA_HOST": self.url,
            "OLLAMA_MODELS": str(cache_folder(Settings.from_environment()) / "ollama-models"),
            "OLLAMA_CONTEXT_LENGTH": str(self.settings["model_context_tokens"]),
            "OLLAMA_NO_CLOUD": "1",
        }

    def wait_until_ready(self):
        super().wait_until_ready()
        if MODEL not in httpx.get(f"{self.url}/api/tags", trust_env=False, timeout=60).text:
            weights = self.folder / "weights"
            snapshot_download(_WEIGHTS, allow_patterns=_FILES, local_dir=weights)
            (weights / "Modelfile").write_text(_MODELFILE)
            create = [self.command()[0], "create", MODEL]
            subprocess.run(
                create, cwd=weights, env=self.environment(), check=True, capture_output=True
            )
