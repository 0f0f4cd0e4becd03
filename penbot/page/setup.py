"""What the user asks of a page, and the writing area that follows from it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from penbot.errors import BadInput
from penbot.ink.drawing import Sheet
from penbot.page.paper import paper_size_mm

Align = Literal["left", "center", "right"]
VerticalAlign = Literal["top", "middle", "bottom"]

USUAL_SIZE_MM = 2.5
_USUAL_MARGIN_MM, _MARGIN_SHARE = 15.0, 0.12
_X_HEIGHTS_A_RULE = 3.7
_LEAST_PITCH = 1.5  # In x-heights. Any closer, and the bodies of the letters overlap.


class Area(NamedTuple):
    left_mm: float
    top_mm: float
    right_mm: float
    bottom_mm: float


@dataclass(frozen=True)
class PageSetup:
    """`None` leaves a choice to penbot. docs/pages.md describes each field."""

    paper: str = "a4"
    margin_mm: float | tuple[float, ...] | None = None  # One, two or four, in the order of CSS.
    size_mm: float | None = None
    landscape: bool = False
    align: Align = "left"
    valign: VerticalAlign = "top"
    line_spacing_mm: float | None = None
    line_spacing_times: float | None = None  # Of the spacing that the writer would choose.
    ruled_mm: float | None = None
    first_rule_mm: float | None = None
    fit: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "align", _alignment("alignment", self.align, get_args(Align)))
        object.__setattr__(self, "valign", _alignment("vertical alignment", self.valign, get_args(VerticalAlign)))
        height_mm = self._paper_mm[1]
        _check_range("size", self.size_mm, 0.5, 500)
        _check_range("distance between the rules", self.ruled_mm, 2, height_mm)
        _check_range("first rule", self.first_rule_mm, 0, height_mm)
        if self.line_spacing_mm is not None and self.line_spacing_mm < _LEAST_PITCH * self.x_height_mm:
            raise BadInput(
                f"A line spacing of {self.line_spacing_mm:g} mm would put the lines on top of each other. "
                f"Give at least {_LEAST_PITCH * self.x_height_mm:g} mm, or a multiple such as 1.5x."
            )
        _check_range("line spacing", self.line_spacing_mm, 0, 5000)
        _check_range("line spacing", self.line_spacing_times, 0.5, 20, unit="x")
        if self.line_spacing_mm is not None and self.line_spacing_times is not None:
            raise BadInput("The line spacing is given as a length and as a multiple. Give only one.")
        if self.first_rule_mm is not None and self.ruled_mm is None:
            raise BadInput("A first rule needs ruled paper. Give the distance between the rules too.")
        area = self.area
        if area.right_mm - area.left_mm < 1 or area.bottom_mm - area.top_mm < 1:
            raise BadInput(f"The margins leave no room on {self.paper} paper. Make them smaller.")

    @property
    def x_height_mm(self) -> float:
        if self.size_mm is not None:
            return self.size_mm
        return USUAL_SIZE_MM if self.ruled_mm is None else min(USUAL_SIZE_MM, self.ruled_mm / _X_HEIGHTS_A_RULE)

    @property
    def sheet(self) -> Sheet:
        width_mm, height_mm = self._paper_mm
        if self.ruled_mm is None:
            return Sheet(width_mm, height_mm)
        first_mm = self.area.top_mm + self.ruled_mm if self.first_rule_mm is None else self.first_rule_mm
        return Sheet(width_mm, height_mm, tuple(np.arange(first_mm, height_mm, self.ruled_mm).tolist()))

    @property
    def area(self) -> Area:
        width_mm, height_mm = self._paper_mm
        given_mm = self.margin_mm
        if given_mm is None:
            given_mm = min(_USUAL_MARGIN_MM, _MARGIN_SHARE * min(width_mm, height_mm))
        margins_mm = np.atleast_1d(given_mm).tolist()
        if len(margins_mm) not in (1, 2, 4):
            raise BadInput("Give one margin, two (top and bottom, then the sides), or four (clockwise from the top).")
        for margin_mm in margins_mm:
            _check_range("margin", margin_mm, 0, max(width_mm, height_mm))
        top_mm, right_mm, bottom_mm, left_mm = (margins_mm * 4)[:4]
        return Area(left_mm, top_mm, width_mm - right_mm, height_mm - bottom_mm)

    @property
    def _paper_mm(self) -> tuple[float, float]:
        sides_mm = paper_size_mm(self.paper)
        return (max(sides_mm), min(sides_mm)) if self.landscape else sides_mm


def _alignment(name: str, given: str, choices: tuple[str, ...]) -> str:
    word = choices[1] if given.lower() in ("center", "centre", "middle") else given.lower()
    if word not in choices:
        raise BadInput(f"There is no {name} {given!r}. Choose one of {', '.join(choices)}.")
    return word


def _check_range(name: str, value: float | None, lowest: float, highest: float, unit: str = " mm") -> None:
    if value is not None and not lowest <= value <= highest:
        raise BadInput(f"The {name} is {value:g}{unit}, but it must lie between {lowest:g} and {highest:g}{unit}.")
