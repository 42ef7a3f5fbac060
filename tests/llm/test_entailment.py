import pytest

from sentinel.errors import InvalidInputError, SetupError
from sentinel.llm.entailment import EntailmentModel
from tests.support.entailment import write_entailment_model


def test_labels_are_read_from_the_models_own_config(tmp_path):
    assert EntailmentModel(write_entailment_model(tmp_path)).read("indeed", "so").follows > 0.99
    swapped = write_entailment_model(tmp_path, ("entailment", "contradiction", "neutral"))
    assert EntailmentModel(swapped).read("indeed", "so").contradicts > 0.99


def test_the_end_of_a_long_premise_is_read(tmp_path):
    model = EntailmentModel(write_entailment_model(tmp_path))
    assert model.read("word " * 2_000 + "indeed", "so").follows > 0.99


def test_a_claim_too_long_to_read_whole_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="too long"):
        EntailmentModel(write_entailment_model(tmp_path)).read("indeed", "word " * 600)


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(SetupError, match="not an entailment model"):
        EntailmentModel(write_entailment_model(tmp_path, ("sad", "glad", "calm")))
