"""SVG fonts: the <font> element of SVG 1.1, whose glyphs have y up and the baseline at 0."""

import math
import unicodedata
from xml.etree.ElementTree import Element

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.named import is_named
from penbot.ink import bezier
from penbot.ink.labelled import MAX_COORDINATE
from penbot.ink.xml_input import parse_xml
from penbot.svg.curves import straight
from penbot.svg.path_data import is_valid, parse_paths
from penbot.teach.fonts.face import Face, Glyph
from penbot.teach.shapes import Strokes

_MOST_PATH_LETTERS = 40_000
_STEPS = np.linspace(0, 1, 17)[1:]


def parse_svg_font(content: bytes, name: str) -> Face:
    root = parse_xml(content, name, "an SVG font")
    fonts = [element for element in root.iter() if element.tag.rpartition("}")[2] == "font"]
    if not fonts:
        raise BadInput(f"{name} has no <font>, so it is a picture and not an SVG font. Choose a single-line font.")
    font = fonts[0]
    described = next(font.iterfind("{*}font-face"), Element("font-face"))
    skipped = [f"{name} holds {len(fonts)} fonts, and only the first is taught."] * (len(fonts) > 1)
    glyphs: dict[str, Glyph] = {}
    usual_advance, space = _number(font, "horiz-adv-x", 0, name), 0.0
    for element in font.iterfind(".//{*}glyph"):
        advance, symbol = _number(element, "horiz-adv-x", usual_advance, name), _symbol(element)
        space = advance if element.get("unicode") == " " else space
        if symbol and symbol not in glyphs:  # Of several glyphs for one character, SVG takes the first.
            paths = [path.get("d", "") for path in (element, *element.iterfind(".//{*}path"))]
            where = f"{name}, glyph {symbol!r}"
            if strokes := tuple(stroke for path in paths if path.strip() for stroke in _strokes(path, where)):
                glyphs[symbol] = Glyph(strokes, advance)
    x_height = _number(described, "x-height", 0, name) or _number(described, "units-per-em", 1000, name) / 2
    return Face(described.get("font-family") or font.get("id", ""), glyphs, x_height, space, tuple(skipped))


def _symbol(glyph: Element) -> str:
    """Empty for a glyph that no text can call."""
    characters = glyph.get("unicode", "")
    if is_named(name := f":{glyph.get('glyph-name', '')}:") and not characters:
        return name
    if "\ufb00" <= characters <= "\ufb06":  # Unicode's own ligatures, which text has as separate letters.
        characters = unicodedata.normalize("NFKC", characters)
    unseen = any(one.isspace() or unicodedata.category(one) in ("Cc", "Cf") for one in characters)
    return "" if unseen else unicodedata.normalize("NFC", characters)


def _number(element: Element, attribute: str, default: float, name: str) -> float:
    try:
        value = float(element.get(attribute) or default)
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_COORDINATE:
        raise BadInput(f"{name} gives {attribute} as {element.get(attribute, '')[:20]!r}. Make it a plain number.")
    return value


def _strokes(path: str, where: str) -> Strokes:
    if len(path) > _MOST_PATH_LETTERS:
        raise BadInput(f"{where}: its path is over the limit of {_MOST_PATH_LETTERS:,} characters. Simplify it.")
    controls = parse_paths([path]).controls
    if not is_valid(path) or not (np.abs(controls) <= MAX_COORDINATE).all():
        raise BadInput(f"{where}: its path is not valid SVG. Mend it, or take the glyph out.")
    is_line = (controls == straight(controls[:, 0], controls[:, 3])).all(axis=1)
    strokes: list[list[complex]] = []
    for segment, plain in zip(controls, is_line, strict=True):
        if not strokes or strokes[-1][-1] != segment[0]:
            strokes.append([segment[0]])
        strokes[-1] += [segment[3]] if plain else list(bezier.point_at(segment, _STEPS))
    return tuple(np.array(stroke, np.complex128) for stroke in strokes)
