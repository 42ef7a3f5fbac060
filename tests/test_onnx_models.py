import subprocess
import sys

import huggingface_hub
import pytest

from sentinel.errors import SetupError
from sentinel.onnx_models import ONNX_FILES, load_model, model_file
from tests.support.search import MODEL


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(model_file(MODEL, "tokenizer.json"))
    (tmp_path / "model.onnx").symlink_to(model_file(MODEL, *ONNX_FILES))
    return tmp_path


@pytest.fixture
def hub_is_down(monkeypatch):
    download, attempts = huggingface_hub.hf_hub_download, []

    def cached_only(model, filename, *, local_files_only, revision):
        if not local_files_only:
            attempts.append(filename)
        return download(model, filename, local_files_only=True, revision=revision)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", cached_only)
    return attempts


def test_a_folder_loads_and_its_tokenizer_neither_pads_nor_truncates(folder):
    model = load_model(str(folder))
    assert model.run(model.tokenizer.encode("hello").ids).shape == (3, 384)
    assert len(model.tokenizer.encode("hello " * 600).ids) == 602


def test_a_downloaded_model_needs_no_network(folder, hub_is_down):
    load_model(MODEL)
    assert hub_is_down == []


def test_a_model_that_cannot_be_fetched_is_named(hub_is_down):
    with pytest.raises(SetupError, match=r"'example/absent'.*network"):
        load_model("example/absent")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SetupError, match="neither a folder nor"):
        load_model(str(tmp_path / "absent"))


@pytest.mark.parametrize("damaged", ["model.onnx", "tokenizer.json"])
def test_a_damaged_file_is_a_setup_error(folder, damaged):
    (folder / damaged).unlink()
    (folder / damaged).write_text("not a model")
    with pytest.raises(SetupError, match="could not be loaded"):
        load_model(str(folder))


def test_importing_loads_no_heavy_library():
    heavy = "{'onnxruntime', 'tokenizers', 'huggingface_hub', 'numpy'}"
    code = f"import sys, sentinel.onnx_models; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
