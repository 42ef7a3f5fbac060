"""Builds an ONNX folder from an entailment model's published weights, once on each machine.

`python -m sentinel.llm.entailment.build` does so ahead of time, as an image's build should.
"""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from sentinel.errors import SetupError
from sentinel.onnx_models import model_file

DEFAULT_MODEL = (
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
# Raise it whenever graph.py changes what it writes.
_GRAPH_VERSION = 1
_COPIED = ("config.json", "tokenizer.json")


def built_folder(model: str) -> Path:
    """Where a model's build is, or would be: beside the hub's downloads, under `HF_HOME`."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    name = str(Path(model).expanduser().resolve()) if Path(model).expanduser().is_dir() else model
    return Path(HF_ASSETS_CACHE, "sentinel", f"{name.replace('/', '--')}-{_GRAPH_VERSION}")


def build(model: str) -> Path:
    """Download and convert a model unless that is done. Blocks, and shows progress on stderr."""
    folder = built_folder(model)
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Processes that start together build once.
        with Path(f"{folder}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                _download_and_convert(model, folder)
    except OSError as error:
        raise SetupError(f"The model {model!r} could not be built in {folder}: {error}") from error
    return folder


def _download_and_convert(model: str, folder: Path) -> None:
    draft = Path(f"{folder}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    for name in _COPIED:
        shutil.copyfile(model_file(model, name), draft / name)
    print(f"Downloading {model.partition('@')[0]}, which checks answers (once).", file=sys.stderr)
    weights = model_file(model, "model.safetensors")
    print("Converting it to ONNX (a few seconds).", file=sys.stderr)
    # A child gives back the gigabyte that converting takes.
    command = [sys.executable, "-P", "-m", __spec__.name, str(weights), str(draft)]
    child = subprocess.run(command, capture_output=True, text=True, check=False)
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or "It was stopped, perhaps for memory."
        raise SetupError(f"The model {model!r} could not be converted to ONNX. {cause}")
    draft.rename(folder)


def _convert(weights: Path, folder: Path) -> None:
    from safetensors import safe_open

    from sentinel.llm.entailment.graph import Architecture, deberta_graph

    try:
        shape = msgspec.json.decode((folder / "config.json").read_bytes(), type=Architecture)
    except msgspec.ValidationError as error:
        sys.exit(f"Only DeBERTa-v3 is converted; export any other kind to ONNX first. {error}.")
    with safe_open(weights, "numpy") as tensors:
        graph = deberta_graph(shape, lambda name: tensors.get_tensor(name).astype("float32"))
    (folder / "model.onnx").write_bytes(graph.SerializeToString())


if __name__ == "__main__":
    if sys.argv[2:]:
        _convert(*map(Path, sys.argv[1:]))
    else:
        print(build(*sys.argv[1:] or [DEFAULT_MODEL]))
