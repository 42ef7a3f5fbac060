import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from sentinel.errors import InvalidInputError, SetupError
from sentinel.llm.entailment.build import DEFAULT_MODEL, build, built_folder
from sentinel.llm.entailment.model import EntailmentModel, load_entailment_model
from tests.support.entailment import write_entailment_model

KEPT = "The vendor kept the data."
PAIRS = [
    (KEPT, "The data was kept."),
    (KEPT, "The vendor deleted the data."),
    ("The audit began in spring. " * 40 + KEPT, "The vendor was fined."),
]


def test_labels_are_read_from_the_models_own_config(tmp_path):
    pair = [("indeed", "so")]
    assert EntailmentModel(write_entailment_model(tmp_path)).read(pair)[0][0] > 0.99
    swapped = write_entailment_model(tmp_path, ("entailment", "contradiction", "neutral"))
    assert EntailmentModel(swapped).read(pair)[0][1] > 0.99


@pytest.mark.parametrize(("word", "label"), [("indeed", 0), ("hardly", 1)])
def test_the_end_of_a_long_premise_is_read(tmp_path, word, label):
    model = EntailmentModel(write_entailment_model(tmp_path))
    assert model.read([("word " * 2_000 + word, "so")])[0][label] > 0.99


def test_a_claim_too_long_to_read_whole_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="too long"):
        EntailmentModel(write_entailment_model(tmp_path)).read([("indeed", "word " * 600)])


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(SetupError, match="not an entailment model"):
        EntailmentModel(write_entailment_model(tmp_path, ("sad", "glad", "calm")))


def test_the_built_graph_reads_as_the_published_model_does():
    # From transformers in 32-bit floats: `python benchmarks/support_reference.py` prints them.
    published = [[0.988, 0.001], [0.0, 0.999], [0.001, 0.001]]
    read = load_entailment_model(DEFAULT_MODEL).read(PAIRS)
    assert np.allclose(read, published, atol=0.05)


def test_a_pairs_reading_does_not_depend_on_its_batch():
    model = load_entailment_model(DEFAULT_MODEL)
    assert np.allclose(
        model.read(PAIRS)[:2], [model.read([one])[0] for one in PAIRS[:2]], atol=0.01
    )


def test_a_model_is_loaded_once_in_a_process():
    assert load_entailment_model(DEFAULT_MODEL) is load_entailment_model(DEFAULT_MODEL)


def test_a_failed_build_says_why_and_is_not_taken_for_a_model(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    (tmp_path / "tokenizer.json").write_text("{}")
    save_file({"weight": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(SetupError, match="Only DeBERTa-v3 is converted"):
        build(str(tmp_path))
    assert not built_folder(str(tmp_path)).exists()
    assert "Converting" in capsys.readouterr().err


@pytest.mark.slow
def test_the_default_is_built_at_first_use_and_then_found(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    folder = build(DEFAULT_MODEL)
    assert "Converting" in capsys.readouterr().err
    assert EntailmentModel(str(folder)).read(PAIRS[:1])[0][0] > 0.9
    assert (build(DEFAULT_MODEL), capsys.readouterr().err) == (folder, "")
