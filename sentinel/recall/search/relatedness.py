"""The relevance floor: whether a passage belongs in a decision's history at all."""

import math

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.vectors import Floats

# The more passages there are, the closer the best of them comes by chance.
_LOG10_PASSAGES = (1.0, 2.5, 3.5, 5.0)
_CLOSE = (0.20, 0.30, 0.39, 0.43)
# One word in common ("Friday") lifts the cosine of two texts on different subjects.
_CLOSE_WITH_ONE_WORD = 0.29
_CLOSE_WITH_WORDS = 0.43
_MOST_OF_THE_QUERY = 0.75
_ENOUGH_WITHOUT_MEANING = 0.15
# Once a question is known to be about the history, a model sifts better than a floor does.
_LOWER_BESIDE_A_MATCH = 0.08
# Each word of a question beyond these few dilutes its cosine with the rule that governs it.
# With fewer, one loosely related word makes much of the cosine, so the floor is a little higher.
_UNDILUTED_TERMS = 4
_FEWEST_TERMS = 3
# A passage that names the question's subject clears even that.
MARGIN_OF_THE_SUBJECT = 0.03
_DILUTION = 0.1


def above_floor(
    *,
    closeness: Floats | None,
    shared_terms: NDArray[np.intp],
    shared_weight: Floats,
    passages: int,
) -> Floats:
    """How far each passage is above the floor, as a cosine. It is related from 0 up.

    `closeness` is the calibrated cosine, or None where the model can't read the query.
    `shared_weight` is the part of the query's term weight that the passage holds, 0 to 1.
    """
    has_several = shared_terms > 1
    if closeness is None:
        enough = np.where(has_several, _ENOUGH_WITHOUT_MEANING, _MOST_OF_THE_QUERY)
        return np.asarray(shared_weight - enough, np.float32)
    close = float(np.interp(math.log10(passages or 1), _LOG10_PASSAGES, _CLOSE))
    by_meaning = closeness - np.where(shared_terms == 1, max(close, _CLOSE_WITH_ONE_WORD), close)
    by_both = closeness + has_several * shared_weight / 2 - _CLOSE_WITH_WORDS
    margins: Floats = np.maximum(
        np.maximum(by_meaning, by_both), shared_weight - _MOST_OF_THE_QUERY
    )
    return margins


def admitted_to_history(margins: Floats, question_terms: int) -> NDArray[np.bool_]:
    """Which passages a history may draw on, given how far each is above the floor."""
    diluted = _DILUTION * math.log(max(question_terms, _FEWEST_TERMS) / _UNDILUTED_TERMS)
    is_on_topic = margins.max() >= -min(diluted, _LOWER_BESIDE_A_MATCH)
    return margins >= (-_LOWER_BESIDE_A_MATCH if is_on_topic else math.inf)
