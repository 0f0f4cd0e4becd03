"""The elastic distance between two sequences of points.

Dynamic programming pairs the points in order, first with first and last with last. A pair costs its
squared difference. Where one side has points to spare, they share a partner and each pays a penalty:

    D[i, j] = cost[i, j] + min(D[i-1, j-1], D[i-1, j] + spurious, D[i, j-1] + missing)

Only a band about the diagonal is filled, and each step works on thousands of pairs of glyphs at once.
"""

import numpy as np

from penbot.ink.arrays import Floats, Ints
from penbot.read.preprocess import Singles

SPURIOUS_PENALTY = 0.02
MISSING_PENALTY = 0.02
_BAND = 3
_BATCH = 2048  # Small enough to stay in the processor's cache.


def elastic_distances(samples: Singles, templates: Singles, sample_rows: Ints, template_rows: Ints) -> Floats:
    """The cost for each point, of each pair of rows. Both arrays are (glyphs, points, features)."""
    distances = np.empty(len(sample_rows))
    for first in range(0, len(distances), _BATCH):
        batch = slice(first, first + _BATCH)
        distances[batch] = _align(
            np.ascontiguousarray(samples[sample_rows[batch]].transpose(1, 2, 0)),
            np.ascontiguousarray(templates[template_rows[batch]].transpose(1, 2, 0)),
        )
    return distances


def _align(sample: Singles, template: Singles) -> Singles:
    count, _, pairs = sample.shape
    above = np.full((count + 1, pairs), np.inf, np.float32)  # Column j is kept at j + 1.
    above[0] = 0
    for i in range(count):
        low, high = max(0, i - _BAND), min(count, i + _BAND + 1)
        difference = template[low:high] - sample[i]
        cost = np.einsum("jfp,jfp->jp", difference, difference)
        row = cost + np.minimum(above[low:high], above[low + 1 : high + 1] + SPURIOUS_PENALTY)
        cost += MISSING_PENALTY
        for j in range(1, high - low):
            np.minimum(row[j], row[j - 1] + cost[j], out=row[j])
        above[low], above[low + 1 : high + 1] = np.inf, row
    return above[count] / count
