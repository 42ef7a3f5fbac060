"""What is exact in a text (figures, dates, identifiers, names), and whether another gives it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations, takewhile

from sentinel.citations.folding import visible
from sentinel.text.dates import Day, WrittenDate, find_dates
from sentinel.text.figures import Bound, Figure, find_figures
from sentinel.text.identifiers import (
    IDENTIFIER,
    Parts,
    compounds_in,
    parts_of,
    pieces_of,
    record_ids_in,
    without_suffix,
)
from sentinel.text.words import STOP_WORDS, content_stems, split_words, stem

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_DIGIT = re.compile(r"\d")
_NUMBERED_RECORD = re.compile(
    r"\b(?:incident|ticket|finding|case|issue|memory|ADR|INC) (?:no\. |number |id )?(\d{3,})"
    r"(?![\w-]|[.,]\d| (?:second|minute|hour|day|time)s)",
    re.IGNORECASE,
)
_ENDS_IN_A_LABEL = re.compile(r"(?:[A-Z]{2}|[a-z,] [A-Z][a-z]+)[ .]\Z")
# "Each day" and "for an hour" are as often a way of speaking as an amount.
_IDIOM = re.compile(r"\b(?:an?|each|every|per) [a-z ]+$", re.IGNORECASE)
# A capital that the start of a sentence doesn't explain.
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][a-z][^\W\d_]*\b(?![-_]?\d)")
_MOST = 0.7
_SMALL_COUNT = 10
_NOUN_REACH = 30
_MOST_OPERANDS = 20


class Details:
    """The details of some texts, each kind read when first needed."""

    def __init__(self, *texts: str) -> None:
        self.text = "\n".join(map(visible, texts))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(content_stems(self.text))

    def share_in(self, given: "Details") -> float:
        """The share of these words that `given` has too."""
        return len(self.stems & given.stems) / (len(self.stems) or 1)

    def is_an_excerpt_of(self, clause: "Details") -> bool:
        """Whether these are mostly the clause's words, and yet leave many of them out."""
        return self.share_in(clause) >= _MOST > clause.share_in(self)

    def new_dates(self, given: "Details") -> list[str]:
        return [
            self.text[date.start : date.end]
            for date in self._dates
            if not any(map(given._has_day, date.readings))
        ]

    def new_identifiers(self, given: "Details") -> list[str]:
        """Any code with a digit in it, such as eu-west-2 or S3, that `given` lacks."""
        rest = _blanked(self._undated, self._figures)
        codes = (without_suffix(one) for one in compounds_in(rest) if _DIGIT.search(one))
        return [code for code in codes if parts_of(code) not in given._identifiers]

    def new_record_ids(self, given: "Details", known_ids: Iterable[str]) -> list[str]:
        """The ids of records that `given` lacks. Standards and products don't count."""
        named = [(one, one) for one in record_ids_in(self.text, known_ids)]
        named += [(found[0], found[1]) for found in _NUMBERED_RECORD.finditer(self.text)]
        return [written for written, code in named if parts_of(code) not in given._identifiers]

    def new_names(self, given: "Details") -> list[str]:
        """The capitalised words that `given` lacks. An acronym may be a general term, as PII is."""
        names = _NAME.findall(self._undated)
        return [name for name in names if not given.stems.issuperset(content_stems(name))]

    def new_figures(self, given: "Details", cited: "Details") -> Iterator[Figure]:
        """The figures that `given` lacks. A loose one counts only against a rival in `cited`."""
        return (
            figure
            for figure in self._figures
            if not given.has_figure(figure)
            and not _IDIOM.search(figure.text)
            and not (_is_loose(figure) and not self._rivals(figure, cited))
        )

    def repeats_a_figure_of(self, other: "Details") -> bool:
        return any(map(other.has_figure, self._figures))

    def replaced_figure(self, quoted: "Details") -> tuple[str, str] | None:
        """A figure here that stands in for one of `quoted`'s, and that one."""
        for figure in self._figures:
            if not quoted.has_figure(figure) and not _IDIOM.search(figure.text):
                for rival in self._rivals(figure, quoted):
                    if not self.has_figure(rival) and "ago" not in self._words_after(figure)[:1]:
                        return figure.text, rival.text
        return None

    def is_under(self, rule: "Details", *bounds: Bound | None) -> bool:
        """Whether there are figures to compare, and each is under a rule's figure so bounded."""
        compared = [(one, rival) for one in self._figures for rival in self._rivals(one, rule)]
        return bool(compared) and all(
            rival.bound in bounds and one.size < rival.size for one, rival in compared
        )

    def compares(self, rule: "Details", asked: "Details") -> bool:
        """Whether this sets a figure of the asker's beside the rule's own."""
        theirs = [one for one in self._figures if not rule.has_figure(one)]
        return len(theirs) < len(self._figures) and any(map(asked.has_figure, theirs))

    def _rivals(self, figure: Figure, other: "Details") -> list[Figure]:
        """The other text's figures of the same dimension, or that count the same thing."""
        return next((other._by_kind.get(kind, []) for kind in self._kinds(figure)[:1]), [])

    def _kinds(self, figure: Figure) -> list[str]:
        """What a figure measures or, if it has no unit, the words after it."""
        if figure.dimension:
            return [f"in {figure.dimension}"]
        return stem(list(takewhile(lambda word: word not in STOP_WORDS, self._words_after(figure))))

    def _words_after(self, figure: Figure) -> list[str]:
        return split_words(self.text[figure.end : figure.end + _NOUN_REACH])[:2]

    def is_a_label(self, figure: Figure) -> bool:
        """Whether the figure is part of a name, as in "ISO 27001" or "at Tier 2"."""
        before = self.text[max(0, figure.start - _NOUN_REACH) : figure.start]
        return not figure.dimension and bool(_ENDS_IN_A_LABEL.search(before))

    def has_figure(self, figure: Figure) -> bool:
        # A unit may stand apart from its number: "duration (minutes): 57".
        dimensions = self._dimensions_by_number.get(figure.number, ())
        if not figure.dimension and (dimensions or self._has_bare_number(figure)):
            return True
        if None in dimensions:
            return True
        alike = self._figures if figure.dimension or figure.bound else []
        return any(map(figure.is_given_by, alike))

    def _has_bare_number(self, figure: Figure) -> bool:
        """As "incident 2041" is given by INC-2041, and "the 2019 audit" by a date in that year."""
        is_long = figure.number >= 100 and figure.text.isdecimal()
        return is_long and parts_of(figure.text) in self._identifiers

    def works_out(self, figure: Figure) -> bool:
        """Whether the figure is the sum or the difference of two of these."""
        return figure.size in self._sums or figure.number in self._sums

    def _has_day(self, day: Day) -> bool:
        """A date written without its year may take any year that the text gives."""
        years = self._years
        if day.month is None and day.year in years:
            return True
        return any(
            day.month in (None, one.month)
            and day.day in (None, one.day)
            and (day.year in (None, one.year) or (one.year is None and day.year in years))
            for date in self._dates
            for one in date.readings
        )

    @cached_property
    def _years(self) -> set[int]:
        return set(map(int, _YEAR.findall(self.text)))

    @cached_property
    def _dates(self) -> list[WrittenDate]:
        return find_dates(self.text)

    @cached_property
    def _undated(self) -> str:
        return _blanked(self.text, self._dates)

    @cached_property
    def _figures(self) -> list[Figure]:
        return find_figures(self._undated)

    @cached_property
    def _by_kind(self) -> dict[str, list[Figure]]:
        by_kind = defaultdict(list)
        for figure in self._figures:
            for kind in self._kinds(figure):
                by_kind[kind].append(figure)
        return by_kind

    @cached_property
    def _dimensions_by_number(self) -> dict[Fraction, set[str | None]]:
        dimensions = defaultdict(set)
        for figure in self._figures:
            dimensions[figure.number].add(figure.dimension)
        return dimensions

    @cached_property
    def _sums(self) -> set[Fraction]:
        return {
            result
            for one, other in combinations(self._figures[:_MOST_OPERANDS], 2)
            if one.dimension == other.dimension or None in (one.dimension, other.dimension)
            for a, b in ((one.size, other.size), (one.number, other.number))
            for result in (a + b, abs(a - b))
        }

    @cached_property
    def _identifiers(self) -> frozenset[Parts]:
        """A bare number is read with the word before it, so that "ADR 12" gives ADR-12."""
        tokens = IDENTIFIER.findall(self.text)
        return frozenset(
            piece
            for previous, token in set(zip(["", *tokens], tokens, strict=False))
            if not token.isalpha()
            for piece in pieces_of(parts_of(token if token[0].isalpha() else f"{previous} {token}"))
        )


def _is_loose(figure: Figure) -> bool:
    """As in "one of them", "all 3 steps" and "the annual review", which need no source."""
    if figure.dimension:
        return figure.number == 1 and not _DIGIT.search(figure.text)
    return 0 <= figure.number < _SMALL_COUNT and figure.number.denominator == 1


def _blanked(text: str, spans: Iterable[WrittenDate | Figure]) -> str:
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = "|" * (span.end - span.start)
    return "".join(characters)
