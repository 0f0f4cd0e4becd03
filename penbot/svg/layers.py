"""Inkscape's layers, and what AxiDraw's conventions read in their names."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

_INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
_NAME = re.compile(r"(!?)\s*([0-9]{1,4}(?![0-9]))?(\+[SHD][0-9])?", re.IGNORECASE)


class Layer(NamedTuple):
    name: str
    number: int | None
    pause: bool
    has_codes: bool  # For speed, pen height or a delay.


def is_layer(group: Element) -> bool:
    return group.get(f"{_INKSCAPE}groupmode") == "layer"


def is_notes(group: Element) -> bool:
    return is_layer(group) and layer_of(group).name.startswith("%")


def layer_of(group: Element) -> Layer:
    label = group.get(f"{_INKSCAPE}label") or group.get("data-name") or group.get("id") or "layer"
    # The name goes into prompts and comments, so it is one short line of visible characters.
    name = " ".join("".join(char if char.isprintable() else " " for char in label[:80]).split()) or "layer"
    pause, number, code = found.groups() if (found := _NAME.match(name)) else (None, None, None)
    return Layer(name, int(number) if number else None, bool(pause), bool(code))
