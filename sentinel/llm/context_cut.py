"""Tell from a reply's token count that the server silently dropped part of the prompt."""

import re
from typing import Literal

from sentinel.schemas.attempt import Message

Cut = Literal["no", "maybe", "yes"]

_CONTEXT_STEP_TOKENS = 512
_MARGIN_TOKENS = 8
# Ollama keeps a prompt's first few tokens when it cuts the rest to half its context.
_KEPT_TOKENS = 4
# Below this, an odd count more likely comes from a gateway or a cache than from a small context.
_SMALLEST_ODD_CONTEXT_TOKENS = 2_000
_MARK_AFTER_A_WORD = re.compile(r'[.,;:"](?<=\w.)(?=[\s,:])')


def prompt_cut(messages: list[Message], tokens_read: int | None, context_tokens: int) -> Cut:
    """Whether the prompt was cut. A server that cuts reports its context's size, or half of it.

    `maybe` is such a count for a prompt that could really be that long.
    """
    if tokens_read is None or tokens_read < _CONTEXT_STEP_TOKENS - _MARGIN_TOKENS:
        return "no"
    is_round = (tokens_read + _MARGIN_TOKENS) % _CONTEXT_STEP_TOKENS <= 2 * _MARGIN_TOKENS
    could_be_a_context = is_round or tokens_read >= _SMALLEST_ODD_CONTEXT_TOKENS
    if could_be_a_context and tokens_read < _fewest_tokens(messages):
        return "yes"
    is_full = abs(tokens_read - context_tokens) <= _MARGIN_TOKENS
    is_half = abs(tokens_read - context_tokens // 2) <= _KEPT_TOKENS
    return "maybe" if is_full or is_half else "no"


def _fewest_tokens(messages: list[Message]) -> int:
    # Tokenisers split at spaces, and between a word and the mark that ends it.
    text = "\n".join(message.content for message in messages)
    return len(text.split()) + len(_MARK_AFTER_A_WORD.findall(text))
