"""Claims that deny what the memory affirms, or affirm what it denies."""

from collections.abc import Iterator
from itertools import pairwise

from sentinel.citations.wording.conditions import LIMITS, says_it_the_other_way
from sentinel.citations.wording.lexicon import keys, meaning_of, words
from sentinel.citations.wording.places import Place, content_keys, is_same_statement
from sentinel.citations.wording.reading import COPIED_SLOT, MOST_CANDIDATES, Reading, same_slot
from sentinel.citations.wording.stance import force_named, is_denial
from sentinel.citations.wording.terms import Term

_DOUBTS = words("may might could can") | keys(
    "possibly possible potential allegedly alleged suspected probably perhaps likely risk"
)
_BEFORE = meaning_of("before").key
_TIME_OPENERS = {(word, "the") for word in ("after", "before", "upon", "until")}
_MOSTLY = 0.7
_SYMMETRIC = words("and or with by between of on")


def is_reversed(said: Place, given: Place) -> bool:
    if said.term.is_negative == given.term.is_negative:
        return False
    if _only_marks_a_time(said):
        return False
    if said.term.is_opposite != given.term.is_opposite:
        return _is_opposed(said, given)
    negative, positive = (said, given) if said.term.denied_by else (given, said)
    denial = negative.term.denied_by
    if denial and denial.word == "without" and said.term.is_exception and given.term.is_exception:
        return False
    # The other text may deny the same thing from elsewhere in its clause, or in other words.
    denials = positive.term.denials_around + (
        positive.term.is_near_a_negative_word and not negative.term.is_near_a_negative_word
    )
    return (
        denials < negative.term.denials_around
        and is_same_statement(said, given)
        and not says_it_the_other_way(negative, positive)
    )


def _only_marks_a_time(said: Place) -> bool:
    """ "After the deletion of the account" says when, and not that anything was deleted."""
    before = [term.word for term in said.text.terms[max(0, said.term.at - 4) : said.term.at]]
    following = said.text.beside(said.term, 1)
    is_noun = following and following.word in ("of", "or")
    return bool(is_noun) and any(pair in _TIME_OPENERS for pair in pairwise(before))


def _is_opposed(said: Place, given: Place) -> bool:
    """Whether a word's opposite is said of the same thing."""
    # In "keep a copy after deletion", it is "keep" that answers to the memory's "retain".
    uses = said.text.by_key[said.term.key][:MOST_CANDIDATES]
    is_answered = any(one.is_opposite == given.term.is_opposite for one in uses)
    if is_answered and same_slot(*said, *given) < 2:
        return False
    # "Left before the audit" and "the audit came after he left" agree.
    if said.term.key == _BEFORE:
        return not _later_keys(said).isdisjoint(_later_keys(given))
    if said.term.denied_by or same_slot(*said, *given) >= COPIED_SLOT:
        return is_same_statement(said, given)
    negative, positive = (said, given) if said.term.is_opposite else (given, said)
    return (
        not said.text.nearby(said.term).keys().isdisjoint(given.text.nearby(given.term))
        and positive.term.denials_around <= negative.term.denials_around
        and not says_it_the_other_way(negative, positive)
    )


def _later_keys(place: Place) -> set[str]:
    return content_keys(term for term in place.phrase if term.at > place.term.at)


def drops_a_doubt(said: Place, given: Place) -> bool:
    return given.term.is_hedged and not any(term.key in _DOUBTS for term in said.text.terms)


def swaps_roles(said: Place, given: Place) -> bool:
    """Whether "costs outweigh benefits" is put for "benefits outweigh costs"."""
    if not said.term.word.endswith(("s", "ed")) or said.term.word != given.term.word:
        return False
    (left, right), (its_left, its_right) = _sides(said), _sides(given)
    is_crossed = bool(left & its_right and right & its_left)
    return is_crossed and not (left & its_left or right & its_right)


def _sides(place: Place) -> tuple[set[str], set[str]]:
    at, phrase = place.term.at, place.term.phrase
    near = [term for term in place.text.terms[max(0, at - 3) : at + 4] if term.phrase == phrase]
    if any(term.word in _SYMMETRIC or term.word in ("is", "are", "was", "were") for term in near):
        return set(), set()
    near = [term for term in near if not term.word.endswith("ly")]
    return content_keys(t for t in near if t.at < at), content_keys(t for t in near if t.at > at)


def unmatched_denials(text: Reading, other: Reading) -> Iterator[Place]:
    """Denials that the other text does without, though it has no word that they deny."""
    denials = [term for term in text.terms if is_denial(term)]
    if denials and len(denials) > sum(map(is_denial, other.terms)):
        for term in denials:
            around = [text.beside(term, step) for step in (-2, -1, 1, 2)]
            if tuple(one and (one.key, one.is_opposite) for one in around) in other.runs_of_four:
                yield Place(term, text)
    for term in text.content:
        is_unshared = _is_plainly_denied(term) and term.key not in other.by_key
        if is_unshared and _is_replaced(Place(term, text), other):
            yield Place(term, text)


def _is_plainly_denied(term: Term) -> bool:
    if not term.denied_by or term.is_opposite or force_named(term):
        return False
    return term.denied_by.word not in ("without", "instead")


def _is_replaced(denied: Place, other: Reading) -> bool:
    """Whether the other text has this phrase, with a word of its own where the denied one was."""
    around = [term for term in denied.phrase if term.is_content and term is not denied.term]
    shared = [term for term in around if term.key in other.by_key]
    if not shared or len(shared) < _MOSTLY * len(around):
        return False
    twin = Place(shared[-1], denied.text).counterparts_in(other)[0]
    restated = [term for term in twin.phrase if term.is_content]
    stand_ins = [term for term in restated if term.key not in denied.text.by_key]
    if not stand_ins or 2 * len(content_keys(shared)) < len(restated):
        return False
    return not (
        any(term.denials_around or term.is_near_a_negative_word for term in twin.clause)
        or any(term.is_opposite for term in stand_ins)
        or twin.clause_has(LIMITS)
        or says_it_the_other_way(denied, twin)
    )
