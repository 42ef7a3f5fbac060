"""What a page's own styles hide, strike out, embolden or number."""

import re
from typing import Any

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset)[^;]*+;?", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"[a-z\d]*+(?:[.#][\w-]++)?", re.IGNORECASE)
_NUMERALS = {
    **{"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"},
    **{"lower-roman": "i", "upper-roman": "I", "decimal": "1"},
}
_PROPERTIES = frozenset(
    {"display", "visibility", "font-weight", "list-style", "list-style-type"}
    | {"text-decoration", "text-decoration-line"}
)
# Folded or ticked off, but a reader still sees it as part of the page.
_STILL_READ = frozenset({"expand-content", "tab-pane", "collapse", "to-do-children-checked"})


class StyleSheet:
    """The rules of a page's `<style>` elements that select by one tag, class or id."""

    def __init__(self, page: Any) -> None:
        self._rules: dict[str, dict[str, str]] = {}
        for sheet in page.iter("style"):
            if sheet.get("media", "screen").strip() != "print":
                self._add_rules(_COMMENT.sub("", sheet.text or ""))

    def is_unseen(self, element: Any) -> bool:
        if element.tag in ("del", "s", "strike") or element.get("hidden") in ("", "hidden"):
            return True
        style = self._style(element)
        decoration = style.get("text-decoration-line") or style.get("text-decoration", "")
        is_hidden = style.get("display") == "none" or style.get("visibility") == "hidden"
        is_unseen = is_hidden or "line-through" in decoration
        return is_unseen and _STILL_READ.isdisjoint(element.get("class", "").split())

    def is_bold(self, element: Any) -> bool:
        usual = "bold" if element.tag in ("b", "strong", "dt") else ""
        return self._style(element).get("font-weight", usual) in ("bold", "600", "700", "800")

    def numbering(self, element: Any) -> str:
        """The style of a list's numbers: 1, a, A, i or I."""
        style = self._style(element)
        words = (style.get("list-style-type") or style.get("list-style", "")).split()
        return next((_NUMERALS[w] for w in words if w in _NUMERALS), element.get("type", "1"))

    def _style(self, element: Any) -> dict[str, str]:
        names = [f".{name}" for name in element.get("class", "").split()]
        names += [f"#{element.get('id')}"] if element.get("id") else []
        style = dict(self._rules.get(element.tag, {}))
        for name in names:
            style |= self._rules.get(name, {}) | self._rules.get(element.tag + name, {})
        return style | _declarations(element.get("style", ""))

    def _add_rules(self, sheet: str) -> None:
        """Rules within `@media` and the like hold only at times, and are passed over."""
        depth, selectors = 0, ""
        for piece, brace in re.findall(r"([^{}]*+)([{}]|\Z)", sheet):
            if brace == "{":
                depth, selectors = depth + 1, "" if depth else piece
            elif brace:
                declared = _declarations(piece)
                for selector in map(str.strip, selectors.split(",")):
                    if declared and _SIMPLE_SELECTOR.fullmatch(selector):
                        self._rules.setdefault(selector, {}).update(declared)
                depth, selectors = max(depth - 1, 0), ""


def _declarations(text: str) -> dict[str, str]:
    pairs = (each.partition(":") for each in text.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _PROPERTIES}
