"""Files of commands for a firmware, from any program."""

import re
from collections.abc import Sequence
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import read_bytes

_LIMIT_BYTES = 20_000_000
NOT_UTF_8 = "\ufffd"
_OPEN_COORDINATE = re.compile(r"[XYZIJRF,\s][-+]?[\d.]+\0*\Z", re.IGNORECASE)
_PROSE = re.compile(r"[a-z]{3}", re.IGNORECASE)  # Only a comment has words.


def read_program(path: Path) -> str:
    """Comments come in any encoding, so a byte that is not UTF-8 is left as NOT_UTF_8, for the parser to refuse."""
    return read_bytes(path, _LIMIT_BYTES).decode("utf-8-sig", errors="replace")


class Figure:
    """The stroke that a file is drawing."""

    def __init__(self) -> None:
        self._start = 0j
        self._left = self.closed = False

    def follow(self, place: complex, *, pen_down: bool) -> None:
        if not pen_down:
            self._start, self._left = place, False
        away = abs(place - self._start) > 1e-6
        self._left |= away
        self.closed = self._left and not away


def require_whole(
    path: Path, own_opening: Sequence[str], *, in_stroke: bool, drew_and_ended: bool, text: str = ""
) -> None:
    """Refuse a file that was cut short, as far as the state that it leaves the machine in can tell.

    penbot's own files always end at home with the pen up. Another program's may end anywhere, but hardly in a stroke
    with no end to its last line, where X12 may be what is left of X125. A stroke that has closed its figure is over.
    """
    if drew_and_ended and not in_stroke:
        return
    text = text or read_program(path)
    if re.match(r"[\r\n]+".join(map(re.escape, own_opening)), text):
        raise BadInput(
            f"{path} is cut short: it starts as penbot's files do, but doesn't end at home with the pen up. "
            "Export or copy it again. If you edited it so, start it with an empty line."
        )
    last = re.split(r"[;\r\n]", text[-4096:])[-1]
    if in_stroke and _OPEN_COORDINATE.search(last) and not _PROSE.search(last):
        raise BadInput(
            f"{path} seems cut short: it stops within a line, with the pen down. "
            "Export or copy it again. If it is whole, end its last line."
        )
