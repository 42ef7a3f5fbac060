"""The words around a quote, which decide what it means."""

import re

from msgspec import Struct

from sentinel.text.sentences import sentence_spans

# How far a sentence, or the line that opens a list, is looked for on each side of a quote.
REACH = 1_000
LONG_QUOTE = 400
_NEIGHBOURS = 2
_OPENING_CHARACTERS = 300
_ITEM_MARK = r"\s{0,20}(?:[-*+•–>]|#{1,6}|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})[.)])\s{1,8}"
_ITEM = re.compile(_ITEM_MARK)
_BEFORE_A_SENTENCE = re.compile(rf"(?:{_ITEM_MARK}){{0,2}}[\W_]*")
_AFTER_A_SENTENCE = re.compile(r"(?:\s*; (?:and|or))?[\W_]*")


class Passage(Struct, frozen=True, kw_only=True):
    """`text` is the sentences that hold a quote; `surroundings`, the title and neighbours."""

    text: str
    surroundings: str
    is_quoted_whole: bool


def passage_around(text: str, start: int, end: int) -> Passage:
    offset = max(0, start - REACH)
    window = text[offset : end + REACH]
    start, end = start - offset, end - offset
    spans = sentence_spans(window)
    held = [at for at, (first, last) in enumerate(spans) if first < end and last > start]
    first, last = spans[held[0]][0], spans[held[-1]][1]
    before = [window[a:b] for a, b in spans[: held[0]]]
    after = [window[a:b] for a, b in spans[held[-1] + 1 :][:_NEIGHBOURS]]
    opening = text[: min(_OPENING_CHARACTERS, offset + first)]
    heading = [opening[a:b] for a, b in sentence_spans(opening)]
    lead_in = _lead_in(window[:first], window[first:last])
    starts = _BEFORE_A_SENTENCE.fullmatch(window, first, max(first, start))
    starts = None if lead_in.endswith(" not ") else starts
    ends = _AFTER_A_SENTENCE.fullmatch(window, min(end, last), last) or _is_shortened(
        window, start, end
    )
    return Passage(
        text=lead_in + window[first:last],
        surroundings="\n".join(dict.fromkeys([*heading, *before[-_NEIGHBOURS:], *after])),
        is_quoted_whole=bool(starts and ends),
    )


def _is_shortened(window: str, start: int, end: int) -> bool:
    """Whether the quote has all of an over-long sentence that a reader could be asked to read."""
    next_word = "".join(window[end:].split(maxsplit=1)[:1])
    return end - start + len(next_word) >= LONG_QUOTE


def _lead_in(before: str, sentences: str) -> str:
    """The line that this one finishes: "Contractors must not:", or one wrapped after "not"."""
    *lines, same_line = before.split("\n")
    is_item = _ITEM.match(same_line + sentences)
    for line in reversed([line.strip() for line in lines if line.strip()]):
        if line.rstrip("*_").endswith(":") or (line.endswith(" not") and not is_item):
            return line[sentence_spans(line)[-1][0] :] + " "
        if not (is_item and _ITEM.match(line)):
            break
    return ""
