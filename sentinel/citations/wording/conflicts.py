"""Where a claim takes another stance than its evidence, in words for the person who reviews it."""

from collections.abc import Iterator, Sequence

from sentinel.citations.wording.conditions import drops_a_condition, widens
from sentinel.citations.wording.lexicon import is_reporting
from sentinel.citations.wording.obligation import (
    changes_force,
    reports_a_duty_as_done,
    swapped_modals,
)
from sentinel.citations.wording.places import Place
from sentinel.citations.wording.polarity import (
    drops_a_doubt,
    is_reversed,
    swaps_roles,
    unmatched_denials,
)
from sentinel.citations.wording.reading import MOST_CANDIDATES, Reading

_FAULTS = {
    "reverses the memory": is_reversed,
    "changes the obligation": changes_force,
    "states what the memory only suspects": drops_a_doubt,
    "leaves out a condition": drops_a_condition,
    "says of all what the memory says of some": widens,
    "reports as done what the memory only requires": reports_a_duty_as_done,
    "swaps who does what": swaps_roles,
}


def stance_conflicts(claim: Reading, sources: Sequence[Reading]) -> Iterator[str]:
    """Each term is held against the first source that has it, wherever it fits there best."""
    for term in claim.content:
        # "The record shows" is no reason to read the wider evidence.
        within = sources[:1] if is_reporting(term.word) else sources
        source = next((one for one in within if term.key in one.by_key), None)
        if source and _may_differ(said := Place(term, claim), source):
            places = said.counterparts_in(source)
            # The "Disclosing Party" takes no stance on disclosing.
            if term.is_titled != places[0].term.is_titled and term.word != places[0].term.word:
                continue
            for fault, is_at_fault in _FAULTS.items():
                if is_at_fault(said, places[0]) and all(is_at_fault(said, at) for at in places[1:]):
                    yield f"The claim {fault}: {said} against {places[0]}."
    passage = sources[0]
    for said, given in swapped_modals(claim, passage):
        yield f"The claim changes the obligation: {said} against {given}."
    for place in unmatched_denials(claim, passage):
        yield f"The claim denies what the memory affirms: {place}."
    for place in unmatched_denials(passage, claim):
        yield f"The claim leaves out the memory's denial: {place}."


def _may_differ(said: Place, source: Reading) -> bool:
    """Finding a term's best counterpart is slow, and needless where every use of it agrees."""
    stance = (said.term.is_negative, said.term.force)
    return source.has_conditions or any(
        (use.is_negative, use.force) != stance
        or use.is_hedged
        or swaps_roles(said, Place(use, source))
        or widens(said, Place(use, source))
        for use in source.by_key[said.term.key][:MOST_CANDIDATES]
    )
