"""A burst of noise on a serial line."""

import math
import random
from typing import Literal

from penbot.sim.rig import LineNoise

Direction = Literal["to board", "to host"]
_LONGEST_S = 1.0  # From its first byte, so that no part of it lies in wait for a later job.


class Burst:
    """It spoils the same bytes of a stream, however the stream is cut into reads and writes."""

    def __init__(self, noise: LineNoise) -> None:
        chance = random.Random(noise.seed)
        self._passed_bytes: dict[Direction, int] = {"to board": 0, "to host": 0}
        self._flips: dict[Direction, list[tuple[int, int]]] = {}
        for direction in self._passed_bytes:
            places = [0, *chance.sample(range(1, noise.span_bytes), min(noise.flips, noise.span_bytes) - 1)]
            self._flips[direction] = [(place, 1 << chance.randrange(8)) for place in sorted(places, reverse=True)]
        self._ends_s = math.inf

    def garble(self, direction: Direction, data: bytes, now_s: float) -> bytes:
        self._ends_s = min(self._ends_s, now_s + _LONGEST_S)
        garbled, flips, passed_bytes = bytearray(data), self._flips[direction], self._passed_bytes[direction]
        while now_s < self._ends_s and flips and flips[-1][0] < passed_bytes + len(data):
            place, bit = flips.pop()
            garbled[place - passed_bytes] ^= bit
        self._passed_bytes[direction] += len(data)
        return bytes(garbled)
