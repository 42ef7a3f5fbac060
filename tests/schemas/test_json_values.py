import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.errors import TooLargeError
from sentinel.schemas import json_values
from sentinel.schemas.fields import MAX_BATCH_MEMORIES, MAX_BODY_BYTES
from sentinel.schemas.json_values import BYTES_PER_VALUE, refuse_too_many_values

TEXTS = st.text('\\",[{:é\n')
DOCUMENTS = st.recursive(
    TEXTS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner)
)


def values_in(value):
    if not isinstance(value, list | dict):
        return 1
    return 1 + max(1, sum(map(values_in, value.values() if isinstance(value, dict) else value)))


@given(DOCUMENTS, st.integers(1, 9))
def test_the_count_is_exact_wherever_a_piece_ends(document, piece_bytes):
    raw, room = json.dumps(document), values_in(document) * BYTES_PER_VALUE
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "_PIECE_BYTES", piece_bytes)

        refuse_too_many_values(raw, room)
        with pytest.raises(TooLargeError):
            refuse_too_many_values(raw, room - 1)


def test_a_full_batch_of_punctuated_texts_passes():
    memory = {"text": '[a], {"b"}, \\' * 800, "tags": ["a"] * 100, "scopes": ["a"] * 100}

    refuse_too_many_values(json.dumps({"memories": [memory] * MAX_BATCH_MEMORIES}), MAX_BODY_BYTES)
