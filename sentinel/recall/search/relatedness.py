"""The relevance floor: whether a passage belongs in a decision's history at all."""

import math

import numpy as np
from numpy.typing import NDArray

# The more passages there are, the closer the best of them comes by chance.
_LOG10_PASSAGES = (1.0, 3.5, 5.0)
_CLOSE = (0.23, 0.37, 0.40)
# One word in common ("Friday") lifts the cosine of two texts on different subjects.
_CLOSE_WITH_ONE_WORD = 0.30
_CLOSE_WITH_WORDS = 0.45
_MOST_OF_THE_QUERY = 0.75
_ENOUGH_WITHOUT_MEANING = 0.15


def is_related(
    *,
    closeness: NDArray[np.float32] | None,
    shared_terms: NDArray[np.intp],
    shared_weight: NDArray[np.float32],
    passages: int,
) -> NDArray[np.bool_]:
    """One answer for each passage.

    `closeness` is the cosine above chance, or None where the model can't read the query.
    `shared_weight` is the part of the query's term weight that the passage holds, 0 to 1.
    """
    has_most = shared_weight >= _MOST_OF_THE_QUERY
    has_several = shared_terms > 1
    if closeness is None:
        return has_most | has_several & (shared_weight >= _ENOUGH_WITHOUT_MEANING)
    close = float(np.interp(math.log10(passages), _LOG10_PASSAGES, _CLOSE))
    is_close = closeness >= np.where(shared_terms == 1, max(close, _CLOSE_WITH_ONE_WORD), close)
    is_both = has_several & (closeness + shared_weight / 2 >= _CLOSE_WITH_WORDS)
    related: NDArray[np.bool_] = has_most | is_close | is_both
    return related
