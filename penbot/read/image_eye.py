"""A reader of images, put to samples of one character or of text. Recorded ink is drawn first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from penbot.ink.trace import Trace
from penbot.read.drawn import drawn_character, drawn_text
from penbot.read.line.classifier import Classifier
from penbot.read.line.features import features_of
from penbot.read.line.layout import pen_px
from penbot.read.line.page import Line, read_page
from penbot.read.models import shipped_reader
from penbot.read.reader import Explaining, ImageReader, InkImage
from penbot.read.recognition import Recognition, is_long, ranked

_RETRACED, _UNHINTED = 1.2, 0.002
_MOST_PENS, _NEAR = 60, 1.5  # One character's size, and its distance in the classifier. Two letters lie at about 2.


@dataclass(frozen=True)
class ImageEye:
    reader: ImageReader
    allowed: list[str]
    context: bool
    explain: bool

    def is_long(self, sample: InkImage | Trace) -> bool:
        width, height, area_px, pen = _measures(_as_text(sample))
        # Strokes that are retraced leave their ink once, so an image shows less of it than the pen laid.
        return is_long(width, height, _RETRACED * area_px / pen)

    def is_short(self, sample: InkImage | Trace) -> bool:
        width, height, _, pen = _measures(_as_text(sample))
        if max(width, height) > _MOST_PENS * pen:
            return False
        _, distances = _finder().nearest(features_of([_as_character(sample)]), 1)
        return bool(distances[0, 0] < _NEAR)

    def characters(self, samples: Sequence[InkImage | Trace]) -> list[Recognition]:
        images = [_as_character(one) for one in samples]
        return self._choose(images, self.reader.scores_of_images(images))

    def lines(self, sample: InkImage | Trace) -> list[Recognition]:
        image, allowed = _as_text(sample), set(self.allowed)
        if isinstance(self.reader, Classifier):
            lines = read_page(image, self.reader, allowed, self.context)
            return [Recognition(((line.text, line.confidence),)) for line in lines]
        # Any other reads one character at a time, so the line reader finds them for it.
        lines = read_page(image, _finder(), allowed if allowed <= set(_finder().alphabet) else None, self.context)
        return [self._read_again(line, image) for line in lines]

    def _read_again(self, line: Line, image: InkImage) -> Recognition:
        boxes = (character.box_px for character in line.characters)
        crops = [np.rot90(image[top:low, left:right], line.quarter_turns).copy() for left, top, right, low in boxes]
        # Alone, o, O and 0 have one shape. What the line reader makes of a character among its neighbours is a prior.
        hints = [dict(character.alternatives) for character in line.characters]
        priors = np.array(
            [[hint.get(one, 0) / sum(hint.values(), 1e-30) for one in self.reader.alphabet] for hint in hints],
            np.float32,
        )
        found = self._choose(crops, self.reader.scores_of_images(crops) * (priors + np.float32(_UNHINTED)))
        text, rest = "", line.text
        for character, one in zip(line.characters, found, strict=True):
            space, _, rest = rest.partition(character.text)
            text += space + one.text
        confidence = float(np.mean([one.alternatives[0][1] for one in found]))
        return Recognition(((text, confidence),), reasons=tuple(reason for one in found for reason in one.reasons))

    def _choose(self, images: list[InkImage], scores: NDArray[np.float32]) -> list[Recognition]:
        rankings = ranked(scores, self.reader.alphabet, self.allowed)
        if not (self.explain and isinstance(self.reader, Explaining)):
            return [Recognition(ranking) for ranking in rankings]
        return [
            Recognition(ranking, reasons=(self.reader.explain(image, *(text for text, _ in ranking[:2])),))
            for image, ranking in zip(images, rankings, strict=True)
        ]


def _finder() -> Classifier:
    return cast(Classifier, shipped_reader("line"))


def _measures(image: InkImage) -> tuple[int, int, int, float]:
    """The ink's width, height and area, and the pen's width, in pixels."""
    inked = np.where(image > image.max() // 3, np.uint8(255), np.uint8(0))
    _, _, width, height = cv2.boundingRect(inked)
    return width, height, cv2.countNonZero(inked), max(pen_px(inked), 1)


def _as_character(sample: InkImage | Trace) -> InkImage:
    return drawn_character(sample) if isinstance(sample, Trace) else sample


def _as_text(sample: InkImage | Trace) -> InkImage:
    return drawn_text(sample) if isinstance(sample, Trace) else sample
