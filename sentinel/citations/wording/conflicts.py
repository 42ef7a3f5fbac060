"""Where a claim takes another stance than its evidence, in words for the person who reviews it."""

from collections.abc import Iterator, Sequence

from sentinel.citations.wording.conditions import drops_a_condition
from sentinel.citations.wording.obligation import changes_force, swapped_modals
from sentinel.citations.wording.places import Place
from sentinel.citations.wording.polarity import (
    drops_a_doubt,
    is_reversed,
    swaps_roles,
    unmatched_denials,
)
from sentinel.citations.wording.reading import Reading

_FAULTS = {
    "reverses the memory": is_reversed,
    "changes the obligation": changes_force,
    "states what the memory only suspects": drops_a_doubt,
    "leaves out a condition": drops_a_condition,
    "swaps who does what": swaps_roles,
}


def stance_conflicts(claim: Reading, sources: Sequence[Reading]) -> Iterator[str]:
    """Each term is held against the first source that has it, wherever it fits there best."""
    for term in claim.content:
        if source := next((one for one in sources if term.key in one.by_key), None):
            said = Place(term, claim)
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
