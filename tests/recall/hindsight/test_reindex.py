import json

from sentinel.onnx_models import ONNX_FILES, model_file
from sentinel.recall.reindex import Reindexed, reindex
from sentinel.settings import Settings
from tests.support.hindsight import bank_name, in_bank

MEMORIES = [
    {"id": "laptops", "text": "Every laptop must be encrypted."},
    {"id": "lunch", "text": "Lunch is served at noon."},
]


def reindexed(sentinel, **options):
    services = sentinel.services
    return reindex(services.journal, services.encoding, services.banks, **options)


async def test_a_namespace_moves_to_another_embedding_model(admin, start, tmp_path):
    model = Settings().embedding_model
    (tmp_path / "model.onnx").symlink_to(model_file(model, *ONNX_FILES))
    (tmp_path / "tokenizer.json").symlink_to(model_file(model, "tokenizer.json"))
    await admin.write(*MEMORIES)
    moved, steps = await start(embedding_model=str(tmp_path)), []

    results = await reindexed(moved, on_progress=lambda *step: steps.append(step))

    assert (results, steps) == ([Reindexed("acme", encoded=2)], [("acme: encoding", 2, 2)])
    rows = await moved.sql("SELECT encoder FROM memory_encodings WHERE namespace = $1")
    assert [row[0] for row in rows] == [moved.services.encoding.name] * 2
    assert await moved.bearer(admin.key).recalled_ids("notebook security", top_k=1) == ["laptops"]
    assert await reindexed(moved) == [Reindexed("acme")]


async def test_a_namespace_moves_to_hindsight_and_back(admin, start, hindsight, command):
    await admin.write(*MEMORIES)
    remote = await start(**hindsight.settings)

    [result] = json.loads(command("reindex", "-n", "acme", "--json", **hindsight.settings))

    assert (result["synced"], result["refused"], result["bank"]) == (2, 0, "current")
    assert await in_bank(remote) == {"laptops", "lunch"}
    assert "--delete-bank" in command("reindex")

    bank = await bank_name(remote)
    assert await reindexed(remote, delete_bank=True) == [Reindexed("acme", bank="deleted")]
    assert bank not in hindsight.dump()
    assert await admin.recalled_ids("notebook security", top_k=1) == ["laptops"]
