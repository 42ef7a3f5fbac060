"""Claims that deny what the memory affirms, or require what it only permits."""

from collections.abc import Iterator, Sequence

from sentinel.citations.wording.lexicon import is_reporting, meaning_of, words
from sentinel.citations.wording.reading import MOST_CANDIDATES, Reading, counterparts, same_slot
from sentinel.citations.wording.stance import force_named, is_denial
from sentinel.citations.wording.terms import Force, Term

_CLASHES: dict[Force, tuple[Force, ...]] = {
    "required": ("permitted", "optional"),
    "advised": ("required", "permitted", "optional"),
    "permitted": ("required", "advised", "forbidden"),
    "optional": ("required", "advised", "forbidden"),
    "forbidden": ("permitted", "optional"),
}
_CONDITIONS = words("only if when once after with provided subject first")
_DOUBTS = words(
    "may might could can possibly possible potentially potential allegedly alleged suspected "
    "probably perhaps likely risk"
)
_LIMITS = words("only solely some certain sometimes limited exceptionally")
_BEFORE = meaning_of("before").key
_VERBATIM_SLOT = 5
_SAME_STATEMENT = 0.5
_MOSTLY = 0.7


def stance_conflicts(claim: Reading, sources: Sequence[Reading]) -> Iterator[str]:
    """Each term is held against the first source that has it."""
    for term in claim.content:
        source = next((one for one in sources if term.key in one.by_key), None)
        if source is None:
            continue
        others = counterparts(term, claim, source)
        if all(_is_reversed(term, claim, other, source) for other in others):
            yield _both("reverses the memory", term, claim, others[0], source)
        if all(other.is_hedged for other in others) and not _has_doubt(claim):
            yield _both("states what the memory only suspects", term, claim, others[0], source)
        if all(_changes_force(term, claim, other, source) for other in others):
            yield _both("changes the obligation", term, claim, others[0], source)
    passage = sources[0]
    yield from _changed_modals(claim, passage)
    for text, other, fault in (
        (claim, passage, "denies what the memory affirms"),
        (passage, claim, "leaves out the memory's denial"),
    ):
        for term in (*_lone_denials(text, other), *_denials_in_other_words(text, other)):
            yield f'The claim {fault}: "{_around(term, text)}".'


def _is_reversed(term: Term, claim: Reading, other: Term, source: Reading) -> bool:
    if term.is_negative == other.is_negative:
        return False
    sides = [(term, claim), (other, source)]
    (negative, its_text), (positive, other_text) = sides if term.is_negative else sides[::-1]
    if _restates_a_condition(negative, its_text, positive, other_text):
        return False
    if term.is_opposite != other.is_opposite and _has_both_sides(term, claim, other, source):
        return False
    if term.is_opposite != other.is_opposite and not (term.denied_by or other.denied_by):
        # "Left before the audit" and "the audit came after he left" agree.
        if term.key == _BEFORE:
            return bool(_next_keys(term, claim) & _next_keys(other, source))
        is_same_matter = claim.nearby(term).keys() & source.nearby(other).keys()
        return bool(is_same_matter) and positive.denials_around <= negative.denials_around
    excuses = positive.denials_around + (
        positive.is_near_a_negative_word and not negative.is_near_a_negative_word
    )
    if excuses >= negative.denials_around + negative.is_opposite:
        return False
    return _is_same_statement(term, claim, other, source)


def _has_both_sides(term: Term, claim: Reading, other: Term, source: Reading) -> bool:
    """In "keep a copy after deletion", it is "keep" that answers to the memory's "retain"."""
    is_answered = any(
        one.is_opposite == other.is_opposite and one.is_negative == other.is_negative
        for one in claim.by_key[term.key][:MOST_CANDIDATES]
    )
    return is_answered and same_slot(term, claim, other, source) < 2


def _is_same_statement(term: Term, claim: Reading, other: Term, source: Reading) -> bool:
    """Whether a shared word is more than a coincidence between two different statements."""
    said = {one.key for one in claim.clause_of(term) if one.is_content} - {term.key}
    there = {one.key for one in source.phrase_of(other)} | source.nearby(other).keys()
    anywhere = said & source.by_key.keys()
    return len(anywhere & there) >= _SAME_STATEMENT * len(anywhere)


def _next_keys(term: Term, text: Reading) -> set[str]:
    return {one.key for one in text.phrase_of(term) if one.is_content and one.at > term.at}


