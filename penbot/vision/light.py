"""Evening out the light on photographed paper."""

import cv2
import numpy as np

from penbot.vision.outline import shrunk
from penbot.vision.photo import Levels, Pixels


def darkness(grey: Pixels, window_px: float) -> Levels:
    """The share of the paper's light that each pixel lacks.

    A closing fills in all that is narrower than its window, and leaves the edge of a shadow where it is.
    """
    step = max(1, min(round(window_px / 16), *grey.shape))
    small = shrunk(np.pad(grey, [(0, -side % step) for side in grey.shape], "edge"), step).astype(np.float32)
    window = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(window_px / step) | 1,) * 2)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, window), (3, 3))
    # The closing rides on the crests of the noise, which are higher in the shade. Bare paper says by how much.
    lack = 1 - small / np.maximum(paper, 1)
    bare = (lack < 2 * np.quantile(lack[::3, ::3], 0.4) + 0.02).astype(np.float32)
    paper *= 1 - cv2.blur(lack * bare, window.shape) / (cv2.blur(bare, window.shape) + 1e-3)
    paper = cv2.resize(paper, None, fx=step, fy=step)[: grey.shape[0], : grey.shape[1]]
    return np.asarray(1 - (grey + np.float32(1)) / (paper + 1), np.float32)
