"""The properties that decide where ink goes, and how declarations and inheritance set them."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from tinycss2.color4 import parse_color

from penbot.svg.lengths import FONT_SIZE, NUMBER, length, words

Declaration = tuple[str, str]
BLACK = "#000000"
NO_PAINT = "none"
MOST_VALUE_CHARACTERS = 10_000  # After `var()` is filled in, which can double a value at each step.
_URL = re.compile(r"""url\(\s*(["']?)([^)]*?)\1\s*\)(.*)""", re.IGNORECASE | re.DOTALL)
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_NEEDS_UNITS = re.compile(r"(?:translate|rotate|skew)[xyz]?\(([^()]*)\)", re.IGNORECASE)
_FONT_SHORTHAND = re.compile(rf"(?:^|\s)({NUMBER}(?:[a-z]+|%))(?=[\s/])")
_FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24, "xx-large": 32}
_GEOMETRY = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "d"}


class Style(NamedTuple):
    """Lengths stay as text, since a percentage depends on the viewport that it is used in."""

    fill: str = BLACK  # "#rrggbb", "none", "currentcolor", "context-fill", "context-stroke" or "url(...) fallback"
    stroke: str = NO_PAINT
    color: str = BLACK
    fill_opacity: float = 1
    stroke_opacity: float = 1
    fill_rule: str = "nonzero"
    clip_rule: str = "nonzero"
    stroke_width: str = "1"
    stroke_linecap: str = "butt"
    stroke_dasharray: str = "none"
    stroke_dashoffset: str = "0"
    marker_start: str = ""
    marker_mid: str = ""
    marker_end: str = ""
    visibility: str = "visible"
    font_size: float = FONT_SIZE
    text_anchor: str = "start"
    text_transform: str = "none"
    direction: str = "ltr"
    writing_mode: str = "horizontal-tb"
    dominant_baseline: str = "auto"
    variables: tuple[Declaration, ...] = ()
    # The rest are not inherited.
    display: str = "inline"
    opacity: float = 1
    overflow: str = "hidden"
    clip_path: str = ""
    mask: str = ""
    filter: str = ""
    transform: str = ""
    transform_origin: str = ""
    transform_box: str = "view-box"
    vector_effect: str = "none"
    baseline_shift: str = "baseline"
    stop_color: str = BLACK
    stop_opacity: float = 1
    geometry: tuple[Declaration, ...] = ()  # Places and sizes set by CSS, which beat the attributes.


INITIAL = Style()
_INHERITED = Style._fields.index("display")


def reference(value: str) -> tuple[str, str] | None:
    """The address in `url(...)`, and what follows it."""
    found = _URL.match(value)
    return (found[2], found[3].strip()) if found else None


@lru_cache(maxsize=1024)
def _colour(value: str) -> str | None:
    token = tinycss2.parse_one_component_value(value)
    if token.type == "function" and token.lower_name == "light-dark":
        token = next((argument for argument in token.arguments if argument.type != "whitespace"), token)
    colour = parse_color(token)
    if colour is None or isinstance(colour, str):
        return colour and colour.lower()
    if colour.alpha == 0:
        return NO_PAINT
    if colour.space not in ("srgb", "hsl", "hwb"):
        return BLACK  # The library converts no others. The line is still drawn.
    return "#" + "".join(f"{round(255 * min(max(part, 0), 1)):02x}" for part in colour.to("srgb").coordinates)


def paint(value: str) -> str | None:
    if value.lower() in (NO_PAINT, "context-fill", "context-stroke"):
        return value.lower()
    return value if reference(value) else _colour(value.partition(" icc-color")[0])


def _opacity(value: str) -> float | None:
    return length(value, 1)


def _size(value: str) -> str | None:
    size = length(value, 1)
    return None if size is None or size < 0 else value


def _dashes(value: str) -> str | None:
    return value if all(map(_size, words(value))) else "none"


def _optional(value: str) -> str:
    return "" if value.lower() == "none" else value


def _css_transform(value: str) -> str | None:
    """Unlike the attribute, it needs units on every length and angle but 0."""
    arguments = (word for listed in _NEEDS_UNITS.findall(value) for word in words(listed))
    return None if any(re.fullmatch(NUMBER, word) and float(word) for word in arguments) else value


