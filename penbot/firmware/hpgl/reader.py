"""What a piece of HP-GL draws, as strokes. Whatever can't be followed exactly is refused."""

import cmath
import math
import re
from collections.abc import Iterator

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.hpgl.encoder import Stroke, check_stall, profile_speed_cm_s
from penbot.firmware.program_files import NOT_UTF_8
from penbot.machine.profile import Profile

MAX_POINTS = 2_000_000
_PIECE = re.compile(
    r'(?:CO\s*"[^"]*"|'  # A comment.
    r"\x1b\.[@HIMN][\d;]*:|\x1b\.[A-Z()]|[\s;,\0\x03\x1a])+"  # The driver sets up the line itself.
    r"|(?P<name>[A-Za-z]{2})(?P<numbers>[-+\d.,\s]*)|(?P<stray>.)",
    re.ASCII | re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?[\d.]+|[-+]")
# Queries, paper and pen handling, and the settings of labels, which are refused anyway.
_NO_INK = re.compile(r"O[ACEFHIOPSW]|AP|AS|FS|PS|PT|PW|EC|NR|IM|CA|CS|SA|SS|SI|SR|SL|DI|DR")
_REMEDY = "Export it again as plain lines, with text turned into paths"
_COUNTS = {
    "AA": (3, 4),
    "AR": (3, 4),
    "CI": (1, 2),
    "EA": (2,),
    "ER": (2,),
    "IP": (0, 4),
    "SC": (0, 4),
    "VS": (0, 1, 2),
}


class Reader:
    def __init__(self, profile: Profile, source: str) -> None:
        self.strokes: list[Stroke] = []
        self.place = 0j  # In plotter units, and not rounded.
        self.instructions = 0
        self._profile, self._source = profile, source
        self._trail: list[complex] = []  # Empty while the pen is up.
        self._stall, self._points, self._page_over = 1, 0, False
        self._corners: tuple[complex, complex] | None = None
        self._set_defaults()

    def read(self, text: str) -> None:
        for piece in _PIECE.finditer(text):
            try:
                if piece["stray"] == NOT_UTF_8:
                    raise BadInput("This is not UTF-8 text. Check that it is HP-GL, and save it as UTF-8.")
                if piece["stray"]:
                    raise BadInput("This is not HP-GL. Check that the file is meant for this machine.")
                if piece["name"]:
                    self.instructions += 1
                    self._obey(piece["name"].upper(), list(_numbers(piece["numbers"])))
            except BadInput as error:
                at = piece.start()
                quoted = text[at : at + 24].partition(";")[0].strip()
                raise BadInput(f"{self._source} is refused at character {at + 1}, {quoted!a}. {error}") from error

    @property
    def in_stroke(self) -> bool:
        """The pen is down, and has not closed its figure."""
        return bool(self._trail) and (len(set(self._trail)) == 1 or self._trail[0] != self._trail[-1])

    def lift(self) -> None:
        if self._trail:
            self.strokes.append(Stroke(np.round(np.array(self._trail)), self._stall, self._speed_cm_s))
        self._trail = []

    def _set_defaults(self) -> None:
        self._relative, self._speed_cm_s = False, profile_speed_cm_s(self._profile)
        self._window: list[float] = []

    def _obey(self, name: str, values: list[float]) -> None:
        paired = name in ("PU", "PD", "PA", "PR")
        if (paired and len(values) % 2) or len(values) not in _COUNTS.get(name, [len(values)]):
            raise BadInput("It has the wrong number of parameters. The file may be cut short.")
        if paired:
            self._plot(name, values)
        elif name in ("IN", "DF", "SP", "VS"):
            self._set(name, values)
        elif name == "IP":
            self._corners = (complex(*values[:2]), complex(*values[2:])) if values else None
        elif name == "SC":
            self._window = values
        elif name in ("AA", "AR"):
            self._sweep(self._target(values[0], values[1], name == "AR"), *values[2:])
        elif name in ("CI", "EA", "ER"):
            self._outline(name, values)
        elif name in ("PG", "AF"):
            self.lift()
            self._page_over = bool(self.strokes)
        elif not (
            _NO_INK.fullmatch(name) or (name in ("LT", "IW") and not values) or (name == "RO" and not any(values))
        ):
            raise BadInput(f"penbot can't tell where {name} takes the pen. {_REMEDY}.")

    def _plot(self, name: str, values: list[float]) -> None:
        if name == "PU":
            self.lift()
        elif name == "PD":
            self._lower()
        else:
            self._relative = name == "PR"
        for x, y in zip(values[::2], values[1::2], strict=True):
            self._move(self._target(x, y, self._relative))

    def _set(self, name: str, values: list[float]) -> None:
        was_down = bool(self._trail)
        self.lift()
        if name == "SP":
            self._stall = int(values[0]) if values else 0
            check_stall(self._stall, self._profile)
        elif name == "VS":
            self._speed_cm_s = min(max(round(values[0], 2), 0.38), 96) if values else None
        else:
            self._set_defaults()
            self._corners = None if name == "IN" else self._corners
        if was_down and name != "IN" and self._stall > 0:
            self._lower()

    def _outline(self, name: str, values: list[float]) -> None:
        """A circle or a rectangle, after which the pen is where and as it was."""
        start, was_down = self.place, bool(self._trail)
        if name == "CI":
            self.lift()
            self._move(self._target(values[0], 0, True))
            self._lower()
            self._sweep(start, 360, *values[1:])
            self.lift()
            self._move(start)
        else:
            far = self._target(values[0], values[1], name == "ER")
            self._lower()
            for corner in (complex(far.real, start.imag), far, complex(start.real, far.imag), start):
                self._move(corner)
        self._lower() if was_down else self.lift()

    def _sweep(self, centre: complex, turn_deg: float, chord_deg: float = 5) -> None:
        """Arcs are round in user units, so uneven scaling makes them ellipses."""
        scale, radius = self._scaling()[0], self.place - centre
        radius = complex(radius.real / scale.real, radius.imag / scale.imag)
        count = math.ceil(abs(turn_deg) / min(max(abs(chord_deg), 0.5), 180))
        for chord in range(1, count + 1):
            turned = radius * cmath.rect(1, math.radians(turn_deg) * chord / count)
            self._move(centre + complex(turned.real * scale.real, turned.imag * scale.imag))

    def _scaling(self) -> tuple[complex, complex]:
        """Plotter units to a user unit along each axis, and where the user's zero lies."""
        if not self._window:
            return 1 + 1j, 0j
        left, right, low, high = self._window
        span = self._corners[1] - self._corners[0] if self._corners else 0j
        if not (self._corners and span.real and span.imag and right != left and high != low):
            raise BadInput("Its scale needs an IP and an SC that each span an area. Export it in plotter units.")
        scale = complex(span.real / (right - left), span.imag / (high - low))
        return scale, self._corners[0] - complex(left * scale.real, low * scale.imag)

    def _target(self, x: float, y: float, relative: bool) -> complex:
        scale, zero = self._scaling()
        return (self.place if relative else zero) + complex(x * scale.real, y * scale.imag)

    def _lower(self) -> None:
        if self._page_over:
            raise BadInput("It starts a second page. Export one file for each page.")
        if self._stall <= 0:
            raise BadInput("It draws after the pen was put away. Select a pen with SP first.")
        self._trail = self._trail or [self.place]

    def _move(self, place: complex) -> None:
        self.place = place
        self._points += 1
        if self._points > MAX_POINTS:
            raise BadInput(f"It is over the limit of {MAX_POINTS:,} points. Split it up.")
        if self._trail:
            self._trail.append(place)


def _numbers(text: str) -> Iterator[float]:
    for word in _NUMBER.findall(text):
        try:
            value = float(word)
        except ValueError as error:
            raise BadInput(f"{word[:12]} is not a number. The file may be damaged.") from error
        if not -32768 <= value < 32768:
            raise BadInput("A plotter takes no number beyond 32767. Scale the drawing down.")
        yield round(value, 4)  # As fine as a plotter reads them.
