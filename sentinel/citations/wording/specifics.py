"""Numbers, dates, names and identifiers that a claim changes or adds."""

from collections.abc import Iterator, Sequence

from sentinel.citations.dates import Day
from sentinel.citations.wording.lexicon import RIVALS, has_ordinary_ending, is_ordinary, words
from sentinel.citations.wording.quantities import unit_named
from sentinel.citations.wording.reading import COPIED_SLOT, MOST_CANDIDATES, Reading, same_slot
from sentinel.citations.wording.terms import Term
from sentinel.text.identifiers import parts_of

_VERBS = words(
    "s is was has had does did will must shall should may can could kept held sent lost took gave "
    "paid made ran told found left got said sold broke won began"
)
_NEARLY_ALL = COPIED_SLOT + 1
_SHORTEST_PREFIX = 5
_LIST_JOINS = words(", and or")


def specific_conflicts(claim: Reading, sources: Sequence[Reading]) -> Iterator[str]:
    """The first source is the passage. The others may add to it, but not replace its own words."""
    passage = sources[0]
    for term in claim.terms:
        if rival := _contrasting(term, claim, passage):
            yield _changed(term, rival)
        if term.kind in ("small", "mark") or (term.kind == "word" and not _has_capital(term)):
            continue
        if _is_copied(term, claim, passage):
            continue
        is_given = any(is_given_by(term, claim, source, sources) for source in sources)
        if rival := _displaced(term, claim, passage, is_given):
            yield _changed(term, rival)
        elif not is_given and _must_be_given(term, claim):
            yield f'The claim says "{term.text}", which the memory doesn\'t.'


def _is_copied(term: Term, claim: Reading, passage: Reading) -> bool:
    return any(
        (other.quantity, other.days) == (term.quantity, term.days)
        and same_slot(term, claim, other, passage) >= COPIED_SLOT
        for other in passage.by_key.get(term.key, [])[:MOST_CANDIDATES]
    )


def _changed(term: Term, rival: Term) -> str:
    return f'The claim says "{term.text}" where the memory says "{rival.text}".'


def is_given_by(term: Term, claim: Reading, source: Reading, sources: Sequence[Reading]) -> bool:
    if term.kind == "date":
        years = (one.calendar for one in sources)
        return source.calendar.holds(term.days, years)
    if term.kind == "identifier":
        return parts_of(term.text) in source.labels
    if term.kind == "quantity":
        return _is_quantity_given(term, claim, source)
    if term.key in source.by_key or (term.word,) in source.labels:
        return True
    if term.is_acronym:
        return term.text.removesuffix("s").casefold() in source.spelled_out
    if term in spelled_out_terms(claim, source):
        return True
    return _has_capital(term) and any(
        _is_shortened(term, other) for other in source.by_kind.get("word", [])
    )


def spelled_out_terms(claim: Reading, source: Reading) -> list[Term]:
    """The claim's words that spell out one of the source's acronyms."""
    unexplained = (acronym for acronym in source.acronyms if acronym not in source.spelled_out)
    return [term for acronym in unexplained for term in claim.spelled_out.get(acronym, [])]


def _is_shortened(term: Term, other: Term) -> bool:
    """Postgres for PostgreSQL, or German for Germany."""
    short, long = sorted((term.word, other.word), key=len)
    return len(short) >= _SHORTEST_PREFIX and len(long) - len(short) <= 2 and long.startswith(short)


def _is_quantity_given(term: Term, claim: Reading, source: Reading) -> bool:
    if any(_same_quantity(term, claim, one, source) for one in source.by_kind.get("quantity", [])):
        return True
    previous = claim.beside(term, -1)
    if previous and previous.kind == "word" and term.text[0].isdigit():
        label = parts_of(f"{previous.text} {term.text}")
        if label in source.labels or (len(term.text) > 2 and label[-1:] in source.labels):
            return True
    is_year = len(term.text) == 4 and term.text.isdecimal()
    return is_year and source.calendar.holds((Day(int(term.text), None, None),))


def _same_quantity(term: Term, claim: Reading, other: Term, source: Reading) -> bool:
    said, given = term.quantity, other.quantity
    if not said or not given:
        return False
    if said.opposes(given) and _is_denied(term) == _is_denied(other):
        return False
    if said.is_given_by(given):
        return True
    if said.figure != given.figure or bool(said.dimension) == bool(given.dimension):
        return False
    # The unit may stand apart from its figure: "5 to 10 days", "duration (minutes): 57".
    bare, text, measured = (other, source, said) if said.dimension else (term, claim, given)
    for near in text.terms[max(0, bare.at - 4) : bare.at + 4]:
        amount = near.quantity
        if amount and amount.dimension and amount.figure:
            unit = (amount.dimension, amount.size / amount.figure)
            if unit[0] == measured.dimension and unit[1] * measured.figure == measured.size:
                return True
        elif (named := unit_named(near.word)) and named[1] * measured.figure == measured.size:
            return True
    following = text.beside(bare, 1)
    return bare is term and not (following and following.kind == "word")


def _is_denied(term: Term) -> bool:
    return bool(term.denials_around) or term.force == "forbidden"


