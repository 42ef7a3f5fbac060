"""English word stems, for the rules that compare one sentence with another."""

import re
import threading

import Stemmer

from sentinel.text.normalise import normalise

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

_WORD = re.compile(r"[^\W_]+")
_per_thread = threading.local()


def stem(words: list[str]) -> list[str]:
    # A Stemmer is not safe to share between threads.
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    stems: list[str] = _per_thread.stemmer.stemWords(words)
    return stems


def content_stems(text: str) -> list[str]:
    return stem([word for word in _WORD.findall(normalise(text)) if word not in STOP_WORDS])
