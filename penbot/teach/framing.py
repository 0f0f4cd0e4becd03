"""Finds the baseline and the x-height of samples, which come with neither.

A label says which lines its character reaches. The short letters give the x-height, and against it the others give the
writer's ascenders, descenders and capitals, unless the sizes are so mixed that each sample must have had its own scale.
Each sample is then brought most of the way to the height of its kind: letters written one by one differ more in size
than they would in a word. It stands on the baseline of its neighbours if they have one, or else as its label suggests.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from penbot.grammar.named import is_named
from penbot.grammar.square import GRID, is_square
from penbot.ink.arrays import Floats
from penbot.teach.lesson import Sample
from penbot.teach.reference import usual
from penbot.teach.shapes import Box, Strokes, evenly


class Kind(Enum):
    SHORT = auto()
    TALL = auto()
    DEEP = auto()
    CAPITAL = auto()
    DIGIT = auto()
    OTHER = auto()


_LETTERS = {
    Kind.SHORT: "aceimnorsuvwxzıæøœαεικνοπστυωагежзиклмнопстхчшыьэюяъ",
    Kind.TALL: "bdhklðđħłδθλбвћ",
    Kind.DEEP: "gjpqyȷγημρχςруџ",
}
_KINDS = {letter: kind for kind, letters in _LETTERS.items() for letter in letters}
_SITTING = (Kind.SHORT, Kind.TALL, Kind.CAPITAL, Kind.DIGIT)
# Heights in x-heights: the least that reads well, the usual, and the most.
_HEIGHTS = {
    Kind.SHORT: (1, 1, 1),
    Kind.TALL: (1.55, 1.85, 2.5),
    Kind.DEEP: (1.6, 1.9, 2.5),
    Kind.CAPITAL: (1.55, 1.85, 2.7),
    Kind.DIGIT: (1.45, 1.75, 2.6),
}
_MIXED_SIZES = 0.24  # The median departure of a log height from its kind's, beyond what one writer's show.
_KEPT_SIZE = 0.1  # The most that a letter keeps of its own departure.
_NEIGHBOURS = 12
_ENOUGH_SHORT = 3
_SYMBOL_HEIGHT, _TALLEST_SYMBOL, _WIDEST_SYMBOL = 3, 6, 40
_SQUARE_SIDE = 0.85 * GRID


def kind_of(symbol: str) -> Kind:
    if len(symbol) > 1 or is_square(symbol):
        return Kind.OTHER
    if symbol.isupper() and len(unicodedata.normalize("NFD", symbol)) == 1:
        return Kind.CAPITAL
    return Kind.DIGIT if symbol.isdecimal() else _KINDS.get(symbol, Kind.OTHER)


def without_dot(symbol: str, strokes: Strokes) -> Strokes:
    """An i or a j less what lies above its longest stroke. Any other symbol is left whole."""
    if symbol not in ("i", "j"):
        return strokes
    boxes = [Box.of([stroke]) for stroke in strokes]
    stem = max(boxes, key=lambda box: box.height)
    return tuple(s for s, box in zip(strokes, boxes, strict=True) if box.bottom <= stem.top - 0.15 * stem.height)


def framed(samples: Sequence[Sample], heights: dict[Kind, float]) -> list[Sample]:
    """The samples in x-heights from the baseline, or in a cell. `heights` are those that the hand has so far."""
    boxes = [Box.of(without_dot(sample.symbol, sample.strokes)) for sample in samples]
    kinds = [kind_of(sample.symbol) for sample in samples]
    heights = {kind: heights.get(kind, middling) for kind, (_, middling, _) in _HEIGHTS.items()}
    x_height, heights = _scale(boxes, kinds, heights)
    baselines = _baselines(boxes, kinds, x_height, samples) if x_height else None
    placed = []
    for index, (sample, box, kind) in enumerate(zip(samples, boxes, kinds, strict=True)):
        if is_square(sample.symbol):
            model = Box.of(usual(sample.symbol) or [GRID * (0.5 + 0.5j) + np.array([-0.5, 0.5]) * _SQUARE_SIDE])
            scale = model.size / (box.size or 1)
            placed.append(
                replace(sample, strokes=tuple((s - box.middle) * scale + model.middle for s in sample.strokes))
            )
            continue
        scale, bottom = _stance(sample, box, kind, x_height, heights)
        if baselines is not None and np.isfinite(baselines[index]):
            seen = (box.bottom - baselines[index]) * scale
            bottom = (
                seen
                if kind not in _SITTING or (sample.symbol in "zJQ" and seen < -0.3)
                else 0.3 * np.clip(seen, -0.2, 0.2)
            )
        corner = complex(box.left, box.bottom)
        placed.append(replace(sample, strokes=tuple((s - corner) * scale + 1j * bottom for s in sample.strokes)))
    return placed


def on_guides(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """From the guides' x-height to the writer's own, which may be smaller or larger. The guides' baseline holds.

    Letters and digits are evened out in size and stood on the line as a tablet's are, given enough short ones to go by.
    """
    short = [Box.of(without_dot(s.symbol, s.strokes)).height for s in samples if kind_of(s.symbol) is Kind.SHORT]
    known = len(short) >= _ENOUGH_SHORT
    x_height = float(np.median(short)) if known else 1
    return tuple(
        even
        if is_square(sample.symbol) or (known and kind_of(sample.symbol) is not Kind.OTHER)
        else replace(sample, strokes=tuple((s - Box.of(sample.strokes).left) / x_height for s in sample.strokes))
        for sample, even in zip(samples, framed(samples, {}), strict=True)
    )


def _scale(boxes: list[Box], kinds: list[Kind], heights: dict[Kind, float]) -> tuple[float, dict[Kind, float]]:
    """The x-height in the samples' units, or 0 if they have none in common; and the height of each kind."""
    found = {kind: [box.height for box, its in zip(boxes, kinds, strict=True) if its is kind] for kind in heights}
    found = {kind: values for kind, values in found.items() if values}
    if not found:
        return 0, heights
    medians = {kind: float(np.median(values)) for kind, values in found.items()}
    departures = np.concatenate([np.abs(np.log(np.divide(found[kind], medians[kind]))) for kind in found])
    sizes = np.array([(box.height, box.size) for box, kind in zip(boxes, kinds, strict=True) if kind in found])
    fitted_to_a_box = len(sizes) > 2 and any(_mostly_equal(column, 0.01 * column.max()) for column in sizes.T)
    if fitted_to_a_box or np.median(departures) > _MIXED_SIZES:
        return 0, heights
    if len(found.get(Kind.SHORT, ())) < 3:
        return float(np.median([value / heights[kind] for kind in found for value in found[kind]])), heights
    x_height = medians[Kind.SHORT]
    own = {kind: float(np.clip(medians[kind] / x_height, *_HEIGHTS[kind][::2])) for kind in found}
    return x_height, heights | own


