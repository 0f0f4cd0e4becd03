"""Parallel lines across areas. Units are millimetres."""

import numpy as np
from shapely.geometry.base import BaseGeometry

from penbot.errors import BadInput
from penbot.ink.arrays import ranges
from penbot.svg.clipping import Areas, edges_of
from penbot.svg.curves import Curves, straight

MOST_HATCH_LINES = 1_000_000
_SHORTEST_MM = 0.01


def hatch(areas: Areas | BaseGeometry, spacing_mm: float, angle_deg: float) -> Curves:
    """Lines at an angle anticlockwise from level, as seen on the sheet. Each one's owner is its area's index.

    All areas share one set of lines, so that the hatching of neighbours meets. Every other line runs backwards.
    """
    along = spacing_mm * np.exp(-1j * np.radians(angle_deg))
    first, last, area = edges_of(areas)
    first, last = first / along - 0.5j, last / along - 0.5j  # The lines now lie at whole values of y.
    # An edge holds its lower end and not its upper one, so a line through a corner still enters as often as it leaves.
    low, high = np.ceil(np.minimum(first.imag, last.imag)), np.ceil(np.maximum(first.imag, last.imag))
    if not (high - low).sum() <= 2 * MOST_HATCH_LINES:
        raise BadInput(f"The hatching would take over {MOST_HATCH_LINES:,} lines. Space them further apart.")
    counts = (high - low).astype(np.int64)
    edge = np.repeat(np.arange(len(counts)), counts)
    y, run = low[edge] + ranges(np.zeros_like(counts), counts), (last - first)[edge]
    x = first.real[edge] + (y - first.imag[edge]) * run.real / run.imag
    order = np.lexsort((np.where(y % 2, -x, x), y, area[edge]))
    ends = ((x + 1j * (y + 0.5)) * along)[order].reshape(-1, 2)
    kept = np.abs(ends[:, 1] - ends[:, 0]) >= _SHORTEST_MM
    return Curves.separate(straight(*ends[kept].T), area[edge][order][::2][kept])
