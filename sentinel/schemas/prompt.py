"""A prompt, and an estimate of its length in tokens."""

import math
import string

from msgspec import Struct

from sentinel.schemas.attempt import Message

TOKENS_PER_MESSAGE = 8
_NON_ASCII_BYTES = bytes(range(128, 256))
# Any other byte is a token. A digit is more, as it splits the word around it; a Chinese character,
# of three bytes, is two.
_TOKENS_PER_BYTE = [
    (string.ascii_lowercase.encode() + b" ", 0.25),
    (string.digits.encode(), 1.25),
    (_NON_ASCII_BYTES, 0.7),
]


class Prompt(Struct, frozen=True):
    """What a model is shown. `version` names the wording, for the log of attempts."""

    messages: list[Message]
    version: str


def estimate_tokens(text: str) -> int:
    """Estimate the tokens in a text. It errs high, since every model has a tokeniser of its own."""
    rest = text.encode(errors="replace")
    tokens = 0.0
    for kind, tokens_per_byte in _TOKENS_PER_BYTE:
        others = rest.translate(None, kind)
        tokens += (len(rest) - len(others)) * tokens_per_byte
        rest = others
    return math.ceil(tokens) + len(rest)


def estimate_prompt_tokens(messages: list[Message]) -> int:
    return sum(estimate_tokens(message.content) + TOKENS_PER_MESSAGE for message in messages)
