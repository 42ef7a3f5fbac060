from concurrent.futures import ThreadPoolExecutor

import pytest

from sentinel.errors import SetupError
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.index import Index
from sentinel.schemas.recall import TextToEncode
from tests.support.related_questions import HISTORY
from tests.support.search import encoder, entry, search

MEMORIES = [TextToEncode(f"m{at}", text * (1 + 12 * (at % 2))) for at, text in enumerate(HISTORY)]


def test_a_blob_is_the_same_on_any_thread():
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(encoder().encode, MEMORIES))
    assert list(map(encoder().encode, MEMORIES)) == alone


def test_encode_like_needs_no_model_and_is_found_by_meaning_and_by_its_own_words():
    query = encoder().query("Should we renew the supplier's contract?")
    index = Index()
    index.apply([entry(1, Encoder("no/model").encode_like(query, "D-1", "Declined: zeppelin."))])
    assert search(index, "Extend the vendor agreement?")[0].related
    assert search(index, "zeppelin")[0].related


def test_the_name_follows_the_model_and_a_bad_model_fails_only_when_loaded(tmp_path):
    empty = Encoder(str(tmp_path))
    assert empty.name != encoder().name
    with pytest.raises(SetupError, match=r"has no tokenizer\.json"):
        empty.load()
