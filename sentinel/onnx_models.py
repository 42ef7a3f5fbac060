"""ONNX models and their tokenizers, from the Hugging Face hub or a folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentinel.errors import SetupError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

# Each library reads its variable when it is first imported, and reports home unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# In order of preference: the quantized file is a quarter of the size, and faster on a CPU.
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# A name can carry its own revision, as in `owner/model@commit`.
PINNED_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


@dataclass(frozen=True)
class OnnxModel:
    """Safe to share between threads. The tokenizer neither pads nor truncates unless asked."""

    session: "InferenceSession"
    tokenizer: "CompiledTokenizer"
    input_names: frozenset[str]

    def run(self, ids: Sequence[int], type_ids: Sequence[int] | None = None) -> Any:
        """The model's first output for one sequence.

        There are no batches: a quantized model scales its activations over the whole batch, so
        each result would depend on its neighbours, and on a CPU a batch is no faster.
        """
        import numpy as np

        row = np.array([ids], dtype=np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.array([type_ids], np.int64) if type_ids else np.zeros_like(row),
        }
        return self.session.run(None, {name: inputs[name] for name in self.input_names})[0][0]


def load_model(
    model: str,
    *,
    onnx_files: Sequence[str] = ONNX_FILES,
    graph: bytes | None = None,
    threads: int = 1,
) -> OnnxModel:
    """Load a hub name or a folder, with `graph` in place of its ONNX file if that is given.

    Blocks, and downloads on first use.
    """
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer_path = model_file(model, "tokenizer.json")
    source = graph or model_file(model, *onnx_files)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A run's steps are too short to sleep between, but a thread mustn't spin on after it.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        tokenizer = Tokenizer.from_file(str(tokenizer_path))
        session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
    except Exception as error:  # Neither library's errors have a narrower common base.
        raise SetupError(f"The model {model!r} could not be loaded: {error}") from error
    tokenizer.padding = None
    tokenizer.truncation = None
    input_names = frozenset(node.name for node in session.get_inputs())
    if unknown := input_names - {"input_ids", "attention_mask", "token_type_ids"}:
        raise SetupError(f"The model {model!r} is not a text encoder: it needs {sorted(unknown)}.")
    return OnnxModel(session, tokenizer.compile(), input_names)


def model_file(model: str, *filenames: str) -> Path:
    """The first of these files that the model has. A cached one costs no network call."""
    path = optional_model_file(model, *filenames)
    if path is None:
        wanted = " or ".join(filenames)
        if Path(model).expanduser().is_dir():
            raise SetupError(f"The model folder {model!r} has no {wanted}.")
        raise SetupError(
            f"Could not get {wanted} of the model {model!r} from the Hugging Face hub. Check the"
            " name, or give a folder that holds the model."
        )
    return path


def optional_model_file(model: str, *filenames: str, download: bool = True) -> Path | None:
    """As `model_file`, but None where it has none, or without `download` none that is cached."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return next((folder / name for name in filenames if (folder / name).is_file()), None)

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    name, _, revision = model.partition("@")
    pinned = revision or PINNED_REVISIONS.get(name)
    for cached_only in (True, False) if download else (True,):
        for filename in filenames:
            try:
                path = hf_hub_download(
                    name, filename, revision=pinned, local_files_only=cached_only
                )
            except HFValidationError as error:
                raise SetupError(
                    f"The model {model!r} is neither a folder nor a Hugging Face name."
                ) from error
            except Exception as error:  # The hub's own errors, its HTTP library's and the disk's.
                if not (
                    _is_refusal(error)
                    or (cached_only and isinstance(error, LocalEntryNotFoundError))
                ):
                    raise SetupError(
                        f"Could not get {filename} of the model {model!r} from the Hugging Face"
                        " hub. Check the name and the network, or give a folder that holds it."
                    ) from error
            else:
                return Path(path)
    return None


def _is_refusal(error: BaseException) -> bool:
    """Whether the hub answered that there is no such file, which a mirror may say with a 403."""
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    return any(each is not None and each.status_code in (401, 403, 404) for each in responses)
