import re

_BREAK = re.compile(r"(?<=[.!?])[\"'’”)\]]*(?=\s)|(?<=[。！？])|\n")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|mr|mrs|ms|dr|st|inc|ltd|co|corp|art|sec|fig|approx|u\.s)"
    r"|(?<![\w'’-])[a-z]|^\s*\d{1,2})\.$",
    re.IGNORECASE,
)
_NUMBER_SIGN = re.compile(r"\bno\. \d", re.IGNORECASE)
_LONGEST_ABBREVIATION = 8


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence, list item or paragraph starts and ends, without outer white space."""
    spans: list[tuple[int, int]] = []
    start = 0
    for mark in _BREAK.finditer(text):
        end = mark.end()
        if mark[0] == "\n":
            # A hard-wrapped line runs on in lower case.
            if text[end : end + 1].islower() and text[end + 1 : end + 2] not in ".)":
                continue
        elif _ABBREVIATION.search(text[max(start, end - _LONGEST_ABBREVIATION) : end]) or (
            _NUMBER_SIGN.match(text, max(start, end - len("No.")))
        ):
            continue
        spans += _trimmed(text, start, end)
        start = end
    return spans + _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> list[tuple[int, int]]:
    piece = text[start:end]
    first = end - len(piece.lstrip())
    return [(first, start + len(piece.rstrip()))] if first < end else []
