"""The image classifier: linear discriminant analysis, then the nearest style of each character.

Distance counts for less along the few modes in which a style itself varies most. This is Kimura's modified quadratic
discriminant, without its constant term. A character that has many samples is clustered into several styles.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penbot.dataset.images import Images
from penbot.ink.arrays import Flags, Floats, Ints
from penbot.read.line.features import FEATURES, Features, features_of

Arrays = Mapping[str, NDArray[Any]]

SHARPNESS = 22.0  # The cost of one unit of distance.
_AXES, _SHRINKAGE, _CHUNK = 160, 0.7, 512
_SAMPLES_A_MODE, _SAMPLES_A_STYLE = 8, 240
_LEAST_SPREAD = 0.01  # Of a feature within a class. A class of one sample shows none.
_SHORTLIST = 64  # So many styles, the nearest by their means, are measured in full.
_NO_CHARACTER = 3.2  # The distance at which ink is as likely to be none.


@dataclass(frozen=True, eq=False)
class Classifier:
    """Distances are squared, and about 1 from a sample to its own style."""

    alphabet: tuple[str, ...]
    projection: Features  # (FEATURES, axes)
    centre: Features  # (axes,) of all the styles
    means: Features  # (styles, axes) from the centre
    modes: Features  # (styles, modes, axes) each as long as the root of the share of distance that it forgives
    label: Ints  # (styles,)

    def nearest(self, features: Features, count: int, allowed: Flags | None = None) -> tuple[Ints, Floats]:
        """(samples, count) labels and their distances, the nearest first. A place left over is infinitely far."""
        styles = np.arange(len(self.label)) if allowed is None else np.flatnonzero(allowed[self.label])
        means, listed = self.means[styles], min(_SHORTLIST, len(styles))
        lengths = (means**2).sum(axis=1)
        labels, distances = np.empty((len(features), listed), np.int64), np.empty((len(features), listed))
        for at in range(0, len(features), _CHUNK):
            places = features[at : at + _CHUNK] @ self.projection - self.centre
            near = styles[np.argpartition(lengths - 2 * places @ means.T, listed - 1, axis=1)[:, :listed]]
            misses = places[:, None] - self.means[near]
            forgiven = np.array([self.modes[own] @ miss[..., None] for own, miss in zip(near, misses, strict=True)])
            labels[at : at + _CHUNK] = self.label[near]
            distances[at : at + _CHUNK] = (misses**2).sum(axis=2) - (forgiven**2).sum(axis=(2, 3))
        rows, order = np.arange(len(features))[:, None], np.lexsort((distances, labels))
        labels, distances = labels[rows, order], distances[rows, order]
        distances[np.diff(labels, prepend=-1) == 0] = np.inf  # A character's other styles.
        order = np.argsort(distances, axis=1)[:, np.minimum(np.arange(count), listed - 1)]
        return labels[rows, order], np.where(np.arange(count) < listed, distances[rows, order], np.inf)

    def scores_of_images(self, images: Sequence[Images]) -> NDArray[np.float32]:
        """(images, alphabet): how likely each is to be each character. Ink that is no character scores low on all."""
        features = features_of(images)
        labels, distances = self.nearest(features, _SHORTLIST)
        doubt = 1 + np.exp(2 * (distances[:, :1] - _NO_CHARACTER).clip(max=20))
        shares = np.exp(-costs_of(distances)) / doubt * features.any(axis=1, keepdims=True)
        scores = np.zeros((len(images), len(self.alphabet)), np.float32)
        np.maximum.at(scores, (np.arange(len(images))[:, None], labels), shares.astype(np.float32))
        return scores

    def arrays(self) -> Arrays:
        return {
            "centre": self.centre,
            "label": self.label.astype(np.int32),
            **_packed("projection", self.projection, 127),
            **_packed("means", self.means, 127),
            **_packed("modes", self.modes, 31),  # Coarser steps lose nothing here, and compress better.
        }

    @classmethod
    def of(cls, alphabet: Sequence[str], arrays: Arrays) -> "Classifier":
        for name in "projection", "means", "modes":
            if np.broadcast_shapes(arrays[name].shape, arrays[f"{name}_step"].shape) != arrays[name].shape:
                raise ValueError("An array doesn't fit its steps.")
        projection, means, modes = (
            (arrays[name] * arrays[f"{name}_step"]).astype(np.float32) for name in ("projection", "means", "modes")
        )
        centre, label = arrays["centre"].astype(np.float32), arrays["label"].astype(np.int64)
        (styles, _, axes), known = modes.shape, np.array_equal(np.unique(label), np.arange(len(alphabet)))
        shapes = projection.shape, centre.shape, means.shape, label.shape
        if not (styles and known and shapes == ((FEATURES, axes), (axes,), (styles, axes), (styles,))):
            raise ValueError("The classifier's arrays don't fit together.")
        return cls(tuple(alphabet), projection, centre, means, modes, label)


def costs_of(distances: Floats) -> Floats:
    """The negative logarithm of each label's chance, if the ink is a character at all.

    The farther ink is from everything, the less a difference in distance says.
    """
    nearest = distances[:, :1]
    costs = SHARPNESS * (distances - nearest) / np.maximum(nearest, 1)
    return costs + np.log(np.exp(-costs).sum(axis=1, keepdims=True))


def fit(features: Features, labels: Sequence[str], seed: int = 0) -> Classifier:
    alphabet, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(label, kind="stable"), np.cumsum(counts)[:-1])
    projection = _discriminants(features, members)
    places, usual = features @ projection, min(int(np.median(counts)), _SAMPLES_A_STYLE)
    styles = [(own, rows) for own, all_rows in enumerate(members) for rows in _styles(places, all_rows, usual, seed)]
    means = np.array([places[rows].mean(axis=0) for _, rows in styles])
    misses = [places[rows] - mean for (_, rows), mean in zip(styles, means, strict=True)]
    # The spread between styles counts as one more sample, for a model that has only one of each.
    scatter = sum(float((own**2).sum()) for own in misses) + max(float(means.var(axis=0).sum()), 1)
    spread = scatter / (len(places) - len(styles) + 1)
    modes = np.zeros((len(styles), usual // _SAMPLES_A_MODE, _AXES), np.float32)
    for own, found in zip(misses, modes, strict=True):
        _, sizes, axes = np.linalg.svd(own, full_matrices=False)
        variances = sizes[: len(found), None] ** 2 / len(own)
        found[: len(variances)] = axes[: len(found)] * np.sqrt(variances / (variances + 2 * spread / _AXES))
    unit, centre, label = spread**0.5, means.mean(axis=0), np.array([own for own, _ in styles])
    return Classifier(tuple(alphabet.tolist()), projection / unit, centre / unit, (means - centre) / unit, modes, label)


def _discriminants(features: Features, members: list[Ints]) -> Features:
    within, means = np.zeros((FEATURES, FEATURES)), np.array([features[rows].mean(axis=0) for rows in members])
    for at in range(0, len(members), 64):  # A few classes at a time, to save a copy of them all. Each weighs the same.
        classes = zip(members[at : at + 64], means[at:], strict=False)
        misses = np.concatenate([(features[rows] - mean) / len(rows) ** 0.5 for rows, mean in classes])
        within += misses.T @ misses / len(members)
    spreads, axes = np.linalg.eigh(within)
    # Shrinkage keeps it from trusting directions in which generated ink happens never to vary.
    whitening = axes / np.sqrt(spreads + _SHRINKAGE * max(spreads.mean(), _LEAST_SPREAD))
    _, apart = np.linalg.eigh(whitening.T @ (within + np.cov(means.T, bias=True)) @ whitening)
    return (whitening @ apart[:, -_AXES:]).astype(np.float32)


def _styles(places: Features, rows: Ints, usual: int, seed: int) -> list[Ints]:
    if (count := len(rows) // usual) < 2:
        return [rows]
    from scipy.cluster.vq import kmeans2

    first = np.random.default_rng(abs(seed)).choice(rows, count, replace=False)
    with warnings.catch_warnings(action="ignore"):  # A cluster that ends up empty is simply left out.
        _, style = kmeans2(places[rows], places[first], minit="matrix")
    return [rows[style == own] for own in np.unique(style)]


def _packed(name: str, weights: Features, steps: int) -> Arrays:
    """One byte a weight, and the size of a step for each vector."""
    step = np.abs(weights).max(axis=-1, keepdims=True).clip(1e-12) / steps
    return {name: np.rint(weights / step).astype(np.int8), f"{name}_step": step.astype(np.float32)}
