"""Which words are ordinary, by the one word list that every installation has: its tokeniser's."""

from functools import cache

from sentinel.erasure.wording import IsOrdinary
from sentinel.hub import model_file
from sentinel.text.words import stem


@cache
def ordinary_words(embedding_model: str) -> IsOrdinary:
    """Blocks while the list loads."""
    from tokenizers import Tokenizer

    tokens = Tokenizer.from_file(str(model_file(embedding_model, "tokenizer.json"))).get_vocab()
    # Some tokenisers mark the start of a word; others mark a continuation, with `##`.
    words = [word for token in tokens if (word := token.lstrip("▁Ġ")).isalpha() and word.islower()]
    stems = frozenset(stem(words))
    return lambda word: stem([word])[0] in stems
