"""A question cut down to the terms that say what it is about."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from sentinel.citations.wording import terms as wording
from sentinel.citations.wording.lexicon import meaning_of
from sentinel.citations.wording.quantities import SMALL_NUMBERS
from sentinel.decisions.matters.vocabulary import (
    LONGEST_PHRASE,
    PHRASE_OPENERS,
    Part,
    Sense,
    root_of,
    sense_of,
)

_ROLES = {one: one for one in ("from", "to", "in", "by", "with", "for", "on", "at", "as", "of")}
_ROLES |= {"into": "to", "onto": "to"}
_DETERMINERS = frozenset(["a", "an", "the", "our", "their", "its", "this", "that", "any", "s"])
_ALSO_NOUNS = frozenset(
    ["grant", "offer", "issue", "leave", "permit", "sign", "host", "store", "switch", "post", "bar"]
)
_VERBS = ("action", "light verb")
_BEFORE_AN_AGENT = frozenset(["let", "allow", "permit", "can", "could", "may", "should"])
_GIVING = frozenset(["give", "grant", "hand", "offer", "send"])
_NEVER_NAMES = ("filler", "light verb")
_PARTICLES = frozenset(["on", "off", "out", "back", "down", "up", "away"])
_FARTHEST_PARTICLE = 6
_OPEN_QUESTIONS = frozenset(["who", "when", "which"])
_NEGATIVE = re.compile(r"(?:un(?!der|i[tqvof]|less|til)|non)(\w{4,})")
_SINGLE = re.compile(r"\b(?:a )?single\b(?![ -]sign)", re.IGNORECASE)
_PREFIXED = re.compile(r"\b(sub|re|de|pre|co|anti|cyber|e)-(?=[a-z]{3})", re.IGNORECASE)
_ONE_MORE = r"\b(?:another|an? (?:further|additional|extra)|one more|an?) "
_ONE_PERIOD = re.compile(rf"{_ONE_MORE}(?=(?:hour|day|week|month|quarter|year)\b)", re.IGNORECASE)
_BEFORE_A_NUMBER = re.compile(rf"{_ONE_MORE}(?=\d|(?:{'|'.join(SMALL_NUMBERS)})\b)", re.IGNORECASE)
# C++ and C# are not C, and "> 500" is not "< 500".
_SIGNS = re.compile(r"(?<=\w)[+#]+|[<>=≤≥≠*]|[\u2600-\u27bf\U0001f000-\U0001faff]")


class Term(Struct, array_like=True):
    """`role` is its phrase's preposition. `is_optional` if a paraphrase may omit it."""

    key: str
    part: Part
    meanings: tuple[str, ...] = ()
    role: str = ""
    is_optional: bool = False


@dataclass(slots=True)
class _Word:
    text: str
    sense: Sense | None = None
    is_name: bool = False


def terms_of(question: str) -> list[Term]:
    question = unicodedata.normalize("NFKC", question)
    question = _SINGLE.sub("1", _PREFIXED.sub(r"\1", question))
    question = _ONE_PERIOD.sub("1 ", _BEFORE_A_NUMBER.sub("", question))
    terms = [
        term
        for sentence in wording.read_sentences(question)
        for term in _terms(list(_with_senses(_words(sentence))))
    ]
    return terms + [Term(sign, "subject") for sign in _SIGNS.findall(question)]


def _words(sentence: list[wording.Term]) -> list[_Word]:
    # Capitals mark a name only where the writer doesn't give them to every word.
    minds_case = 2 * sum(term.text[0].isupper() for term in sentence) <= len(sentence)
    words = []
    for term in sentence:
        if amount := term.quantity:
            key = f"{amount.size} {amount.dimension} {amount.bound}"
            words.append(_Word(term.word, Sense("subject", key)))
        elif term.kind == "date" and term.word.isalpha():
            words.append(_Word(term.word, _plain_sense(term.word)))
        elif term.kind in ("date", "identifier"):
            words.append(_Word(term.word, sense_of(term.word) or Sense("subject", term.key)))
        elif term.kind == "mark":
            words.append(_Word(term.word, Sense("filler", "")))
        else:
            is_name = minds_case and bool(words) and term.text.istitle() and term.text != "I"
            is_name |= term.text in ("IT", "WHO") and minds_case
            words += [_Word(one, is_name=is_name) for one in re.split("[ -]", term.word)]
    if words[0].text in _OPEN_QUESTIONS:
        words[0].sense = Sense("subject", words[0].text)
    return words


