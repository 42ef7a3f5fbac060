"""Cutting a memory's text for display: round a quote, and where two versions differ."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

CONTEXT_CHARACTERS = 320
LONGEST_CHANGE = 4_000
# Matching is quadratic at best, so a longer stretch is first cut where both versions agree.
MOST_PIECES = 600

Piece = tuple[Literal["same", "removed", "added"], str]

_SENTENCE_ENDS = re.compile(r"(?<=[.!?] )|(?<=[\n。])")
_WORD_STARTS = re.compile(r"(?<=\s)(?=\S)")


def around_quote(text: str, start: int, end: int) -> tuple[str, str, str]:
    """What comes before the quote, the quote, and what follows. Offsets count UTF-16 units."""
    units = text.encode("utf-16-le")
    before, quote, after = (
        part.decode("utf-16-le", errors="ignore")
        for part in (units[: 2 * start], units[2 * start : 2 * end], units[2 * end :])
    )
    return _tail(before), quote, _head(after)


def differences(old: str, new: str) -> list[Piece]:
    """The changed words, with long unchanged stretches cut short."""
    pieces: list[Piece] = []
    for was, now in _aligned(_SENTENCE_ENDS.split(old), _SENTENCE_ENDS.split(new)):
        for removed, added in _aligned(_WORD_STARTS.split(was), _WORD_STARTS.split(now)):
            if removed == added and pieces and pieces[-1][0] == "same":
                pieces[-1] = ("same", pieces[-1][1] + added)
            elif removed == added:
                pieces.append(("same", removed))
            else:
                pieces += [("removed", removed), ("added", added)]
    return [(kind, _shortened(kind, text)) for kind, text in pieces if text]


def _aligned(old: list[str], new: list[str], cuts_left: int = 8) -> Iterator[tuple[str, str]]:
    lead = _shared_start(old, new)
    trail = _shared_start(old[lead:][::-1], new[lead:][::-1])
    was, now = old[lead : len(old) - trail], new[lead : len(new) - trail]
    yield ("".join(old[:lead]),) * 2
    if max(len(was), len(now)) <= MOST_PIECES:
        for _, was_from, was_to, now_from, now_to in SequenceMatcher(None, was, now).get_opcodes():
            yield "".join(was[was_from:was_to]), "".join(now[now_from:now_to])
    elif cuts_left and (cut := _shared_place(was, now)):
        yield from _aligned(was[: cut[0]], now[: cut[1]], cuts_left - 1)
        yield from _aligned(was[cut[0] :], now[cut[1] :], cuts_left - 1)
    else:
        yield "".join(was), "".join(now)
    yield ("".join(old[len(old) - trail :]),) * 2


def _shared_place(old: list[str], new: list[str]) -> tuple[int, int] | None:
    """Where each has the middle one of the pieces that both hold exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    shared = [piece for piece in old if in_old[piece] == in_new[piece] == 1]
    if not shared:
        return None
    middle = shared[len(shared) // 2]
    return old.index(middle), new.index(middle)


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(differing, min(len(old), len(new)))


def _shortened(kind: str, text: str) -> str:
    if len(text) <= (3 * CONTEXT_CHARACTERS if kind == "same" else LONGEST_CHANGE):
        return text
    keep = CONTEXT_CHARACTERS if kind == "same" else LONGEST_CHANGE // 2
    return f"{text[:keep]} […] {text[-keep:]}"


def _head(text: str) -> str:
    if len(text) <= CONTEXT_CHARACTERS:
        return text
    return f"{text[:CONTEXT_CHARACTERS].rsplit(' ', 1)[0]} …"


def _tail(text: str) -> str:
    if len(text) <= CONTEXT_CHARACTERS:
        return text
    return f"… {text[-CONTEXT_CHARACTERS:].split(' ', 1)[-1]}"
