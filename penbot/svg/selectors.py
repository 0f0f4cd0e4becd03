"""Matches CSS selectors against a document, within a budget."""

from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

from cssselect2 import ElementWrapper, Matcher, SelectorError, compile_selector_list

from penbot.svg.limits import SELECTOR_STEPS, Budget


def matches(root: Element, selector_lists: list[Any], budget: Budget) -> dict[Element, tuple[int, ...]]:
    """For each element, the selector lists that match it, weakest first."""

    # A selector such as `g g g g a` backtracks through every choice of ancestors, so each look is charged.
    class Charged(ElementWrapper):  # type: ignore[misc]
        @property
        def ancestors(self) -> Any:
            found = super().ancestors
            budget.spend(SELECTOR_STEPS, len(found))
            return found

        @property
        def previous_siblings(self) -> Any:
            sibling = self
            while (sibling := sibling.previous) is not None:
                budget.spend(SELECTOR_STEPS, 1)
                yield sibling

        def iter_children(self) -> Any:
            budget.spend(SELECTOR_STEPS, len(self.etree_element))
            return super().iter_children()

    matcher = Matcher()
    for index, selector_list in enumerate(selector_lists):
        with suppress(SelectorError, SyntaxError):  # A browser drops a rule that it can't read.
            for selector in compile_selector_list(selector_list):
                if selector.pseudo_element is None:
                    matcher.add_selector(selector, index)
    found = {}
    for element in Charged.from_xml_root(root).iter_subtree():
        matched = matcher.match(element)
        budget.spend(SELECTOR_STEPS, len(matcher.other_selectors) + len(matched))
        if matched:
            found[element.etree_element] = tuple(match[-1] for match in matched)
    return found
