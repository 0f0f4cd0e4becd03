"""How writing wanders over a page. Each quantity is a smooth function of place, so lines drift together.

A place is a line's number, and x-heights from the start of the line.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penbot.grammar import keyed
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Flags, Floats, Points

_WAVES = 4
_FIELDS = ("spacing", "size", "slant", "climb", "arch", "wobble", "margin", "pitch", "pressure")


@dataclass(frozen=True)
class Drift:
    writer: Writer

    @property
    def _amount(self) -> float:
        return self.writer.style.drift * min(2 * self.writer.style.variety, 1.3)

    @cached_property
    def _root(self) -> keyed.Keys:
        return keyed.root(self.writer.seed)

    @cached_property
    def _waves(self) -> dict[str, Floats]:
        """Drawn in one call, since on an envelope the calls cost more than the sums."""
        draws = keyed.uniform(self._root, list(map(keyed.step_named, _FIELDS)), 3 * _WAVES)
        return dict(zip(_FIELDS, draws.T.reshape(-1, 3, _WAVES, 1), strict=True))

    def _field(self, name: str, line: Floats, x: Floats | float, lines: float, x_heights: float) -> Floats:
        """Noise of about unit spread, in waves about so many lines and x-heights long."""
        down, across, phase = self._waves[name]
        spread = (np.arange(_WAVES)[:, None] + down) / _WAVES
        turns = (0.4 + 1.2 * spread) * line / lines * np.sign(across - 0.5) + (0.5 + across) * x / x_heights + phase
        return self._amount * np.sin(2 * np.pi * turns).sum(axis=0) * (2 / _WAVES) ** 0.5

    def _each(self, name: str, numbers: Floats) -> Floats:
        return self._amount * keyed.bell(keyed.branch(self._root, numbers), name, 1)[0]

    def spaces(self, word: Floats) -> Floats:
        looser = 0.11 * self._each("space", word) + 0.06 * self._field("spacing", word, 0, 25, 1)
        return self.writer.style.word_gap * np.exp(looser)

    def cell_gaps(self, word: Floats) -> Floats:
        """Before each square character, beyond the room that its own shape needs."""
        return 0.1 * np.exp(0.55 * self._each("space", word) + 0.4 * self._field("spacing", word, 0, 13, 1))

    def size(self, word: Floats, line: Floats, x: Floats) -> Floats:
        return np.exp(0.028 * self._field("size", line, x, 9, 70) + 0.022 * self._each("size", word))

    def shear(self, word: Floats, line: Floats, x: Floats, upright: Flags) -> Floats:
        sway_deg = 1.6 * self._field("slant", line, x, 8, 80) + 1.1 * self._each("slant", word)
        return np.tan(np.radians(np.where(upright, 0.6 * sway_deg, self.writer.style.slant_deg + sway_deg)))

    def seat(self, word: Floats) -> tuple[Floats, Floats]:
        """Each word's own height and slope: the hand finds the line afresh after every space."""
        return 0.05 * self._each("height", word), 0.005 * self._amount + 0.007 * self._each("slope", word)

    def aim(self, word: Floats) -> Points:
        """How far each character misses the middle of its printed cell."""
        return self._each("aim", word) + 1j * self._each("height", word)

    def baseline(self, line: Floats, x: Floats, width: float) -> Floats:
        """Upwards. The slope is eased on wide pages, where the arm moves along."""
        slope = np.radians(self.writer.style.climb_deg + 0.3 * self._field("climb", line, 0, 22, 1))
        arch = 0.13 * self._field("arch", line, x, 12, 75) + 0.04 * self._field("wobble", line, x, 2.3, 26)
        return slope * min(1, 70 / width) * (x - width / 2) + arch

    def indent(self, line: Floats, lines_down: Floats) -> Floats:
        """A left margin creeps inwards down each paragraph, and no two lines start quite alike."""
        creep = self._amount * (0.4 + 1.1 * (1 - np.exp(-lines_down / 7)))
        return np.maximum(creep + 0.25 * self._field("margin", line, 0, 9, 1) + 0.14 * self._each("start", line), 0)

    def pitch(self, line: Floats) -> Floats:
        return 1 + 0.02 * self._field("pitch", line, 0, 7, 1) + 0.012 * self._each("pitch", line)

    def pressure(self, line: Floats, x: Floats) -> Floats:
        return 1 + 0.04 * self._field("pressure", line, x, 6, 45)
