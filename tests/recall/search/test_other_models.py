import json
from functools import cache

import pytest

from sentinel.onnx_models import ONNX_FILES, model_file
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.model_config import read_model_config
from tests.support.related_questions import HISTORY, OFF_TOPIC
from tests.support.search import MODEL, best_clause, index_of, search

E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
encoder_for = cache(Encoder)


def configured(folder, pooling, prompts):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    return str(folder)


def test_pooling_and_prefixes_come_from_the_models_own_files(tmp_path):
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    folder = configured(tmp_path, pooling, {"query": "Find: ", "document": "Text: "})
    (tmp_path / "model.onnx").symlink_to(model_file(MODEL, *ONNX_FILES))
    (tmp_path / "tokenizer.json").symlink_to(model_file(MODEL, "tokenizer.json"))
    assert read_model_config(folder) == ("cls", "Find: ", "Text: ")

    encoder = Encoder(folder)
    index = index_of({"rules": "Lunch is at noon. Dogs stay outside. Lock your screen."}, encoder)
    (hit,) = search(index, "Are puppies welcome?", using=encoder)
    assert best_clause(hit).text == "Dogs stay outside."


def test_a_model_that_says_nothing_is_mean_pooled_and_e5_gets_its_prefixes(tmp_path):
    assert read_model_config(str(tmp_path)) == ("mean", "", "")
    (tmp_path / "config.json").write_text(json.dumps({"_name_or_path": E5}))
    assert read_model_config(str(tmp_path)) == ("mean", "query: ", "passage: ")


@pytest.mark.slow
@pytest.mark.parametrize("model", [E5, MULTILINGUAL])
def test_the_floor_fits_itself_to_another_model(model):
    encoder = encoder_for(model)
    index = index_of({text: text for text in HISTORY}, encoder)

    def found(question):
        return [hit.memory_id for hit in search(index, question, by_clause=True, using=encoder)]

    assert found("Should we get an office dog?") == []
    assert len([question for question in OFF_TOPIC if found(question)]) <= 2
    pairs = [(question, text) for text in HISTORY for question in HISTORY[text]]
    assert sum(text in found(question) for question, text in pairs) >= 0.95 * len(pairs)
    # A history leans towards rules by design, so the model's own order is that of a recall.
    firsts = [(search(index, question, using=encoder)[0], text) for question, text in pairs]
    assert sum(hit.memory_id == text for hit, text in firsts) >= 0.85 * len(pairs)


@pytest.mark.slow
def test_a_german_question_finds_an_english_incident():
    encoder = encoder_for(MULTILINGUAL)
    incident = "A delivery of vaccines spoiled when the lorry's refrigeration failed overnight."
    index = index_of({text: text for text in HISTORY} | {"vaccines": incident}, encoder)
    question = (
        "Guten Tag, wir planen gerade das kommende Quartal und hätten dazu eine kurze Frage: "
        "Sollen wir Impfstoffe wieder über Nacht im Kühllaster transportieren?"
    )
    assert search(index, question, by_clause=True, using=encoder)[0].memory_id == "vaccines"
