"""An SVG file as a tree: its elements, what they refer to, and their styles."""

import gzip
import zlib
from functools import lru_cache
from io import BytesIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from penbot.errors import BadInput
from penbot.ink.xml_input import parse_xml
from penbot.svg.cascade import Cascade
from penbot.svg.limits import DEPTH, ELEMENTS, MOST_BYTES, STYLE_MARKS, Budget
from penbot.svg.omissions import Omissions
from penbot.svg.style import INITIAL, Style, reference

_SVG = "{http://www.w3.org/2000/svg}"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_ANIMATIONS = {"animate", "animateTransform", "animateMotion", "set"}


@lru_cache(maxsize=256)
def kind_of(tag: str) -> str:
    """A tag's name without SVG's namespace, which files written by hand often lack. Other namespaces stay."""
    return tag.removeprefix(_SVG)


def _unzipped(content: bytes, name: str) -> bytes:
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(MOST_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"{name} is compressed, but damaged ({error}). Export it again as SVG.") from error
    if len(content) > MOST_BYTES:
        raise BadInput(f"{name} is over the limit of {MOST_BYTES / 1e6:g} MB of SVG. Split it up.")
    return content


class Document:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self.budget = Budget(name)
        self.omissions = Omissions()
        content = _unzipped(content, name)
        if content.count(b"<") - content.count(b"</") > ELEMENTS.most:
            self.budget.refuse(ELEMENTS)
        self.root = parse_xml(content, name, "SVG", plain_entities=True)
        if kind_of(self.root.tag) != "svg":
            raise BadInput(f"{name} is XML, but its outermost element is not <svg>. Export it again as SVG.")
        self._by_id: dict[str, Element] = {}
        sheets = []
        for element in self.root.iter():
            if identity := element.get("id"):
                self._by_id.setdefault(identity, element)
            kind = kind_of(element.tag)
            if kind == "style":
                sheets.append(element)
                # Not its length: an embedded font is long, but one token.
                self.budget.spend(STYLE_MARKS, sum(map("".join(element.itertext()).count, "{([:;,")))
            elif kind == "script" or kind in _ANIMATIONS:
                self.omissions.note(kind if kind == "script" else "animation")
        self._extents: dict[Element, tuple[int, int] | None] = {}
        self._parents: dict[Element, Element] = {}
        self.charge(self.root)
        self.cascade = Cascade(self.root, sheets, self.budget, self.omissions.note)

    def charge(self, element: Element, copies: int = 1) -> None:
        """Pay for going through an element and all that it holds or uses."""
        self.budget.spend(ELEMENTS, self._extent(element, 1)[0] * copies)

    def _extent(self, element: Element, depth: int) -> tuple[int, int]:
        """How many elements and levels it expands to. Each is counted once, however often it is used."""
        if element not in self._extents:
            if depth > DEPTH.most:
                self.budget.refuse(DEPTH)
            self._extents[element] = None
            inner = list(element)
            if kind_of(element.tag) == "use" and (target := self._find(_href(element))) is not None:
                inner.append(target)
            branches = [self._extent(child, depth + 1) for child in inner if len(child) or child.tag.endswith("use")]
            count = 1 + len(inner) + sum(elements - 1 for elements, _ in branches)
            self._extents[element] = count, 1 + max((levels for _, levels in branches), default=0)
        if (extent := self._extents[element]) is None:
            raise BadInput(f"{self.name} has a <use> that refers back to itself, without end. Remove it.")
        if extent[1] > DEPTH.most:
            self.budget.refuse(DEPTH)
        return extent

    def _find(self, address: str) -> Element | None:
        return self._by_id.get(unquote(address[1:])) if address.startswith("#") else None

    def linked(self, element: Element) -> Element | None:
        """What its `href` names."""
        address = _href(element)
        target = self._find(address)
        if target is None and kind_of(element.tag) == "use":
            self.omissions.note("external" if address.partition("#")[0] else "missing")
        return target

    def named(self, value: str, *kinds: str) -> Element | None:
        """What `url(...)` names, if it is of one of these kinds."""
        address, _ = reference(value) or ("", "")
        if address.partition("#")[0]:
            self.omissions.note("external")
        target = self._find(address)
        return target if target is not None and kind_of(target.tag) in kinds else None

    def style_in_place(self, element: Element) -> Style:
        """Markers, clip paths and gradients inherit from where they are defined, not from where they are used."""
        if not self._parents:
            self._parents = {child: parent for parent in self.root.iter() for child in parent}
        parent = self._parents.get(element)
        return self.cascade.style(element, INITIAL if parent is None else self.style_in_place(parent))


def _href(element: Element) -> str:
    return element.get("href", element.get(_XLINK_HREF, "")).strip()