def _restates_a_condition(
    negative: Term, its_text: Reading, positive: Term, other_text: Reading
) -> bool:
    """Whether "not X without Y" is put in the other text as "X only with Y" or "X needs Y"."""
    exceptions = [term for term in its_text.clause_of(negative) if term.is_exception]
    clause = other_text.clause_of(positive)
    if not exceptions or any(map(is_denial, clause)):
        return False
    if any(term.word in _LIMITS for term in clause):
        return True
    names_it = any(term.is_content and term.key in other_text.by_key for term in exceptions)
    return names_it and any(term.word in _CONDITIONS or term.force for term in clause)


def _changes_force(term: Term, claim: Reading, other: Term, source: Reading) -> bool:
    if not (term.is_governed and other.force and term.force) or term.force == other.force:
        return False
    if force_named(term) or is_reporting(term.word):
        return False
    rest = [one for one in claim.clause_of(term) if one.is_content and not force_named(one)]
    there = {one.key for one in source.phrase_of(other)}
    is_verbatim = all(one.key in there for one in rest)
    if not (is_verbatim or (other.is_governed and _is_same_statement(term, claim, other, source))):
        return False
    for sides in ((term, claim, other, source), (other, source, term, claim)):
        if sides[0].force == "forbidden" and _restates_a_condition(*sides):
            return False
    if {term.force, other.force} == {"required", "permitted"}:
        both = (*claim.clause_of(term), *source.clause_of(other))
        return not any(one.word in ("only", "solely") for one in both)
    # "Must not disclose" may be "must keep secret", but not when no other word has changed.
    return term.force in _CLASHES[other.force] or (
        is_verbatim
        and "forbidden" in (term.force, other.force)
        and term.is_opposite == other.is_opposite
        and not any(one.word == "only" for one in (*claim.terms, *source.clause_of(other)))
        and not (term.force != "forbidden" and term.is_near_a_negative_word)
        and not (other.force != "forbidden" and other.is_near_a_negative_word)
    )


def _changed_modals(claim: Reading, passage: Reading) -> Iterator[str]:
    """One modal put for another in words that are otherwise copied."""
    modals = [one for one in passage.terms if force_named(one)][:MOST_CANDIDATES]
    for term in filter(force_named, claim.terms):
        slots = {other: same_slot(term, claim, other, passage) for other in modals}
        other = max(slots, key=lambda one: (slots[one], one.force == term.force), default=None)
        if other and slots[other] >= _VERBATIM_SLOT and term.force != other.force:
            yield _both("changes the obligation", term, claim, other, passage)


def _lone_denials(text: Reading, other: Reading) -> Iterator[Term]:
    """A denial whose neighbours the other text copies without it."""
    denials = [term for term in text.terms if is_denial(term)]
    if len(denials) <= sum(map(is_denial, other.terms)):
        return
    copied = other.runs_of_four
    for term in denials:
        around = [text.beside(term, step) for step in (-2, -1, 1, 2)]
        if tuple(one and one.key for one in around) in copied:
            yield term


def _denials_in_other_words(text: Reading, other: Reading) -> Iterator[Term]:
    """A denied word that the other text replaces with one of its own, and doesn't deny."""
    for head in text.content:
        if not head.denied_by or not head.is_negative or head.key in other.by_key:
            continue
        if head.denied_by.word in ("without", "instead") or force_named(head):
            continue
        around = [one for one in text.phrase_of(head) if one.is_content and one is not head]
        shared = [one for one in around if one.key in other.by_key]
        if not shared or len(shared) < _MOSTLY * len(around):
            continue
        twin = counterparts(shared[-1], text, other)[0]
        restated = [one for one in other.phrase_of(twin) if one.is_content]
        stand_ins = [one for one in restated if one.key not in text.by_key]
        if len({one.key for one in shared}) * 2 < len(restated):
            continue
        is_negative = any(
            one.denials_around or one.is_near_a_negative_word or one.word in _LIMITS
            for one in other.clause_of(twin)
        ) or any(one.is_opposite for one in stand_ins)
        if stand_ins and not (is_negative or _restates_a_condition(head, text, twin, other)):
            yield head


def _has_doubt(claim: Reading) -> bool:
    return any(term.word in _DOUBTS for term in claim.terms)


def _both(fault: str, term: Term, claim: Reading, other: Term, source: Reading) -> str:
    return f'The claim {fault}: "{_around(term, claim)}" against "{_around(other, source)}".'


def _around(term: Term, text: Reading) -> str:
    first = min(term.at - 3, term.denied_by.at if term.denied_by else term.at)
    shown = [one for one in text.clause_of(term) if first <= one.at <= term.at + 2]
    return " ".join(one.text for one in shown if one.kind != "mark")
