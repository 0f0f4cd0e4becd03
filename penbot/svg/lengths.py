"""Numbers, lengths and angles as SVG and CSS write them. A user unit is a CSS pixel, 1/96 inch."""

import math
import re
from typing import NamedTuple

MM_PER_PX = 25.4 / 96
FONT_SIZE = 16.0
NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_QUANTITY = re.compile(rf"\s*({NUMBER})([a-zA-Z]*|%)\s*")
_PX = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 24 / 25.4, "pt": 96 / 72, "pc": 16}
_PX["rem"] = FONT_SIZE
_EM = {"em": 1, "ex": 0.5, "ch": 0.5}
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
    return text.replace(",", " ").split()


def length(text: str | None, whole: float, em: float = FONT_SIZE) -> float | None:
    """In user units, where `whole` is 100%. None if it is absent or no length."""
    if not (found := _QUANTITY.fullmatch(text or "")):
        return None
    unit = found[2].lower()
    factor = whole / 100 if unit == "%" else em * _EM[unit] if unit in _EM else _PX.get(unit, math.nan)
    value = float(found[1]) * factor
    return value if math.isfinite(value) else None


def angle_rad(text: str) -> float | None:
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    value = float(found[1]) * _RADIANS.get(found[2].lower(), math.nan)
    return value if math.isfinite(value) else None


def view_box(text: str | None) -> Box | None:
    values = [float(number) for number in re.findall(NUMBER, text or "")]
    if len(values) != 4 or min(values[2:]) < 0 or not math.isfinite(sum(values)):
        return None
    return Box(*values)
