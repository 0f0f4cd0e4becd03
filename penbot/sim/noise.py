"""A burst of noise on one direction of a serial line."""

import random

from penbot.sim.rig import LineNoise


class Burst:
    """It spoils the same bytes of a stream, however the stream is cut into reads and writes."""

    def __init__(self, noise: LineNoise, direction: str) -> None:
        chance = random.Random(f"{noise.seed} {direction}")
        places = [0, *chance.sample(range(1, noise.span_bytes), min(noise.flips, noise.span_bytes) - 1)]
        self._flips = [(place, 1 << chance.randrange(8)) for place in sorted(places, reverse=True)]
        self._passed_bytes = 0

    def garble(self, data: bytes) -> bytes:
        garbled = bytearray(data)
        while self._flips and self._flips[-1][0] < self._passed_bytes + len(data):
            place, bit = self._flips.pop()
            garbled[place - self._passed_bytes] ^= bit
        self._passed_bytes += len(data)
        return bytes(garbled)
