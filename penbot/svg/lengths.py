"""Numbers, lengths and angles as SVG and CSS write them. A user unit is a CSS pixel, 1/96 inch."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

import tinycss2

MM_PER_PX = 25.4 / 96
FONT_SIZE = 16.0
NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_QUANTITY = re.compile(rf"\s*({NUMBER})([a-zA-Z]*|%)\s*")
_PX = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 24 / 25.4, "pt": 96 / 72, "pc": 16}
_PX["rem"] = FONT_SIZE
_EM = {"em": 1, "ex": 0.5, "ch": 0.5}
_CALCULATION = re.compile(r"\s*(?:calc|min|max|clamp)\(.{1,1000}", re.IGNORECASE | re.DOTALL)
_RADIANS = {"": math.pi / 180, "deg": math.pi / 180, "rad": 1, "grad": math.pi / 200, "turn": math.tau}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def diagonal(self) -> float:
        """What a percentage refers to when it is neither across nor down."""
        return math.hypot(self.width, self.height) / math.sqrt(2)


def words(text: str) -> list[str]:
    if "(" in text:
        tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
        return [token.serialize() for token in tokens if token.type != "whitespace" and token != ","]
    return text.replace(",", " ").split()


def length(text: str | None, whole: float, em: float = FONT_SIZE) -> float | None:
    """In user units, where `whole` is 100%. None if it is absent or no length."""
    if not (found := _QUANTITY.fullmatch(text or "")):
        return _calculated(text, lambda word: length(word, whole, em)) if text else None
    unit = found[2].lower()
    factor = whole / 100 if unit == "%" else em * _EM[unit] if unit in _EM else _PX.get(unit, math.nan)
    value = float(found[1]) * factor
    return value if math.isfinite(value) else None


def angle_rad(text: str) -> float | None:
    if not (found := _QUANTITY.fullmatch(text)):
        return _calculated(text, angle_rad)
    value = float(found[1]) * _RADIANS.get(found[2].lower(), math.nan)
    return value if math.isfinite(value) else None


def _calculated(text: str, measure: Callable[[str], float | None]) -> float | None:
    """`calc()`, `min()`, `max()` or `clamp()`, whose quantities `measure` knows."""

    def operand(token: Any) -> float:
        if token.type == "number":
            return float(token.value)
        if token.type in ("dimension", "percentage"):
            return math.nan if (value := measure(token.serialize())) is None else value
        if token.type not in ("function", "() block"):
            return math.nan
        name, inner = (token.lower_name, token.arguments) if token.type == "function" else ("calc", token.content)
        match name, [total(part) for comma, part in groupby(inner, lambda token: token == ",") if not comma]:
            case _, values if any(map(math.isnan, values)):
                return math.nan
            case "calc", [value]:
                return float(value)
            case "min" | "max", [_, *_] as values:
                return min(values) if name == "min" else max(values)
            case "clamp", [least, value, most]:
                return float(max(least, min(value, most)))
        return math.nan

    def total(tokens: Iterable[Any]) -> float:
        parts = ["+", *(token for token in tokens if token.type != "whitespace")]
        terms: list[float] = []
        for sign, value in zip(parts[::2], map(operand, parts[1::2]), strict=False):
            if sign in ("+", "-"):
                terms.append(value if sign == "+" else -value)
            else:
                terms[-1] *= value if sign == "*" else 1 / value if sign == "/" and value else math.nan
        return math.nan if len(parts) % 2 else sum(terms)

    value = operand(tinycss2.parse_one_component_value(text)) if _CALCULATION.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None


def view_box(text: str | None) -> Box | None:
    values = [float(number) for number in re.findall(NUMBER, text or "")]
    if len(values) != 4 or min(values[2:]) < 0 or not math.isfinite(sum(values)):
        return None
    return Box(*values)
