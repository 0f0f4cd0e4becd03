"""Reads a page: which way is up, its lines, and each line's characters."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Flags, Floats
from penbot.read.line.classifier import Arrays, Classifier
from penbot.read.line.cuts import Strip, cut
from penbot.read.line.generated import TWINS
from penbot.read.line.layout import Row, find_rows
from penbot.read.line.search import Evidence, Found, Steps, best_reading
from penbot.read.models import SHIPPED, load_model
from penbot.read.reader import InkImage
from penbot.read.words.results import Alternatives

MOST_LINES, LONGEST_LINE = 200, 600  # Lengths are in a row's least size, which is about half a character.
_FAINTEST = 24  # Of 255. A page with nothing brighter is blank.
_SAMPLED_ROWS, _SAMPLED_LENGTH = 3, 40  # To judge which way is up: so many rows, and this length of them in all.
_PLAINLY_UP = 0.75  # A page that is no stranger than this as it lies is not turned.
_TURNED, _FEW = 0.1, 1.5  # How much less strange a turn must make it; and this more, over its count of characters.
_WIDE = {ord(plain): wide for wide, plain in TWINS.items()}


@dataclass(frozen=True)
class Character:
    alternatives: Alternatives  # Readings of the same ink with their confidences, the chosen one first.
    box_px: tuple[int, int, int, int]  # Left, top, right and bottom in the image as it was given.

    @property
    def text(self) -> str:
        return self.alternatives[0][0]


@dataclass(frozen=True)
class Line:
    text: str
    characters: tuple[Character, ...]  # Spaces are not among them.
    quarter_turns: int  # Anticlockwise, that set the image upright.

    @property
    def confidence(self) -> float:
        """The mean of its characters'."""
        return sum(character.alternatives[0][1] for character in self.characters) / len(self.characters)


def read_page(
    image: InkImage, reader: Classifier, alphabet: Collection[str] | None = None, context: bool = True
) -> list[Line]:
    """From the top down. `alphabet` limits the characters, and without `context` no language model is used."""
    if image.size == 0 or image.max() < _FAINTEST:
        return []
    allowed = np.array([alphabet is None or label in alphabet for label in reader.alphabet])
    if not allowed.any():
        raise BadInput("The model knows no character of that alphabet. Choose another.")
    counts = np.bincount(image[image > 0.3 * image.max()], minlength=256).cumsum()
    levels = (np.arange(256) * 255 / np.searchsorted(counts, 0.8 * counts[-1])).clip(0, 255).astype(np.uint8)
    turns, rows = _upright(levels[image], reader, allowed)
    if len(rows) > MOST_LINES or any(_length(row) > LONGEST_LINE for row in rows):
        raise BadInput(
            f"The image has over {MOST_LINES} lines, or one of over about {LONGEST_LINE // 2} characters,"
            " or is not writing. Crop it to one page."
        )
    lines = (read_line(weigh(cut(row), reader), allowed, Steps(language=context), turns) for row in rows)
    return [line for line in lines if line.characters]


def weigh(strip: Strip, classifier: Classifier) -> Evidence:
    return Evidence.of(strip, classifier, _learnt())


def read_line(evidence: Evidence, allowed: Flags, steps: Steps, quarter_turns: int = 0) -> Line:
    found = best_reading(evidence, allowed, steps)
    characters = _with_chinese_marks([_character(evidence, one) for one in found])
    spaced = (" " * (one.spaced and own.text.isascii()) + own.text for one, own in zip(found, characters, strict=True))
    return Line("".join(spaced), characters, quarter_turns)


@cache
def _learnt() -> Arrays:
    arrays = load_model(SHIPPED / "line.npz").arrays
    return {name: array for name, array in arrays.items() if name.startswith(("negative", "major", "bigram"))}


def _character(evidence: Evidence, found: Found) -> Character:
    left, top, right, bottom = evidence.strip.boxes_px[found.grouping]
    x, y, _ = evidence.strip.to_page @ [[left, left, right, right], [top, bottom, top, bottom], [1, 1, 1, 1]]
    box_px = max(int(x.min()), 0), max(int(y.min()), 0), math.ceil(x.max()), math.ceil(y.max())
    sure = float(np.exp(-evidence.doubt(found.grouping)))
    return Character(tuple((text, share * sure) for text, share in found.alternatives), box_px)


def _with_chinese_marks(characters: list[Character]) -> tuple[Character, ...]:
    """A mark within two places of a Chinese character takes its Chinese form, unless Latin is on both sides."""
    texts, quoting = [character.text for character in characters], False
    for at, character in enumerate(characters):
        beside = "".join(texts[max(at - 1, 0) : at] + texts[at + 1 : at + 2])
        if not "".join(texts[max(at - 2, 0) : at + 3]).isascii() and not (beside.isascii() and beside.isalnum()):
            if character.text == '"':
                quoting = not (quoting or at == len(texts) - 1 or (at > 0 and texts[at - 1] in "。?!"))
            forms = _WIDE | {ord('"'): "“" if quoting else "”"}
            alternatives = tuple((text.translate(forms), share) for text, share in character.alternatives)
            characters[at] = replace(character, alternatives=alternatives)
    return tuple(characters)


def _length(row: Row) -> float:
    return row.image.shape[1] / row.least_size_px


def _upright(page: InkImage, classifier: Classifier, allowed: Flags) -> tuple[int, list[Row]]:
    """The quarter turns after which a sample of the page looks most like characters, and the rows that it then has."""
    trials, to_page = [], np.eye(3)
    for turns in range(4):
        rows = [replace(row, to_page=to_page @ row.to_page) for row in find_rows(page)]
        strangeness, count = _strangeness(rows, classifier, allowed)
        trials.append((strangeness + (turns > 0) * (_TURNED + _FEW / max(count, 1)), turns, rows))
        if trials[0][0] < _PLAINLY_UP:
            break
        to_page = to_page @ np.array([[0, -1, page.shape[1]], [1, 0, 0], [0, 0, 1]])
        page = np.ascontiguousarray(np.rot90(page))
    return min(trials)[1:]


def _strangeness(rows: list[Row], classifier: Classifier, allowed: Flags) -> tuple[float, int]:
    """How far the ink of the fullest rows is from characters, on average, and how many characters it has."""
    costs: list[Floats] = []
    weights: list[Floats] = []
    for row in sorted(rows, key=lambda row: -np.count_nonzero(row.image))[:_SAMPLED_ROWS]:
        length_px = round(_SAMPLED_LENGTH * row.least_size_px / min(len(rows), _SAMPLED_ROWS))
        strip = cut(replace(row, image=row.image[:, :length_px]))
        evidence = weigh(strip, classifier)
        offers = evidence.offers(np.arange(len(evidence.true)), allowed, Steps(), 1)
        cost = np.full(len(evidence.true), np.inf)
        np.minimum.at(cost, offers.edge, offers.cost)
        path, ink = strip.lattice.best_path(cost), np.append(0, strip.ink.cumsum())
        costs.append(np.log(evidence.distances[path, 0].clip(0.1)) * 2 + cost[path].clip(max=6) / 2)
        weights.append(ink[strip.lattice.last[path]] - ink[strip.lattice.first[path]])
    if not costs:
        return 0, 0
    return float(np.average(np.concatenate(costs), weights=np.concatenate(weights))), sum(map(len, costs))
