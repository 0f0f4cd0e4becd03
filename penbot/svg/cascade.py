"""Which declarations reach each element: its attributes, the style sheets and its `style`."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

import tinycss2

from penbot.svg.limits import Budget
from penbot.svg.style import PRESENTATION_ATTRIBUTES, Declaration, Style, computed

Block = tuple[tuple[Declaration, ...], tuple[Declaration, ...]]  # The normal ones, and the important ones.
_STYLING = PRESENTATION_ATTRIBUTES | {"style"}
_MEDIA = {"", "all", "screen", "only screen", "(prefers-color-scheme: light)"}
_SIZE_QUERY = re.compile("width|height|aspect-ratio|orientation", re.IGNORECASE)
_NESTED = "&"  # Stands among the declarations for a rule within a rule.
_UNFOLLOWED = {_NESTED, "translate", "rotate", "scale", "offset", "offset-path"}


def _block(source: Any) -> Block:
    normal: list[Declaration] = []
    important: list[Declaration] = []
    for item in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration":
            name = item.name if item.name.startswith("--") else item.lower_name
            (important if item.important else normal).append((name, tinycss2.serialize(item.value)))
        elif item.type == "qualified-rule":
            normal.append((_NESTED, ""))
    return tuple(normal), tuple(important)


_inline_block = lru_cache(maxsize=1024)(_block)


def _shown_on(media: str) -> bool:
    return any(query.strip().lower() in _MEDIA for query in media.split(","))


def _rules(source: Any, note: Callable[[str], None]) -> Iterator[Any]:
    for rule in tinycss2.parse_stylesheet(source, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword == "import":
            note("import")
        elif rule.type == "at-rule" and rule.content:
            keyword = rule.lower_at_keyword
            if keyword in ("layer", "supports") or (keyword == "media" and _shown_on(tinycss2.serialize(rule.prelude))):
                yield from _rules(rule.content, note)
            elif keyword in ("media", "container") and _SIZE_QUERY.search(tinycss2.serialize(rule.prelude)):
                note("css")


class Cascade:
    """Works out each distinct style once, and gives the same object for it each time."""

    def __init__(self, root: Element, sheets: Iterable[Element], budget: Budget, note: Callable[[str], None]) -> None:
        rules = [
            rule
            for sheet in sheets
            if (sheet.get("type") or "text/css") == "text/css" and _shown_on(sheet.get("media", ""))
            for rule in _rules("".join(sheet.itertext()), note)
        ]
        self._blocks = [_block(rule.content) for rule in rules]
        self._matched: dict[Element, tuple[int, ...]] = {}
        if rules:
            from penbot.svg.selectors import matches

            self._matched = matches(root, [rule.prelude for rule in rules], budget)
        self._note = note
        self._styling: dict[tuple[str, ...], list[str]] = {}
        self._known: dict[tuple[object, ...], tuple[Style, Style]] = {}
        self._distinct: dict[Style, Style] = {}

    def style(self, element: Element, parent: Style) -> Style:
        attributes = element.attrib
        every_name = tuple(attributes)
        if (names := self._styling.get(every_name)) is None:
            names = self._styling[every_name] = [name for name in every_name if name in _STYLING]
        matched = self._matched.get(element, ())
        key = (id(parent), matched, *names, *map(attributes.get, names))
        if (known := self._known.get(key)) is None:
            blocks = [*(self._blocks[rule] for rule in matched), _inline_block(attributes.get("style", ""))]
            declarations = [(name, attributes[name]) for name in names]
            declarations += [declaration for rank in (0, 1) for block in blocks for declaration in block[rank]]
            if any(name in _UNFOLLOWED and value.strip() != "none" for name, value in declarations):
                self._note("css")
            style = computed(parent, declarations)
            # The parent is kept so that no other style can take its id.
            known = self._known[key] = self._distinct.setdefault(style, style), parent
        return known[0]
