"""HP-GL as a plotter reads it: a character at a time, drawing each vector as soon as its second number ends."""

import math
from collections.abc import Callable

from penbot.sim.hpgl.mechanism import Mechanism

_UNKNOWN, _PARAMETER_COUNT, _OUT_OF_RANGE, _PAPER_LOOSE = 1, 2, 3, 8
_VECTORS = ("PA", "PR", "PU", "PD")
_HARMLESS = ("PS", "CS", "CA", "SS", "SA", "SI", "SR", "SL", "DI", "DR", "IM", "PT")
_RESETS = ("LT", "SC", "IW", "IP", "RO")  # Emulated only where they restore the default.
_END_OF_LABEL = "\x03"


class Language:
    def __init__(self, mechanism: Mechanism, model: str, answer: Callable[[str], None]) -> None:
        self._mechanism, self._model, self._answer = mechanism, model, answer
        self._place = mechanism.place  # As commanded, which may be off the sheet.
        self._down = self._relative = False
        self._initialised, self._error = True, 0
        self.forget()

    def forget(self) -> None:
        """Drop the instruction that is being read."""
        self._name = self._digits = ""
        self._values: list[float] = []

    def lever_raised(self) -> None:
        if self._mechanism.free_s > self._mechanism.now_s or self._down:
            self._error = _PAPER_LOOSE
        self._down = False

    def take(self, character: str) -> None:
        if self._name == "LB":  # Everything up to the terminator is its text, semicolons too.
            self._name = "" if character == _END_OF_LABEL else "LB"
        elif character in "0123456789.":
            self._digits = self._digits[:20] + character
        elif character in "+-, ":
            self._end_number()
            self._digits = character.strip(", ")
        elif character.isalpha():
            if len(self._name) == 2 or self._digits:
                self._end_instruction()
            self._name += character.upper()
            self._begin()
        elif character == ";":
            self._end_instruction()
        elif character > " ":
            self._end_instruction()
            self._error = _UNKNOWN

    def _begin(self) -> None:
        if self._name in ("PA", "PR"):
            self._relative = self._name == "PR"
        elif self._name in ("PU", "PD"):
            self._down = self._name == "PD"
            self._draw_to(self._place)

    def _end_number(self) -> None:
        digits, self._digits = self._digits, ""
        if not digits:
            return
        try:
            value = float(digits)
        except ValueError:
            value = math.inf
        if len(self._name) != 2 or not -32768 <= value < 32768:
            self._name, self._error = "", _OUT_OF_RANGE if self._name else _UNKNOWN
            return
        self._values = [*self._values[:8], value]
        if self._name in _VECTORS and len(self._values) == 2:
            x, y = map(math.floor, self._values)
            self._values = []
            self._draw_to(complex(x, y) + self._place * self._relative)

    def _draw_to(self, place: complex) -> None:
        if not self._mechanism.lever_up:
            self._mechanism.vector(self._place, place, self._down)
            self._place = place
        elif self._down or place != self._place:
            self._down, self._error = False, _PAPER_LOOSE

    def _end_instruction(self) -> None:
        self._end_number()
        name, values, mechanism = self._name, self._values, self._mechanism
        self.forget()
        if name in _VECTORS:
            self._error = _PARAMETER_COUNT if values else self._error
        elif name in ("IN", "DF"):
            self._relative, mechanism.speed_mm_s = False, math.inf
            if name == "IN":
                mechanism.set_pen(False)
                self._place, self._down, self._initialised, self._error = mechanism.place, False, True, 0
        elif name in ("SP", "VS") and min(values, default=0) < 0:
            self._error = _OUT_OF_RANGE
        elif name == "SP":
            mechanism.select(int(values[0]) if values else 0)
        elif name == "VS":
            mechanism.speed_mm_s = 10 * max(values[0], 0.38) if values else math.inf
        elif answer := self._output(name):
            self._answer(answer)
        elif name and name not in _HARMLESS and (name not in _RESETS or any(values)):
            self._error = _UNKNOWN

    def _output(self, name: str) -> str | None:
        mechanism = self._mechanism
        if name in ("OA", "OC"):
            place, down = (mechanism.place, mechanism.down) if name == "OA" else (self._place, self._down)
            return f"{place.real:.0f},{place.imag:.0f},{down:d}"
        if name == "OE":
            error, self._error = self._error, 0
            return str(error)
        if name == "OS":
            initialised, self._initialised = self._initialised, False
            return str(mechanism.down + 8 * initialised + 16 * (not mechanism.lever_up) + 32 * bool(self._error))
        limits = ",".join(map(str, mechanism.limits))
        return {"OF": "40,40", "OI": self._model, "OH": limits, "OW": limits}.get(name)
