"""What a Word paragraph inherits from its styles, and the number that its list gives it."""

import re
from collections.abc import Iterable
from typing import Any

from sentinel.imports.formats.blocks import BULLET, numeral

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LEVELS = 9
_USUAL_INDENT = 720
_LONGEST_MARKER = 60
_LONGEST_INHERITANCE = 20


def value_of(properties: Any, path: str, attribute: str = "val") -> str | None:
    found = None if properties is None else properties.find(W + path.replace("/", f"/{W}"))
    return None if found is None else found.get(W + attribute)


def number_of(
    inherited: Iterable[Any], path: str, attribute: str = "val", *, default: int = 0
) -> int:
    """A whole number from the first of these sets of properties that has it."""
    for properties in inherited:
        if re.fullmatch(r"-?\d{1,9}", value := value_of(properties, path, attribute) or ""):
            return int(value)
    return default


def is_on(inherited: Iterable[Any], name: str) -> bool:
    """A switch, from the first of these sets of properties that has it."""
    for properties in inherited:
        if properties is not None and (found := properties.find(W + name)) is not None:
            return found.get(f"{W}val") not in ("0", "false", "off")
    return False


class Styles:
    def __init__(self, part: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in part.iter(f"{W}style")}
        self._styles.pop(None, None)
        self._inherited: dict[tuple[str | None, str], list[Any]] = {}

    def name(self, style_id: str | None) -> str:
        return (value_of(self._styles.get(style_id), "name") or "").lower()

    def properties(self, style_id: str | None, kind: str) -> list[Any]:
        """The `pPr` or `rPr` of a style and of those that it is based on, nearest first."""
        if (key := (style_id, kind)) not in self._inherited:
            found: list[Any] = []
            while (style := self._styles.get(style_id)) is not None:
                found.append(style.find(W + kind))
                style_id = value_of(style, "basedOn") if len(found) < _LONGEST_INHERITANCE else None
            self._inherited[key] = found
        return self._inherited[key]


class Numbering:
    """Counts a document's numbered paragraphs, in order. Word stores no number, only the rules."""

    def __init__(self, parts: list[Any], styles: Styles) -> None:
        self._styles = styles
        self._lists = {num.get(f"{W}numId"): num for part in parts for num in part.iter(f"{W}num")}
        self._schemes = {
            scheme.get(f"{W}abstractNumId"): scheme
            for part in parts
            for scheme in part.iter(f"{W}abstractNum")
        }
        # Lists of one scheme count on from each other, unless one says where it starts.
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[int, int]] = set()

    def next_marker(self, properties: list[Any], style_id: str | None) -> tuple[str, int]:
        """A paragraph's bullet or number, if it has one, and its indent."""
        list_id = number_of(properties, "numPr/numId")
        scheme_id, levels, starts = self._rules(list_id)
        of_style = [at for at, rule in levels.items() if style_id == value_of(rule, "pStyle")]
        usual_level = of_style[0] if style_id and of_style else 0
        level = number_of(properties, "numPr/ilvl", default=usual_level)
        if (rule := levels.get(level)) is None:
            indent = _indent(properties)
            return "", indent + _LEVELS if indent > 0 else 0

        counts = self._counts.setdefault(scheme_id, {})
        if level in starts and (list_id, level) not in self._begun:
            self._begun.add((list_id, level))
            counts.pop(level, None)
        for at in range(level + 1):
            if at not in counts:
                counts[at] = starts.get(at, number_of([levels.get(at)], "start", default=1))
            elif at == level:
                counts[at] += 1
        for deeper in range(level + 1, _LEVELS):
            if level < number_of([levels.get(deeper)], "lvlRestart", default=_LEVELS):
                counts.pop(deeper, None)

        indent = _indent([properties[0], rule.find(f"{W}pPr"), *properties[1:]])
        return _marker(levels, counts, level), (indent or _USUAL_INDENT * (level + 1)) + level

    def _rules(self, list_id: int) -> tuple[str | None, dict[int, Any], dict[int, int]]:
        """A list's scheme, the rule for each of its levels, and the levels that it restarts."""
        if (own := self._lists.get(str(list_id))) is None:
            return None, {}, {}
        scheme_id = value_of(own, "abstractNumId")
        if linked_style := value_of(self._schemes.get(scheme_id), "numStyleLink"):
            linked = number_of(self._styles.properties(linked_style, "pPr"), "numPr/numId")
            scheme_id = value_of(self._lists.get(str(linked)), "abstractNumId")
        levels = {
            int(rule.get(f"{W}ilvl", 0)) % _LEVELS: rule
            for holder in (self._schemes.get(scheme_id), own)
            if holder is not None
            for rule in holder.iter(f"{W}lvl")
        }
        starts = {
            int(override.get(f"{W}ilvl", 0)): number_of([override], "startOverride")
            for override in own.iter(f"{W}lvlOverride")
            if value_of(override, "startOverride")
        }
        return scheme_id, levels, starts


def _indent(properties: list[Any]) -> int:
    return number_of(properties, "ind", "left") or number_of(properties, "ind", "start")


def _marker(levels: dict[int, Any], counts: dict[int, int], level: int) -> str:
    rule = levels[level]
    pattern = (value_of(rule, "lvlText") or "")[:_LONGEST_MARKER]
    if value_of(rule, "numFmt") == "bullet":
        # Forms use a tick box as their bullet.
        return pattern if pattern in ("☐", "☑", "☒") else BULLET

    def number(place: re.Match[str]) -> str:
        at = int(place[1]) - 1
        style = "decimal" if is_on([rule], "isLgl") else value_of(levels.get(at), "numFmt") or ""
        written = numeral(counts.get(at, 1), _NUMERALS.get(style, "1"))
        return "" if style == "none" else written.zfill(2 if style == "decimalZero" else 1)

    return re.sub(r"%([1-9])", number, pattern).strip()
