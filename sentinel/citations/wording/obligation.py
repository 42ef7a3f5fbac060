"""Claims that require what the memory only permits, or the reverse."""

from collections.abc import Iterator

from sentinel.citations.wording.conditions import ONLY, says_it_the_other_way
from sentinel.citations.wording.lexicon import is_reporting, words
from sentinel.citations.wording.places import Place, content_keys, is_same_statement
from sentinel.citations.wording.reading import COPIED_SLOT, MOST_CANDIDATES, Reading, same_slot
from sentinel.citations.wording.stance import force_named
from sentinel.citations.wording.terms import Force

# What a claim may not make of each force.
_CLASHES: dict[Force, tuple[Force, ...]] = {
    "required": ("permitted", "optional"),
    "advised": ("required", "permitted", "optional"),
    "permitted": ("required", "advised", "forbidden"),
    "optional": ("required", "advised", "forbidden"),
    "forbidden": ("permitted", "optional"),
}
# Softening "must" to "should" is how people talk; softening it to "recommended" is not.
_LOOSE_MUST = frozenset(["should"])
_PAST = words("was were been")
_PAST_DUTY = _PAST | words("had did")
_PRESENT = words("is are be being")


def changes_force(said: Place, given: Place) -> bool:
    new, old = said.term.force, given.term.force
    if not (said.term.is_governed and new and old) or new == old:
        return False
    if force_named(said.term) or is_reporting(said.term.word):
        return False
    own = [term for term in said.clause if not (force_named(term) or is_reporting(term.word))]
    is_copied = content_keys(own) <= content_keys(one for one in given.clause if one.force == old)
    if not (is_copied or (given.term.is_governed and is_same_statement(said, given))):
        return False
    forbidding, other = (said, given) if new == "forbidden" else (given, said)
    if "forbidden" in (new, old) and says_it_the_other_way(forbidding, other):
        return False
    is_limited = said.clause_has(ONLY) or given.clause_has(ONLY)
    if {new, old} == {"required", "permitted"}:
        return not is_limited
    if (old, new) == ("required", "advised"):
        return not said.clause_has(_LOOSE_MUST)
    # "Must not disclose" may be "must keep secret", but not when no other word has changed.
    return new in _CLASHES[old] or (
        is_copied
        and "forbidden" in (new, old)
        and said.term.is_opposite == given.term.is_opposite
        and not (is_limited or other.term.is_near_a_negative_word)
    )


def reports_a_duty_as_done(said: Place, given: Place) -> bool:
    """Whether "the CFO approved it" is put for "it requires the CFO's approval"."""
    if not given.term.is_governed or given.term.force not in ("required", "advised"):
        return False
    if not said.term.word.endswith("ed") or said.term.phrase != said.text.terms[0].phrase:
        return False
    if any(force_named(term) or is_reporting(term.word) for term in said.text.terms):
        return False
    # "Had to restore it" tells of something that was done.
    if given.clause_has(_PAST_DUTY) or any(
        one.word.endswith("ed") for one in given.text.terms if force_named(one)
    ):
        return False
    before = {term.word for term in said.phrase if term.at < said.term.at}
    following = said.text.beside(said.term, 1)
    is_active = following is not None and following.word in ("the", "a", "an", "its", "their")
    return before.isdisjoint(_PRESENT) and (is_active or not before.isdisjoint(_PAST))


def swapped_modals(claim: Reading, passage: Reading) -> Iterator[tuple[Place, Place]]:
    """One modal put for another in words that are otherwise copied."""
    modals = [term for term in passage.terms if force_named(term)][:MOST_CANDIDATES]
    for term in filter(force_named, claim.terms):
        slots = {other: same_slot(term, claim, other, passage) for other in modals}
        other = max(slots, key=lambda one: (slots[one], one.force == term.force), default=None)
        if other and slots[other] >= COPIED_SLOT and term.force != other.force:
            yield Place(term, claim), Place(other, passage)
