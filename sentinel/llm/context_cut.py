"""Telling from a reply's token count that the server dropped part of the prompt without a word."""

import re

from sentinel.schemas.attempt import Message

_CONTEXT_STEP_TOKENS = 512
_MARGIN_TOKENS = 8
# Below this, an odd count more likely comes from a gateway or a cache than from a small context.
_SMALLEST_ODD_CONTEXT_TOKENS = 2_000
_MARK_AFTER_A_WORD = re.compile(r'[.,;:"](?<=\w.)(?=[\s,:])')


def was_cut(messages: list[Message], tokens_read: int | None, context_tokens: int) -> bool:
    """A server that cuts a prompt reports having read just as much as its context holds."""
    if tokens_read is None or tokens_read < _CONTEXT_STEP_TOKENS - _MARGIN_TOKENS:
        return False
    if abs(tokens_read - context_tokens) <= _MARGIN_TOKENS:
        return True
    is_round = (tokens_read + _MARGIN_TOKENS) % _CONTEXT_STEP_TOKENS <= 2 * _MARGIN_TOKENS
    could_be_a_context = is_round or tokens_read >= _SMALLEST_ODD_CONTEXT_TOKENS
    return could_be_a_context and tokens_read < _fewest_tokens(messages)


def _fewest_tokens(messages: list[Message]) -> int:
    # Tokenisers split at spaces, and between a word and the mark that ends it.
    text = "\n".join(message.content for message in messages)
    return len(text.split()) + len(_MARK_AFTER_A_WORD.findall(text))
