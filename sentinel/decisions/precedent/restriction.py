"""Whether a quoted rule restricts what was asked, so that a person should rule on it."""

import math
import re
from collections.abc import Sequence

from sentinel.decisions.precedent.quotes import Quote
from sentinel.text.excerpts import ExcerptedMemory
from sentinel.text.figures import find_figures
from sentinel.text.words import content_stems

# How English forbids, requires or reserves something. With no model, nothing else can tell.
_RESTRICTS = re.compile(
    r"\b(?:must|shall|should|cannot|not|never|only|no|\w+n['’]t|needs? to|ha(?:ve|s) to"
    r"|prohibit\w*|forbid\w*|requir\w+|mandatory|approv\w+|authori[sz]\w+|permission)\b",
    re.IGNORECASE,
)
# Most handbooks say "must" somewhere near any topic, so the policy has to be well clear of the
# relevance floor. One shared word lifts a short question far above that, and a long one hardly
# at all, so the bar falls to nothing as the number of different words rises.
_FEW_AND_MANY_WORDS = (4, 10)
_MARGIN_FOR_FEW_WORDS = 0.22
# A chance match is less likely to lead where only a few clauses matched at all.
_FEW_MATCHES = 20


def policy_applies(
    question: str, rules: Sequence[Quote], history: Sequence[ExcerptedMemory]
) -> bool:
    """Whether the leading rules are close to the question, and one of them restricts."""
    if not any(_restricts(rule.text) for rule in rules):
        return False
    few, many = _FEW_AND_MANY_WORDS
    words = max(few, len(set(content_stems(question))))
    bar = _MARGIN_FOR_FEW_WORDS * (1 - math.log(words / few, many / few))
    if sum(len(memory.matches) for memory in history) < _FEW_MATCHES:
        bar /= 2
    return max(rule.memory.margin for rule in rules) >= bar


def _restricts(text: str) -> bool:
    """An amount in a policy is a limit or a deadline, even in a table with no verb."""
    return bool(_RESTRICTS.search(text)) or any(one.dimension for one in find_figures(text))
