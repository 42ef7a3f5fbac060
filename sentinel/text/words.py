"""The one tokeniser: a text's words, and their English stems."""

import re
import threading

import Stemmer

from sentinel.text.normalise import normalise
from sentinel.text.scripts import HANGUL, UNSPACED_LETTERS

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can could did do does doing during each for from had has have having he her here him his how i
    if in into is it its may me might must my no nor not of on once only or other our out over s
    shall she should so some such t than that the their them then there these they this those
    through to too until up us very was we were what when where which while who whom why will with
    would you your
    """.split()  # noqa: SIM905
)

# Accents, and the vowel signs of Hebrew, Arabic and Indic scripts, which `\w` leaves out.
_COMBINING = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"[^\W_{UNSPACED_LETTERS}]++"
# A run of letters and digits, or one character of a script that is written without spaces.
WORD = re.compile(rf"{_LETTERS}(?:[{_COMBINING}]++(?:{_LETTERS})?)*+|[{UNSPACED_LETTERS}]")
UNSPACED_RUN = re.compile(f"[{UNSPACED_LETTERS}{HANGUL}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_CHINESE_STOP_WORDS = re.compile("我[们們]|是否|[应應][该該]|可以|能否|什[么麼]|如何|[的了吗嗎呢]")
_per_thread = threading.local()


def split_words(text: str) -> list[str]:
    """Every word, normalised. For their places in the text as written, use `WORD.finditer`."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return WORD.findall(normalise(text))


def stem(words: list[str]) -> list[str]:
    # A Stemmer is not safe to share between threads.
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    stems: list[str] = _per_thread.stemmer.stemWords(words)
    return stems


def content_stems(text: str) -> list[str]:
    """The stems of all but the stop words, then each pair of characters in unspaced scripts."""
    pairs: list[str] = []
    if not text.isascii():
        text = normalise(text)
        for run in UNSPACED_RUN.findall(_CHINESE_STOP_WORDS.sub(" ", text)):
            pairs += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        text = UNSPACED_RUN.sub(" ", text)
    return stem([word for word in split_words(text) if word not in STOP_WORDS]) + pairs