def _with_senses(words: list[_Word]) -> Iterator[_Word]:
    previous = ""
    while words:
        word = words.pop(0)
        word.sense = word.sense or _phrase_from(word, words) or sense_of(word.text)
        is_a_noun = word.text in _ALSO_NOUNS and (previous in _DETERMINERS or not words)
        is_a_noun |= word.text == "may" and (previous in _ROLES or not words)
        if is_a_noun or (word.is_name and word.sense and word.sense.part in _NEVER_NAMES):
            word.sense = Sense("subject", root_of(word.text))
        previous = word.text
        if not word.sense and (negative := _NEGATIVE.fullmatch(word.text)):
            yield _Word("not", Sense("negation", "not"))
            word = _Word(negative[1], sense_of(negative[1]))
        yield word


def _phrase_from(first: _Word, rest: list[_Word]) -> Sense | None:
    """The longest phrase that starts here. Its other words are taken out of `rest`."""
    if root_of(first.text) not in PHRASE_OPENERS:
        return None
    texts = [word.text for word in rest[: _FARTHEST_PARTICLE + 1]]
    for length in range(min(LONGEST_PHRASE - 1, len(texts)), 0, -1):
        if sense := sense_of(first.text, *texts[:length]):
            del rest[:length]
            return sense
    # "Turn MFA off", but not "switch to Teams on Monday".
    for at, text in enumerate(texts[:_FARTHEST_PARTICLE]):
        is_preposition = text == "on" and texts[at + 1 : at + 2] not in ([], ["for"], ["in"])
        if text in _PARTICLES and not is_preposition and (sense := sense_of(first.text, text)):
            del rest[at]
            return sense
    return None


def _plain_sense(word: str) -> Sense:
    key, is_opposite = meaning_of(word)
    return Sense("subject", f"not {key}" if is_opposite else key)


def _terms(words: list[_Word]) -> Iterator[Term]:
    senses = [word.sense or _plain_sense(word.text) for word in words]
    denied = {_denied_by(at, senses) for at, one in enumerate(senses) if one.part == "negation"}
    agent = _agent(words, senses)
    role = ""
    for at, (word, (part, key, meanings)) in enumerate(zip(words, senses, strict=True)):
        if at in denied:
            yield Term(f"not {key}", "subject", meanings, role)
        elif part == "filler":
            role = role if word.text in _DETERMINERS else _ROLES.get(word.text, "")
        elif part != "negation":
            role = "" if part in _VERBS else role
            is_light = part in ("light verb", "light adjective") or (
                part == "light noun" and not _describes(words[at + 1 : at + 2])
            )
            is_optional = is_light and not word.is_name
            own_role = _implied_role(at, words, role) or ("by" if at in agent else role)
            yield Term(key, part, meanings, own_role, is_optional)


def _implied_role(at: int, words: list[_Word], role: str) -> str | None:
    """Acme is the owner in "get Acme's logs", and is given them in "give Acme the logs"."""
    following = words[at + 1].text if at + 1 < len(words) else None
    if following == "s":
        return role or "of"
    before = words[at - 1].text if at else None
    return "given" if before in _GIVING and following and following not in _ROLES else None


def _agent(words: list[_Word], senses: list[Sense]) -> range:
    """The places of whoever would act: Acme, in "let Acme host it" and "can Acme host it"."""
    texts = [word.text for word in words]
    verb = next((at for at, sense in enumerate(senses) if sense.part in _VERBS), 0)
    opener = max((at for at in range(verb) if texts[at] in _BEFORE_AN_AGENT), default=verb)
    is_active = "be" not in texts[opener:] and not texts[verb].endswith(("ed", "ing"))
    return range(opener, verb) if is_active else range(0)


def _describes(following: list[_Word]) -> bool:
    """ "Staff data" is not just data, but "the vendor Acme" is just Acme."""
    return any(
        word.text == "s" or (word.sense and word.sense.part == "subject" and word.text.isalpha())
        for word in following
    )


def _denied_by(negation: int, senses: list[Sense]) -> int:
    """The action in the phrase that follows ("without disk encryption"), or else its first word."""
    phrase: list[int] = []
    for at in range(negation + 1, len(senses)):
        if senses[at].part == "negation":
            break
        if senses[at].part != "filler":
            phrase.append(at)
        elif phrase:
            break
    actions = (at for at in phrase if senses[at].part == "action")
    return next(actions, phrase[0] if phrase else negation)