def _mostly_equal(values: Floats, within: float) -> bool:
    """More alike than a person writes, so a program made them so."""
    return bool(np.quantile(np.abs(values - np.median(values)), 0.8) < within)


def _stance(sample: Sample, box: Box, kind: Kind, x_height: float, heights: dict[Kind, float]) -> tuple[float, float]:
    """A sample's scale, and the height of its lowest point, from its label and its shape."""
    symbol, tall, deep = sample.symbol, heights[Kind.TALL], heights[Kind.DEEP]
    if symbol == "z" and box.height > 1.5 * box.width and box.height > 1.5 * x_height:
        kind = Kind.DEEP  # The cursive form, with a tail.
    if kind in heights:
        departure = np.log(box.height / x_height / heights[kind]) if x_height else 0
        height = heights[kind] * np.exp(_KEPT_SIZE * np.tanh(0.7 * departure / _KEPT_SIZE))
        return height / box.height, 1 - height if kind is Kind.DEEP else 0
    if is_named(symbol):
        size = np.clip(box.size / x_height, 1, None) if x_height else np.inf
        height = _TALLEST_SYMBOL if x_height else _SYMBOL_HEIGHT
        scale = min(size / box.size, height / max(box.height, 1e-9 * box.size), _WIDEST_SYMBOL / box.size)
        return scale, (box.bottom - _foot(sample.strokes, box)) * scale
    if symbol == "f":
        height = np.clip(box.height / x_height, tall, tall + deep - 1) if x_height else tall
        return height / box.height, min(0, 1.12 * tall - height)
    if not (model := usual(symbol)):
        marks = len(unicodedata.normalize("NFD", symbol)) > 1
        expected = (
            heights[Kind.CAPITAL] + 0.6 * marks if symbol.isupper() else 1 + 0.6 * marks if symbol.islower() else 1.6
        )
        model = (np.array([0, 1j * expected]),)
    known = Box.of(model)
    if symbol.isalpha():
        height = np.clip(box.height / x_height, 0.9 * known.height, 1.5 * known.height) if x_height else known.height
        return height / box.height, known.bottom * height / known.height if known.bottom < -0.3 else 0
    known = Box(*(side * heights[Kind.CAPITAL] / Box.of(usual("H")).top for side in known))  # Signs go with capitals.
    size = np.clip(box.size / x_height, 0.65 * known.size, 1.4 * known.size) if x_height else known.size
    scale = size / (box.size or 1)
    sits = abs(known.bottom) < 0.15
    return scale, known.bottom if sits else known.middle.imag - box.height * scale / 2


def _foot(strokes: Strokes, box: Box) -> float:
    """A signature stands on the line where its pen most often turns upward. A doodle stands on its lowest point."""
    heights = [evenly(stroke, 200).imag for stroke in strokes]
    turns = np.concatenate([y[1:-1][(y[1:-1] < y[:-2]) & (y[1:-1] <= y[2:])] for y in heights])
    return float(np.median(turns)) if box.width > 1.8 * box.height and len(turns) > 3 else box.bottom


def _baselines(boxes: list[Box], kinds: list[Kind], x_height: float, samples: Sequence[Sample]) -> Floats | None:
    """Under each sample, the line that its neighbours in the file sit on. None if the samples share no frame."""
    bottoms = np.array([box.bottom for box in boxes])
    sitting = np.flatnonzero([kind in _SITTING for kind in kinds])
    tops = np.array([box.top for box in boxes])
    if len(sitting) < 4 or _mostly_equal(tops, 0.01 * x_height) or np.ptp(bottoms) < 0.01 * x_height:
        return None
    lines = np.full(len(boxes), np.nan)
    for index, sample in enumerate(samples):
        first = max(int(np.searchsorted(sitting, index)) - _NEIGHBOURS // 2, 0)
        near = sitting[first : first + _NEIGHBOURS]
        model = () if is_square(sample.symbol) else usual(sample.symbol)
        guess = bottoms[index] - (Box.of(model).bottom if model else 0) * x_height
        near = near[(near != index) & (np.abs(bottoms[near] - guess) < 1.4 * x_height)]
        if len(near):
            lines[index] = np.median(bottoms[near])
    above = np.nan_to_num((bottoms - lines) / x_height, nan=9)
    by_kind = {kind: np.median(above[[its is kind for its in kinds]]) for kind in set(kinds)}
    level = all(abs(by_kind[kind]) < 0.15 for kind in _SITTING if kinds.count(kind) > 2)
    shared = level and np.quantile(np.abs(above[sitting]), 0.75) < 0.2 and by_kind.get(Kind.DEEP, -1) < -0.25
    return lines if shared else None
