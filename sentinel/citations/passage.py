"""The words around a quote, which decide what it means."""

import re

from msgspec import Struct

from sentinel.text.sentences import sentence_spans

# How far a sentence, or the line that opens a list, is looked for on each side of a quote.
REACH = 1_000
_NEIGHBOURS = 2
_TITLE_CHARACTERS = 200
_ITEM_MARK = r"\s{0,20}(?:[-*+•–>]|#{1,6}|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})[.)])\s{1,8}"
_ITEM = re.compile(_ITEM_MARK)
_BEFORE_A_SENTENCE = re.compile(rf"(?:{_ITEM_MARK}){{0,2}}[\W_]*")
_AFTER_A_SENTENCE = re.compile(r"(?:\s*; (?:and|or))?[\W_]*")


class Passage(Struct, frozen=True, kw_only=True):
    """`text` is the whole sentences that hold a quote; `surroundings`, the title and neighbours."""

    text: str
    surroundings: str
    starts_sentence: bool
    ends_sentence: bool

    @property
    def is_quoted_whole(self) -> bool:
        return self.starts_sentence and self.ends_sentence


def passage_around(text: str, start: int, end: int) -> Passage:
    offset = max(0, start - REACH)
    window = text[offset : end + REACH]
    start, end = start - offset, end - offset
    spans = sentence_spans(window)
    held = [at for at, (first, last) in enumerate(spans) if first < end and last > start]
    first, last = spans[held[0]][0], spans[held[-1]][1]
    before = [window[a:b] for a, b in spans[: held[0]]]
    after = [window[a:b] for a, b in spans[held[-1] + 1 :][:_NEIGHBOURS]]
    title = text[:_TITLE_CHARACTERS].strip().partition("\n")[0]
    return Passage(
        text=_lead_in(window[:first], window[first:last]) + window[first:last],
        surroundings="\n".join(dict.fromkeys([title, *before[-_NEIGHBOURS:], *after])),
        starts_sentence=bool(_BEFORE_A_SENTENCE.fullmatch(window, first, max(first, start))),
        ends_sentence=bool(_AFTER_A_SENTENCE.fullmatch(window, min(end, last), last)),
    )


def _lead_in(before: str, sentences: str) -> str:
    """The line that a list item finishes, such as "Contractors must not:"."""
    *lines, same_line = before.split("\n")
    is_item = _ITEM.match(same_line + sentences)
    for line in reversed([line.strip() for line in lines if line.strip()]):
        if line.rstrip("*_").endswith(":"):
            return line[sentence_spans(line)[-1][0] :] + " "
        if not (is_item and _ITEM.match(line)):
            break
    return ""
