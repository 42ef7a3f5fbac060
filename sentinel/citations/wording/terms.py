"""A text as a row of terms: words, names, identifiers, dates, quantities and marks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from sentinel.citations.dates import Day, find_dates
from sentinel.citations.folding import UNSPACED, visible
from sentinel.citations.wording.lexicon import PHRASES, SMALL_WORDS, Meaning, meaning_of
from sentinel.citations.wording.quantities import OPENERS, QUANTITY, Quantity, read_quantity
from sentinel.text.identifiers import IDENTIFIER, parts_of
from sentinel.text.sentences import sentence_spans

Kind = Literal["word", "small", "mark", "identifier", "date", "quantity"]
Force = Literal["required", "advised", "permitted", "optional", "forbidden"]

_TOKEN = re.compile(
    rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\W_])+"
    r"|[,;:()|$€£¥—]|[-−#](?=\d)|(?<= )[-–](?= )"
)
_PHRASE = re.compile(
    rf"(?:{'|'.join(phrase.replace(' ', '[ -]') for phrase in PHRASES)})\b", re.IGNORECASE
)
_PHRASE_OPENERS = frozenset(phrase.split()[0] for phrase in PHRASES)
_TIME_PREFIXES = ("pre", "post", "mid")
_DIGIT = re.compile(r"\d")
# A pattern is tried only on a text that holds one of its cues, which is far quicker to test.
_REWRITES = [
    (cues.split("|"), re.compile(pattern, re.IGNORECASE), plain)
    for cues, pattern, plain in (
        ("cannot|can'", r"\b(?:can't|cannot)\b", "can not"),
        ("won't", r"\bwon't\b", "will not"),
        ("shan't", r"\bshan't\b", "shall not"),
        ("n't", r"n't\b", " not"),
        ("'", r"(?<=\w)'(?:ve|re|ll|d)\b", ""),
        ("us|u.s", r"\b(?-i:U\.S\.(?:A\.)?|US\b(?![$]|-\w+-\d| dollar))", "USA"),
        ("u.k|e.u", r"\b(?-i:([A-Z])\.([A-Z])\.)", r"\1\2"),
        ("e.g|i.e|etc", r"\b(?:e\.g|i\.e|etc)\b\.?", ""),
        ("example|instance|order", r"\bfor (?:example|instance)\b|\bin order(?= to)", ""),
        ("following", r"\bthe following\b", "these"),
        # These three deny nothing.
        ("limit", r"\b(?:but )?(?:is )?not limited to\b|\bwithout limitation\b", ""),
        ("not|no m|no.", r"\bor not\b|\bnot (?:only|just)\b|\bno matter\b|\bno\.(?= ?\d)", ""),
        ("delay", r"\bwithout (?:undue |unreasonable )?delay\b", "promptly"),
        ("against", r"(?<=ed )against(?= \w+ing\b)", "not"),
        ("longer", r"\bno longer\b(?! than)", "not"),
        ("exceed", r"\b(?:not|never) exceed\b", "be at most"),
        ("rather|instead|opposed", r"\b(?:rather than|instead of|as opposed to)\b", "instead"),
        ("other than|apart", r"\bother than\b|\bapart from\b", "except"),
        ("non", r"\bnon[- ](?=\w{4})", "non"),
        ("has to|have to", r"\b(?:has|have) to\b", "must"),
        ("had to", r"\bhad to\b", "had must"),
    )
]


@dataclass(slots=True, eq=False)
class Term:
    kind: Kind
    text: str
    key: str
    is_opposite: bool = False
    days: tuple[Day, ...] = ()
    quantity: Quantity | None = None
    word: str = field(init=False)
    is_content: bool = field(init=False)
    at: int = 0
    opens_sentence: bool = False
    # The rest is set by `mark_stance`.
    clause: int = 0
    phrase: int = 0
    denied_by: "Term | None" = None
    denials_around: int = 0
    is_near_a_negative_word: bool = False
    is_exception: bool = False
    force: Force | None = None
    is_governed: bool = False
    is_hedged: bool = False

    def __post_init__(self) -> None:
        self.word = self.text.casefold()
        self.is_content = self.kind not in ("small", "mark")

    @property
    def meaning(self) -> Meaning:
        is_small = self.kind == "small"
        return meaning_of(self.word) if is_small else Meaning(self.key, self.is_opposite)

    @property
    def is_titled(self) -> bool:
        """Has a capital that its place in the sentence doesn't explain."""
        return self.text[0].isupper() and not self.opens_sentence

    @property
    def is_acronym(self) -> bool:
        letters = self.text.removesuffix("s")
        return self.kind == "word" and len(letters) > 1 and letters.isupper()

    @property
    def is_negative(self) -> bool:
        return self.is_opposite != (self.denied_by is not None)


def read_sentences(text: str) -> list[list[Term]]:
    text = visible(text).replace("’", "'")
    lowered = text.casefold()
    for cues, pattern, plain in _REWRITES:
        if any(cue in lowered for cue in cues):
            text = pattern.sub(plain, text)
    sentences = [list(_terms(text[start:end])) for start, end in sentence_spans(text)]
    return [sentence for sentence in sentences if sentence]


def _terms(sentence: str) -> Iterator[Term]:
    position = 0
    for date in find_dates(sentence):
        yield from _undated_terms(sentence[position : date.start])
        written = sentence[date.start : date.end]
        yield Term("date", written, str(date.readings[0]), days=date.readings)
        position = date.end
    yield from _undated_terms(sentence[position:])


def _undated_terms(text: str) -> Iterator[Term]:
    position = 0
    while token := _TOKEN.search(text, position):
        term = _term_at(text, token)
        position = token.start() + len(term.text)
        yield term


def _term_at(text: str, token: re.Match[str]) -> Term:
    word, start = token[0].casefold(), token.start()
    if word in _PHRASE_OPENERS and (found := _PHRASE.match(text, start)):
        return Term("word", found[0], *meaning_of(re.sub("[ -]", "_", found[0].casefold())))
    may_be_quantity = word in OPENERS or not word[0].isalpha()
    found = QUANTITY.match(text, start) if may_be_quantity else None
    if found and not _is_identifier(text, start, found.end()):
        quantity = read_quantity(found)
        return Term(
            "quantity", found[0], f"{quantity.size} {quantity.dimension}", quantity=quantity
        )
    found = IDENTIFIER.match(text, start)
    if found and _DIGIT.search(found[0]) and word != "2fa":
        # "Post-2024" is a word and a year, and "sub-5-minute" a word and an amount.
        ends_in_an_amount = found[0][-1].isalpha() and QUANTITY.fullmatch(found[0], len(word) + 1)
        if not ends_in_an_amount and word not in _TIME_PREFIXES:
            return Term("identifier", found[0], " ".join(parts_of(found[0])))
    if not word[0].isalnum():
        return Term("mark", token[0], word)
    if word in SMALL_WORDS and token[0] not in ("IT", "WHO"):
        return Term("small", token[0], "the" if word in ("a", "an") else word)
    return Term("word", token[0], *meaning_of(word))


def _is_identifier(text: str, start: int, end: int) -> bool:
    """Whether digits go on into a code, as in 800-53A or 4f2a-11, rather than a range."""
    found = IDENTIFIER.match(text, start)
    rest = text[end : found.end()] if found else ""
    return bool(_DIGIT.search(rest)) and not QUANTITY.fullmatch(rest, 1)