def _must_be_given(term: Term, claim: Reading) -> bool:
    if term.kind != "word":
        return term.word.rpartition(" ")[2] != "one"
    if term.is_acronym or (" " not in term.text and not term.text[1:].islower()):
        return not is_ordinary(term.word) or len(term.text) <= 3
    if is_ordinary(term.word) or has_ordinary_ending(term.word):
        return False
    previous, following = claim.beside(term, -1), claim.beside(term, 1)
    if not term.opens_sentence and not (previous and previous.text == ":"):
        return True
    # Any word takes a capital at the start, but few that aren't names stand alone before a verb.
    if not following or term.word.endswith("s"):
        return False
    return following.word in _VERBS or following.word.endswith("ed") or _has_capital(following)


def _displaced(term: Term, claim: Reading, passage: Reading, is_given: bool) -> Term | None:
    """The passage's own term of this kind, if the claim puts another in its place."""
    alike = [one for one in passage.by_kind.get(term.kind, []) if _are_alike(term, one)]
    same = [one for one in alike if _are_same(term, claim, one, passage)][:MOST_CANDIDATES]
    if term.kind == "word":
        same = same or passage.by_key.get(term.key, [])[:MOST_CANDIDATES]
    own_slot = max((same_slot(term, claim, one, passage) for one in same), default=0)
    if own_slot >= COPIED_SLOT or (not same and is_given_by(term, claim, passage, [passage])):
        return None
    rivals = [one for one in alike[: 10 * MOST_CANDIDATES] if one not in same]
    for rival in sorted(rivals, key=lambda one: -same_slot(term, claim, one, passage))[:3]:
        slot = same_slot(term, claim, rival, passage)
        is_dropped = not is_given_by(rival, passage, claim, [claim])
        if same:
            needed = 3 if _must_be_given(term, claim) else _NEARLY_ALL
            is_swapped = slot >= max(needed, own_slot + 2) and not _share_a_list(
                rival, same, passage
            )
            if is_swapped or (is_dropped and _belongs_to(rival, term, claim, same, passage)):
                return rival
            continue
        if is_dropped and not is_given and _label_the_same_noun(term, claim, rival, passage):
            return rival
        if (is_dropped or slot >= _NEARLY_ALL) and slot >= _slot_needed(
            term, claim, rival, is_given
        ):
            return rival
    return None


def _label_the_same_noun(term: Term, claim: Reading, rival: Term, passage: Reading) -> bool:
    """As "Legal" and "Security" do in "the Legal team" and "the Security team"."""
    noun, its_noun = claim.beside(term, 1), passage.beside(rival, 1)
    if not (noun and its_noun and term.is_titled and rival.is_titled):
        return False
    return noun.kind == "word" and noun.text.islower() and noun.key == its_noun.key


def _slot_needed(term: Term, claim: Reading, rival: Term, is_given: bool) -> int:
    """The less sure it is that two terms are names, the more their neighbours must agree."""
    if term.kind != "word":
        if not is_given:
            return 0 if _must_be_given(term, claim) else 2
        return 0 if term.quantity and term.quantity.dimension else 2
    if is_ordinary(term.word) or is_ordinary(rival.word) or has_ordinary_ending(rival.word):
        return _NEARLY_ALL
    if has_ordinary_ending(term.word):
        return 4
    return 2 if is_given or not _must_be_given(term, claim) else 1


def _are_alike(term: Term, other: Term) -> bool:
    if term.quantity and other.quantity:
        return term.quantity.dimension == other.quantity.dimension
    return term.kind != "word" or _has_capital(other)


def _are_same(term: Term, claim: Reading, other: Term, passage: Reading) -> bool:
    if term.kind == "date":
        return any(a.agrees_with(b) for a in term.days for b in other.days)
    return _same_quantity(term, claim, other, passage) if term.quantity else term.key == other.key


def _share_a_list(rival: Term, same: list[Term], passage: Reading) -> bool:
    first, last = sorted((rival.at, min(same, key=lambda one: abs(one.at - rival.at)).at))
    between = passage.terms[first + 1 : last]
    return all(one.word in _LIST_JOINS or _has_capital(one) for one in between)


def _belongs_to(rival: Term, term: Term, claim: Reading, same: list[Term], text: Reading) -> bool:
    """Whether the claim's figure is the passage's, but was said there of something else."""
    if not term.quantity or not term.quantity.dimension:
        return False
    said = _subject(term, claim)
    theirs = _subject(rival, text)
    own = set().union(*(_subject(one, text) for one in same))
    return bool(said & (theirs - own)) and bool(own - theirs) and not said & (own - theirs)


def _subject(term: Term, text: Reading) -> set[str]:
    return {one.key for one in text.phrase_of(term) if one.kind == "word"}


def _contrasting(term: Term, claim: Reading, passage: Reading) -> Term | None:
    """A word of the passage that the claim swaps for its rival: "staging" for "production"."""
    choices = RIVALS.get(term.meaning)
    if not choices or term.meaning in passage.by_meaning:
        return None
    for meaning in sorted(choices - claim.by_meaning.keys()):
        for rival in passage.by_meaning.get(meaning, [])[:MOST_CANDIDATES]:
            if same_slot(term, claim, rival, passage) >= 3:
                return rival
            if _qualify_the_same_word(term, claim, rival, passage):
                return rival
    return None


def _qualify_the_same_word(term: Term, claim: Reading, rival: Term, passage: Reading) -> bool:
    """As "verbal" and "written" do in "verbal consent" and "written consent"."""
    noun, its_noun = claim.beside(term, 1), passage.beside(rival, 1)
    if not (noun and its_noun) or term.word.endswith(("s", "ed", "ing")):
        return False
    return term.kind == noun.kind == "word" and noun.word == its_noun.word


def _has_capital(term: Term) -> bool:
    return term.kind == "word" and term.text != term.text.lower()
