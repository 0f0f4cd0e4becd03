"""A reader of images: a character is the one whose mean picture lies nearest."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from penbot.read.reader import InkImage, Model

_SIDE_PX, _SHARPNESS = 12, 20


def _features(images: Sequence[InkImage]) -> NDArray[np.float32]:
    """(images, pixels) of unit length: the ink's own box, shrunk and blurred."""
    rows = []
    for image in images:
        left, top, width, height = cv2.boundingRect(image)
        small = cv2.resize(image[top:, left:][:height, :width], (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
        rows.append(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1).ravel())
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)


@dataclass(frozen=True, eq=False)
class Centroids:
    alphabet: Sequence[str]
    means: NDArray[np.float32]  # (alphabet, pixels)

    def scores_of_images(self, images: Sequence[InkImage]) -> NDArray[np.float32]:
        return np.exp(-_SHARPNESS * ((_features(images)[:, None] - self.means) ** 2).sum(axis=2))


def train_on_images(images: Sequence[InkImage], labels: Sequence[str], seed: int) -> Model:
    alphabet, features = sorted(set(labels)), _features(images)
    means = np.array([features[np.array(labels) == character].mean(axis=0) for character in alphabet])
    return Model("centroid", tuple(alphabet), {}, {"means": means})


def load(model: Model) -> Centroids:
    return Centroids(model.alphabet, model.arrays["means"].reshape(len(model.alphabet), _SIDE_PX**2))
