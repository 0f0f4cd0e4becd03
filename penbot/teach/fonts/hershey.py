"""Hershey fonts in James Hurt's format (.jhf).

A record is a number in five columns, a count in three, and that many pairs of letters, which may run over several
lines. A letter is a coordinate, counted from R with y down. The first pair gives the glyph's two sides, and " R" lifts
the pen. Nothing says which character a record is: by custom they are in ASCII order, from the space.
"""

import re
import string
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from penbot.errors import BadInput
from penbot.teach.fonts.face import Face, Glyph
from penbot.teach.shapes import Box

_ASCII = [chr(code) for code in range(32, 127)]
_HEAD = re.compile(r"[ \d]{4}\d([ \d]{2}\d)", re.ASCII)
_BASELINE, _X_HEIGHT = 9, 14  # In Hershey's fonts of normal size.
_SHORT, _TALL, _DEEP = "acemnoruvw", "bdkl", "gjpqy"  # Fraktur has other heights for h, s, x and z.
_MOST_MISFITS = 3
MOST_GLYPHS = 10_000


def parse_hershey(text: str, name: str) -> Face:
    records = list(islice(_records(text, name), MOST_GLYPHS + 1))
    if len(records) > MOST_GLYPHS:
        raise BadInput(f"{name} is over the limit of {MOST_GLYPHS:,} glyphs. Keep its first {len(_ASCII)}.")
    if not records:
        raise BadInput(f"{name} is empty. Choose a Hershey font with glyphs in it.")
    glyphs = {character: glyph for character, glyph in zip(_ASCII, records, strict=False) if glyph.strokes}
    if " " in glyphs or _misfits(glyphs) > _MOST_MISFITS:
        raise BadInput(
            f"{name} is not a Latin alphabet in ASCII order from the space, and a Hershey file doesn't say which "
            "character each glyph is. Choose a file in that order, or an SVG font."
        )
    strays = [sign for sign in _stray_signs(glyphs) if sign in glyphs]
    skipped = [f"{name} holds other signs in the places of {' '.join(strays)}, so those are left out."] * bool(strays)
    if len(records) > len(_ASCII) + 1:  # Most files end with a filler for DEL.
        skipped.append(f"{name} has {len(records) - len(_ASCII)} glyphs after ~, which stand for no known characters.")
    kept = {character: glyph for character, glyph in glyphs.items() if character not in strays}
    return Face("", kept, _X_HEIGHT, records[0].advance, tuple(skipped))


def _records(text: str, name: str) -> Iterator[Glyph]:
    lines = enumerate(text.removesuffix("\x1a").splitlines(), 1)  # DOS ended its files with that mark.
    for number, line in lines:
        if not line.strip():
            continue
        if not (head := _HEAD.match(line)) or not head[1].strip().isdigit() or not int(head[1]):
            raise BadInput(f"{name}, line {number}: a Hershey glyph starts with its number and a count, in 8 columns.")
        wanted, pairs = 2 * int(head[1]), line[head.end() :]
        while len(pairs.rstrip()) < wanted and (more := next(lines, None)):
            pairs = _unpadded(pairs, more[1]) + more[1]
        pairs = pairs.rstrip()
        if len(pairs) != wanted or not (pairs.isascii() and pairs.isprintable()):
            raise BadInput(f"{name}, line {number}: this glyph should have {wanted // 2} pairs of letters. Mend it.")
        yield _glyph(pairs)


def _unpadded(pairs: str, rest: str) -> str:
    """Drop the spaces at a line's end, but for one that is the first half of a lift."""
    bare = pairs.rstrip()
    return pairs if pairs == bare + " " and len(bare) % 2 == 0 and rest[:1] in ("R", "") else bare


def _glyph(pairs: str) -> Glyph:
    codes = np.frombuffer(pairs.encode(), np.uint8).reshape(-1, 2).astype(np.float64) - ord("R")
    (left, right), x, y = codes[0], codes[:, 0], codes[:, 1]
    lifts = np.flatnonzero((x == ord(" ") - ord("R")) & (y == 0))
    pieces = np.split(x - left + 1j * (_BASELINE - y), lifts)
    return Glyph(tuple(piece[1:] for piece in pieces if len(piece) > 1), right - left)


def _misfits(glyphs: Mapping[str, Glyph]) -> int:
    """How many lower-case places hold a glyph of the wrong height, as they do in Greek, Cyrillic and symbol files."""
    spans = {letter: Box.of(glyphs[letter].strokes)[2:] for letter in _SHORT + _TALL + _DEEP if letter in glyphs}
    if not spans:
        return len(_SHORT) * (len(glyphs) < len(string.digits))
    if np.ptp(list(spans.values()), axis=0).max() <= 2 and "b" in spans:
        return 0  # Capitals stand in for lower case.
    foot, top = np.median([spans[letter] for letter in _SHORT if letter in spans] or [(0, _X_HEIGHT)], axis=0)
    slack = (top - foot) / 5
    return sum(
        (high > top + slack) != (letter in _TALL + "j") or (low < foot - slack) != (letter in _DEEP)
        for letter, (low, high) in spans.items()
    )


def _stray_signs(glyphs: Mapping[str, Glyph]) -> str:
    """Files of music or astrology keep the letters and replace the signs. Many others have an arrow for ^."""
    box = {sign: Box.of(glyphs[sign].strokes) for sign in 'H!"^' if sign in glyphs}
    if {*'H!"'} <= box.keys():
        capital, bang = box["H"], box["!"]
        if (
            bang.width > 0.6 * bang.height
            or bang.height < 0.7 * capital.height
            or box['"'].bottom < capital.middle.imag
        ):
            return string.punctuation
    arrow = "^" in box and box["^"].height > 1.3 * box["^"].width
    angle = "{" in glyphs and sum(map(len, glyphs["{"].strokes)) == 3
    return "^" * arrow + "{}" * angle
