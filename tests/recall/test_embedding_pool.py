import asyncio
import threading

import pytest

from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.schemas.recall import TextToEncode
from sentinel.shares import Party, working_for


@pytest.mark.parametrize("after_a_question", [False, True])
async def test_one_tenant_s_writes_never_hold_every_thread(encoder, monkeypatch, after_a_question):
    pool, go, encode = EmbeddingPool(encoder, None), threading.Event(), encoder.encode
    encoder.load()
    monkeypatch.setattr(
        encoder, "encode", lambda one: (one.id == "own" or go.wait()) and encode(one)
    )
    if after_a_question:
        await pool.query("Should we?")

    def write(tenant, ids):
        with working_for(Party(tenant)):
            texts = [TextToEncode(id=id_, text="A line.", title=None) for id_ in ids]
            return asyncio.create_task(pool.encode_for(tenant, texts))

    stuck = [write("acme", "abcdefgh") for _ in range(3)]
    try:
        assert len(await asyncio.wait_for(write("globex", ["own"]), 20)) == 1
    finally:
        go.set()
        await asyncio.gather(*stuck)
        pool.close()