def _one_of(*choices: str) -> Callable[[str], str | None]:
    return lambda value: value.lower() if value.lower() in choices else None


# Each gives None for a value that a browser would ignore.
_PARSERS: Mapping[str, Callable[[str], object]] = {
    **dict.fromkeys(["fill", "stroke"], paint),
    **dict.fromkeys(["color", "stop-color"], _colour),
    **dict.fromkeys(["opacity", "fill-opacity", "stroke-opacity", "stop-opacity"], _opacity),
    **dict.fromkeys(["fill-rule", "clip-rule"], _one_of("nonzero", "evenodd")),
    **dict.fromkeys(["marker-start", "marker-mid", "marker-end", "clip-path", "mask", "filter"], _optional),
    **dict.fromkeys(["transform-origin", "stroke-dashoffset"], str),
    **dict.fromkeys(["display", "overflow", "dominant-baseline", "transform-box", "vector-effect"], str.lower),
    "transform": _css_transform,
    **dict.fromkeys(["baseline-shift", "text-transform", "direction", "writing-mode"], str.lower),
    "stroke-width": _size,
    "stroke-dasharray": _dashes,
    "stroke-linecap": _one_of("butt", "round", "square"),
    "visibility": _one_of("visible", "hidden", "collapse"),
    "text-anchor": _one_of("start", "middle", "end"),
}
# `transform` differs from one element to the next, and would make each style distinct: it is read apart.
PRESENTATION_ATTRIBUTES = frozenset({*_PARSERS, "font-size"} - {"transform", "transform-box", "text-transform"})


def _font_size(value: str, inherited: float) -> float | None:
    named = {**_FONT_SIZES, "smaller": inherited / 1.2, "larger": inherited * 1.2}
    size = named.get(value.lower(), length(value, inherited, inherited))
    return None if size is None or size < 0 else size


def _longhands(declarations: Iterable[Declaration], variables: Mapping[str, str]) -> Iterable[Declaration]:
    for name, value in declarations:
        if name.startswith("--"):
            continue
        value = _substituted(value, variables).strip()
        if name == "marker":
            yield from ((f"marker-{place}", value) for place in ("start", "mid", "end"))
        elif name == "font" and (size := _FONT_SHORTHAND.search(value)):
            yield "font-size", size[1]
        else:
            yield "dominant-baseline" if name == "alignment-baseline" else name, value


def _substituted(value: str, variables: Mapping[str, str]) -> str:
    for _ in range(8):
        if "var(" not in value:
            return value
        value = _VARIABLE.sub(
            lambda found: variables.get(found[1], found[2] or "")[:MOST_VALUE_CHARACTERS], value[:MOST_VALUE_CHARACTERS]
        )
        if len(value) > MOST_VALUE_CHARACTERS:
            break
    return "unset"  # What CSS makes of a value that can't be filled in.


def computed(parent: Style, declarations: list[Declaration]) -> Style:
    """An element's style, from its declarations in rising order of precedence."""
    own = tuple(declaration for declaration in declarations if declaration[0].startswith("--"))
    variables = dict(parent.variables + own)
    start = Style._make(parent[:_INHERITED] + INITIAL[_INHERITED:])
    changes: dict[str, Any] = {"variables": tuple(variables.items())} if own else {}
    geometry = {}
    for name, value in _longhands(declarations, variables):
        if name in _GEOMETRY:
            geometry[name] = value.removeprefix("path(").strip("\"')") if name == "d" else value
        elif name in _PARSERS or name == "font-size":
            field = name.replace("-", "_")
            parsed: object
            if value.lower() in ("inherit", "initial", "unset"):
                parsed = getattr({"inherit": parent, "initial": INITIAL, "unset": start}[value.lower()], field)
            else:
                parsed = _font_size(value, parent.font_size) if name == "font-size" else _PARSERS[name](value)
            if parsed is not None:
                changes[field] = parsed
    if changes.get("color") == "currentcolor":
        del changes["color"]
    return start._replace(geometry=tuple(geometry.items()), **changes)
