"""A photo as the line reader reads it, with each character's place and picture."""

import unicodedata
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from penbot.check.judge import shape_of
from penbot.check.photo.view import View
from penbot.errors import BadInput
from penbot.read.line.classifier import Classifier
from penbot.read.line.page import Character, read_page
from penbot.read.models import shipped_reader
from penbot.read.reader import ImageReader, InkImage
from penbot.vision.photo import Pixels
from penbot.vision.sheet import scan

_LEAST_HEIGHT_PX, _MOST_BLUR = 12, 0.09  # Of the usual character; the blur is a share of that height.
HEIGHT_MM = 4.0  # A text has no size, so faults are placed as if the usual character had this height.
_PLAIN = str.maketrans("“”‘’–—", "\"\"''--")


@dataclass(frozen=True, eq=False)
class Seen:
    """One character of a reading."""

    character: Character
    line: int
    image: InkImage  # Upright.
    place_mm: complex
    view: View  # Of its sheet.

    @property
    def confidence(self) -> float:
        """That it has this shape, whichever of the look-alikes it is."""
        return self.chance(self.character.text)

    def chance(self, text: str) -> float:
        return sum(share for other, share in self.character.alternatives if plain_shape(other) == plain_shape(text))


@dataclass(frozen=True, eq=False)
class Reading:
    view: View
    seen: list[Seen]
    cut_off: bool  # The writing may go on beyond the photo.


def read_photo(photo: Pixels, text: str) -> Reading:
    """`text` only tells whether to look for Chinese. BadInput says why a photo can't be judged."""
    sheet, reader = scan(photo), cast(Classifier, shipped_reader("line"))
    chinese = any(one >= "\u2e80" for one in text)
    alphabet = None if chinese else {one for one in reader.alphabet if one.isascii()}
    lines = read_page(sheet.ink, reader, alphabet, context=False)
    if not lines:
        raise BadInput("it shows no writing. Unless the sheet is blank, take it again, in focus and from nearer.")
    upright = np.ascontiguousarray(np.rot90(sheet.ink, turns := lines[0].quarter_turns))

    def boxed(character: Character) -> InkImage:
        left, top, right, bottom = character.box_px
        return np.ascontiguousarray(np.rot90(sheet.ink[top:bottom, left:right], turns))

    height_px = float(np.quantile([len(boxed(one)) for line in lines for one in line.characters], 0.75))
    if height_px < _LEAST_HEIGHT_PX or sheet.blur_px > _MOST_BLUR * height_px:
        raise BadInput("it is too blurred or small to read. Take it again from nearer, in focus and in more light.")
    view = View(upright, px_per_mm := height_px / HEIGHT_MM)

    def placed(character: Character, line: int) -> Seen:
        left, top, right, bottom = character.box_px
        arm_px = complex(left + right - sheet.ink.shape[1], top + bottom - sheet.ink.shape[0]) / 2 * (-1j) ** turns
        return Seen(character, line, boxed(character), (arm_px + complex(*upright.shape[::-1]) / 2) / px_per_mm, view)

    seen = [placed(one, number) for number, line in enumerate(lines, 1) for one in line.characters]
    depths_px = cv2.distanceTransform(np.pad(sheet.in_view, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    cut_off = not sheet.found_edges and bool(sheet.ink[depths_px < 2 * height_px].any())
    return Reading(view, seen, cut_off)


def plain_shape(text: str) -> str:
    return shape_of(unicodedata.normalize("NFKC", text).translate(_PLAIN))


def image_reader(kind: str) -> ImageReader:
    return cast(ImageReader, shipped_reader(kind))
