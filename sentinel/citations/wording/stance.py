"""Which terms of a sentence are denied, required, permitted or only suspected."""

from collections.abc import Iterator
from itertools import groupby

from sentinel.citations.wording.lexicon import keys, meaning_of, words
from sentinel.citations.wording.terms import Force, Term

_DENIALS = words(
    "not no never none neither nor nobody nothing nowhere unable "
    "nicht kein keine keinen nie niemals pas jamais aucun aucune nunca não niet geen не нет "
    "不 未 没 沒 无 無 勿 禁"
)
# These deny only what follows them.
_ABSENCES = words("without instead ohne sans")
_EXCEPTIONS = words("without unless until except before save")
_TURNING_WORDS = _DENIALS | _ABSENCES | _EXCEPTIONS
_FAILURES = keys("fail refuse")
_LACKS = keys("lack absence")
# Words that say "not" in other ways, and so may stand for a denial in the other text.
_NEGATIVE_SENSE = keys(
    "avoid prevent block miss missing lack absence neglect forgot outage down ignore skip bypass "
    "free refrain withhold withheld revoke cancel abandon drop break against rule suspend"
)
_NEGATIVE_MEANINGS = frozenset(
    map(
        meaning_of,
        [
            "forbid",
            "reject",
            "optional",
            "fail",
            "exclude",
            "stop",
            "disable",
            "offline",
            "remove",
            "lose",
        ],
    )
)
# A denial passes through these to what they introduce: "no evidence that data was taken".
_SEE_THROUGH = keys(
    "able allow require evidence indication sign proof believe think appear seem find true case "
    "expect intend plan want try attempt know reason confirm show way possible"
)
_NEW_CLAUSE = words("; | — - – but whereas while because although though so therefore")
_SUBORDINATE = words(
    "that which who whose when whenever if where unless until since after before ("
)
_NEW_PHRASE = words(", : ) and or nor") | _SUBORDINATE
_OPENS_A_STATEMENT = words(
    "is are was were has have had do does did will must shall should may can could would "
    "it they we he she there then the no not never"
)
_FORCES: dict[str, Force] = {
    **dict.fromkeys(("must", "shall", "muss", "müssen", "doit", "debe", "须"), "required"),
    **dict.fromkeys(("should", "ought", "recommended", "recommends", "encouraged"), "advised"),
    **dict.fromkeys(("may", "can", "might", "darf", "dürfen", "peut", "puede"), "permitted"),
}
_FORCE_MEANINGS: dict[tuple[str, bool], Force] = {
    meaning_of("require"): "required",
    meaning_of("optional"): "optional",
    meaning_of("allow"): "permitted",
    meaning_of("forbid"): "forbidden",
}
_COMPARATIVES = words("longer later more less fewer earlier")
_VIOLATES = words("violate violates breaches")
_BE = words("is are was were be not")
_HEDGES = words("might possibly potentially allegedly suspected probably perhaps")
# No denial or modal reaches further than this many terms.
MOST_SCOPE = 60


def mark_stance(sentence: list[Term]) -> None:
    _divide(sentence)
    for _, terms in groupby(sentence, key=lambda term: term.clause):
        clause = list(terms)
        for at, term in enumerate(clause):
            if term.is_opposite or term.word in _TURNING_WORDS or term.key in _NEGATIVE_SENSE:
                before = clause[max(0, at - MOST_SCOPE) : at]
                _mark_denial(before, term, clause[at + 1 : at + MOST_SCOPE])
        _mark_exceptions(clause)
        _mark_force(clause)


def is_denial(term: Term) -> bool:
    return term.word in _DENIALS or term.word in _ABSENCES


def can_turn_a_statement(word: str) -> bool:
    """Whether a word, in lower case, may deny, doubt, limit or oblige the words around it."""
    meaning = meaning_of(word)
    is_listed = word in _TURNING_WORDS or word in _HEDGES or word in _FORCES
    return (
        is_listed
        or meaning.is_opposite
        or meaning.key in _NEGATIVE_SENSE
        or meaning in _FORCE_MEANINGS
    )


def _divide(sentence: list[Term]) -> None:
    """Numbers each clause and phrase by the position of its first term."""
    clause = phrase = sentence[0].at
    has_verb = False
    for term, following in zip(sentence, [*sentence[1:], sentence[-1]], strict=True):
        word, next_word = term.word, following.word
        opens_statement = next_word in _OPENS_A_STATEMENT or next_word.endswith("ed")
        if word in _NEW_CLAUSE or (word == "and" and has_verb and opens_statement):
            clause, has_verb = term.at, False
        if word in _NEW_PHRASE or clause == term.at:
            phrase = term.at
        has_verb |= (word in _OPENS_A_STATEMENT and word != "the") or word.endswith("ed")
        term.clause, term.phrase = clause, phrase


