"""A Drawing as SVG at true size.

Each stroke is one unfilled path along its centre line, and the file holds nothing else, so another
plotter program draws exactly the ink. That leaves no way to show pressure, paper or printed rules.
"""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise

import numpy as np

from penbot.ink.drawing import Drawing, NamedPen

_INK = "#1a2564"


def drawing_svg(drawing: Drawing, pen_width_mm: float = 0.35, pens: Sequence[NamedPen] = ()) -> bytes:
    width, height = f"{drawing.sheet.width_mm:g}", f"{drawing.sheet.height_mm:g}"
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
        f' width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">',
    ]
    paths, named = _paths(drawing), {pen.number: pen for pen in pens}
    for pen in sorted(set(drawing.pen.tolist())):
        own = named.get(pen + 1) or NamedPen(pen + 1, "", _INK)
        lines.append(
            f'<g id="layer{pen + 1}" inkscape:groupmode="layer" inkscape:label="{escape(_label(own))}" fill="none"'
            f' stroke="{own.colour}" stroke-width="{pen_width_mm:g}" stroke-linecap="round" stroke-linejoin="round">'
        )
        lines.extend(paths[stroke] for stroke in np.flatnonzero(drawing.pen == pen))
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"]).encode()


def _label(pen: NamedPen) -> str:
    """Plotter programs take a layer whose name starts with a number for that pen, and pause at a `!`."""
    return "!" * pen.pause + f"{pen.number} {re.sub(r'^[! ]*[0-9]*(?: |$)', '', pen.name)}".rstrip()


def _paths(drawing: Drawing) -> list[str]:
    rows = np.ascontiguousarray(drawing.controls_mm).view(np.float64).tolist()
    curves = ["C{:.3f} {:.3f} {:.3f} {:.3f} {:.3f} {:.3f}".format(*row[2:]) for row in rows]
    return [
        f'<path d="M{rows[first][0]:.3f} {rows[first][1]:.3f}{"".join(curves[first:end])}"/>'
        for first, end in pairwise(drawing.stroke_starts.tolist())
    ]
