"""Whether a quoted rule restricts what was asked, so that a person should rule on it."""

import math
import re
from collections.abc import Sequence

from sentinel.decisions.precedent.quotes import Quote
from sentinel.text.words import content_stems

# How English forbids, requires, limits or reserves something. With no model, nothing else can tell.
_RESTRICTS = re.compile(
    r"\b(?:must|shall|should|cannot|not|never|only|no|\w+n['’]t|needs? to|ha(?:ve|s) to"
    r"|prohibit\w*|forbid\w*|requir\w+|mandatory|approv\w+|authori[sz]\w+|permission"
    r"|up to|at (?:least|most)|within|maximum|minimum|limit\w*)\b",
    re.IGNORECASE,
)
# Most handbooks say "must" somewhere near any topic, so the policy has to be well clear of the
# relevance floor. One shared word lifts a short question far above that, and a long one hardly
# at all, so the bar falls with the number of different words.
_FEW_AND_MANY_WORDS = (4, 16)
_MARGIN_FOR_FEW_WORDS = 0.155


def policy_applies(question: str, rules: Sequence[Quote]) -> bool:
    """Whether the leading rules are close to the question, and one of them restricts."""
    if not any(_RESTRICTS.search(rule.text) for rule in rules):
        return False
    few, many = _FEW_AND_MANY_WORDS
    words = max(few, len(set(content_stems(question))))
    bar = _MARGIN_FOR_FEW_WORDS * (1 - math.log(words / few, many / few))
    return max(rule.memory.margin for rule in rules) >= bar
