"""Gives each line a pen, by its layer or by its colour."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from penbot.ink.arrays import Ints
from penbot.svg.artwork import Pen, PenChoice
from penbot.svg.layers import Layer, is_layer, layer_of
from penbot.svg.omissions import Omissions
from penbot.svg.paints import channels

MOST_COLOURS = 12
_SAME_COLOUR = 16  # A distance in RGB, of 442.
_NAMES = {
    "black": [0x000000, 0x333333],
    "grey": [0x777777, 0xAAAAAA, 0xCCCCCC],
    "white": [0xFFFFFF],
    "red": [0xFF0000, 0xB01818],
    "orange": [0xFF8C00],
    "yellow": [0xFFFF00, 0xE0D040],
    "green": [0x00FF00, 0x008000, 0x50B050, 0x808000],
    "cyan": [0x00FFFF, 0x00A0A0],
    "blue": [0x0000FF, 0x000080, 0x2070C0, 0x80B0F0],
    "purple": [0x800080, 0x9060C0],
    "magenta": [0xFF00FF],
    "pink": [0xFFB0C0, 0xF070B0],
    "brown": [0x8B4513],
}


def assign_pens(
    colours: Ints, layers: Sequence[Element | None], choice: PenChoice, omissions: Omissions
) -> tuple[Ints, tuple[Pen, ...]]:
    """For things in document order, each with a colour and a layer. Pens are numbered as they first appear."""
    groups = [group for group in dict.fromkeys(layers) if group is not None]
    named = [group for group in groups if is_layer(group)]
    if choice == "auto" and len(named) == 1:  # One layer says nothing about pens, unless it has one colour.
        choice = "layers" if len(set(layers)) == 1 and len(np.unique(colours)) == 1 else "colours"
    by_layer = [] if choice == "colours" else named if named or choice == "auto" else groups
    omissions.note("codes", sum(layer_of(group).has_codes for group in named))

    heads: list[Layer] = []
    number = {}
    shared: dict[int | str, int] = {}
    for group in by_layer:
        layer = layer_of(group)
        key = layer.name if layer.number is None else layer.number
        if layer.pause or key not in shared:
            shared[key] = len(heads)
            heads.append(layer)
        number[group] = shared[key]
    keys = np.array([-1 if group is None else number.get(group, -1) for group in layers], np.int64)
    loose = keys < 0
    keys[loose] = len(heads) + _merged(colours[loose], omissions)

    distinct, first, which = np.unique(keys, return_index=True, return_inverse=True)
    tally: dict[int, int] = {}
    for (key, colour), _ in Counter(zip(keys.tolist(), colours.tolist(), strict=True)).most_common():
        tally.setdefault(key, colour)
    pens = [
        Pen(heads[key].name, f"#{tally[key]:06x}", heads[key].number, heads[key].pause)
        if key < len(heads)
        else Pen(_name(key - len(heads)), f"#{key - len(heads):06x}")
        for key in distinct[np.argsort(first)].tolist()
    ]
    names = Counter(pen.name for pen in pens)
    pens = [
        Pen(f"{pen.name} {pen.colour}", pen.colour) if names[pen.name] > 1 and pen.name in _NAMES else pen
        for pen in pens
    ]
    return np.argsort(np.argsort(first))[which], tuple(pens)


def _merged(colours: Ints, omissions: Omissions) -> Ints:
    """The commonest colour takes in those near it, then the commonest left, and so on. Near widens until few remain."""
    distinct, which, counts = np.unique(colours, return_inverse=True, return_counts=True)
    rgb, reach = channels(distinct), float(_SAME_COLOUR)
    while True:
        taken = np.full(len(distinct), -1)
        for _ in range(MOST_COLOURS):
            if (free := taken < 0).any():
                head = (counts * free).argmax()
                taken[free & (np.linalg.norm(rgb - rgb[head], axis=1) <= reach)] = distinct[head]
        if (taken >= 0).all():
            omissions.note("colours", int((taken != distinct).sum()))
            return taken[which]
        reach *= 1.25


def _name(colour: int) -> str:
    return min(
        _NAMES,
        key=lambda name: np.square(channels(np.array(_NAMES[name])) - channels(np.array(colour))).sum(axis=1).min(),
    )
