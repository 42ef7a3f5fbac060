"""Which words are ordinary, by the one word list that every installation has: its tokeniser's."""

from functools import cache

from sentinel.erasure.text_match import IsOrdinary
from sentinel.onnx_models import model_file
from sentinel.text.words import stem

# How each family of tokeniser marks the start of a word.
_WORD_STARTS = ("", "▁", "Ġ")


@cache
def ordinary_words(embedding_model: str) -> IsOrdinary:
    """Return the test of whether a word is ordinary. It blocks while the list loads."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_file(embedding_model, "tokenizer.json"))).compile()

    def is_ordinary(word: str) -> bool:
        forms = (start + form for form in (word, *stem([word])) for start in _WORD_STARTS)
        return any(tokenizer.token_to_id(form) is not None for form in forms)

    return is_ordinary