def _mark_denial(before: list[Term], term: Term, after: list[Term]) -> None:
    word = term.word
    next_word = after[0].word if after else ""
    fails_to = term.key in _FAILURES and next_word == "to" and term.is_opposite
    is_absence = word in _ABSENCES or term.key in _LACKS
    if word == "no" and next_word in _COMPARATIVES:
        for one in (*before, *after):
            one.is_near_a_negative_word = True
    elif word in _DENIALS or fails_to or is_absence:
        if fails_to:
            term.is_content = False
        subject = [] if is_absence else _own_part(before)
        heads = (
            list(_heads(_past_an_aside(after))) or [one for one in subject if one.is_content][-1:]
        )
        for head in heads:
            is_doubled = head.denied_by and head.denied_by.word in _DENIALS and fails_to
            head.denied_by = None if is_doubled else head.denied_by or term
        if word != "nor" or not any(one.denials_around for one in before):
            for one in (*subject, term, *after):
                one.denials_around += 1
    elif term.key in _NEGATIVE_SENSE or (term.key, term.is_opposite) in _NEGATIVE_MEANINGS:
        for one in _near_a_negative_word(before, term, after):
            one.is_near_a_negative_word = True


def _near_a_negative_word(before: list[Term], term: Term, after: list[Term]) -> list[Term]:
    """ "To avoid outages, we test backups" says nothing against testing."""
    is_predicate = any(one.word in _BE for one in before[-2:])
    subject = _own_part(before) if is_predicate else before[-3:]
    if is_predicate or force_named(term):
        return [*subject, *after]
    return [one for one in (*subject, *after) if one.phrase == term.phrase]


def _mark_exceptions(clause: list[Term]) -> None:
    """What follows "without" or "unless" in a clause that is negative already."""
    is_open = False
    is_a_violation = any(term.word in _VIOLATES for term in clause)
    for term in clause:
        term.is_exception = is_open
        is_denied = term.denials_around > (term.word in _ABSENCES) or term.is_near_a_negative_word
        is_denied |= is_a_violation
        is_open |= term.word in _EXCEPTIONS and is_denied


def _own_part(before: list[Term]) -> list[Term]:
    """A denial in a subordinate clause doesn't reach back to the main one."""
    start, is_closed = 0, False
    for at in reversed(range(len(before))):
        is_closed |= before[at].word in (",", ")")
        if before[at].word in _SUBORDINATE and not is_closed:
            start = at
            break
    return before[start:]


def _past_an_aside(after: list[Term]) -> list[Term]:
    """ "Must not, without consent, disclose" denies "disclose"."""
    if after and after[0].word == ",":
        closing = next((at for at, term in enumerate(after) if at and term.word == ","), -1)
        return after[closing + 1 :]
    return after


def _heads(after: list[Term]) -> Iterator[Term]:
    """The first word that a denial governs, and that of each alternative listed with it."""
    is_wanted = True
    for at, term in enumerate(after):
        if is_wanted and term.is_content:
            yield term
            is_adverb = term.word.endswith("ly") and not term.word.endswith("ply")
            is_wanted = is_adverb or term.key in _SEE_THROUGH
        elif not is_wanted and (term.word in _SUBORDINATE or term.word in _TURNING_WORDS):
            return
        elif term.word == "or" or (term.word == "," and _is_in_a_list(after[at + 1 :])):
            is_wanted = True


def _is_in_a_list(rest: list[Term]) -> bool:
    for term in rest:
        if term.word == "or":
            return True
        if term.word in _OPENS_A_STATEMENT or term.word in _SUBORDINATE:
            break
    return False


def force_named(term: Term) -> Force | None:
    if term.word.startswith(("requirement", "obligation", "prevent")):
        return None
    return _FORCES.get(term.word) or _FORCE_MEANINGS.get((term.key, term.is_opposite))


def _mark_force(clause: list[Term]) -> None:
    force: Force | None = None
    unmarked: list[Term] = []
    for at, term in enumerate(clause):
        following = clause[at + 1 : at + 4]
        if named := force_named(term):
            is_denied = term.denied_by or any(one.word in _DENIALS for one in following[:1])
            opens_with_no = any(one.word in ("no", "neither", "nobody") for one in unmarked[:2])
            force = _denied(named, term) if is_denied or opens_with_no else named
            for one in unmarked:
                one.force = force
            unmarked = []
            governed = list(_heads(_past_an_aside(clause[at + 1 : at + MOST_SCOPE])))
            if not governed or clause[at - 1].word in _BE:
                governed += [one for one in clause[max(0, at - 8) : at] if one.is_content]
            for one in governed:
                one.is_governed = True
        elif term.word in _SUBORDINATE and term.word not in ("(", "that"):
            force, unmarked = None, []
        term.force = force
        if force is None:
            unmarked.append(term)
        may_have = term.word in ("may", "could") and following and following[0].word == "have"
        if may_have or term.word in _HEDGES:
            for one in [one for one in clause[at + 1 : at + 6] if one.is_content][:1]:
                one.is_hedged = True


def _denied(force: Force, term: Term) -> Force:
    """ "Must not" forbids, but "not required" and "need not" leave a choice."""
    if term.word in _FORCES:
        return "forbidden"
    reverse: dict[Force, Force] = {
        "required": "optional",
        "optional": "required",
        "forbidden": "permitted",
    }
    return reverse.get(force, "forbidden")
