"""How hard the pen presses: more on the way down, less when it is quick, and fading as it lands and leaves."""

import numpy as np

from penbot.grammar.fluency import TICK, Motion
from penbot.ink.arrays import Flags, Floats, Ints, run_index

_DOT_TICKS = 9


def pressure_at(motion: Motion, ticks: Ints, airy: Flags, weight: Floats) -> Floats:
    """From 0 to 1 at these ticks. `weight` is each one's slow departure from the usual, of unit spread."""
    stroke = run_index(motion.stroke_starts)[ticks]
    since, until = ticks - motion.stroke_starts[stroke], motion.stroke_starts[stroke + 1] - 1 - ticks
    velocity = motion.velocity()[ticks] / TICK
    pressed = 0.76 - 0.17 * np.clip(velocity.imag, -1, 1) - 0.1 * np.minimum(np.abs(velocity), 1) + 0.025 * weight
    # A stroke that ends on its way down is set down; one that ends sideways or upwards is flicked off.
    last = motion.stroke_starts[stroke + 1] - 1
    ending = motion.point[last] - motion.point[np.maximum(last - 3, motion.stroke_starts[stroke])]
    planted = np.clip(-ending.imag / np.maximum(np.abs(ending), 1e-9), 0, 1) * (motion.point[last].imag > -0.4)
    landing = 1 - 0.4 * np.exp(-since / 2.5)
    leaving = 1 - (0.85 - 0.4 * planted) * np.exp(-until / 4.5)
    taper = np.where(since + until <= _DOT_TICKS, 1.2 - 0.4 * (until == 0), landing * leaving)
    return np.clip(pressed * taper * np.where(airy, 0.75, 1), 0.05, 1)
