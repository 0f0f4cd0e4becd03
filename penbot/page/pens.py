"""The pens of a layout, whose boxes ask for them by number or by name."""

from collections.abc import Iterable
from itertools import count

from penbot.ink.drawing import NamedPen

_BLACK = "#000000"


class Rack:
    """A box that asks for no pen has pen 1. Each name takes the lowest number that no box asks for."""

    def __init__(self, asked: Iterable[int | str | None]) -> None:
        self._taken = {pen or 1 for pen in asked if not isinstance(pen, str)}
        self._named: dict[str, NamedPen] = {}

    @property
    def named(self) -> tuple[NamedPen, ...]:
        return tuple(self._named.values())

    def number(self, pen: int | str | None, colour: str | None = None) -> int:
        if not isinstance(pen, str):
            return pen or 1
        if (key := pen.casefold()) not in self._named:
            free = next(number for number in count(1) if number not in self._taken)
            self._taken.add(free)
            self._named[key] = NamedPen(free, pen, colour or _colour(pen))
        return self._named[key].number


def _colour(name: str) -> str:
    """For previews: the first word of the name that is a CSS colour."""
    from tinycss2.color3 import RGBA, parse_color

    for word in name.split():
        if isinstance(found := parse_color(word), RGBA):
            return "#" + "".join(f"{round(255 * min(max(share, 0), 1)):02x}" for share in found[:3])
    return _BLACK
