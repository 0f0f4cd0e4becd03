"""From bytes, as they happen to arrive, to the lines that a board has said."""

_LONGEST_BYTES = 512  # A board that babbles with no line end must not fill the memory.


class Replies:
    def __init__(self, line_end: bytes = b"\n") -> None:
        self._line_end, self._partial = line_end.decode("latin-1"), ""

    def feed(self, heard: bytes) -> list[str]:
        """The lines that these bytes complete, stripped. Empty ones are left out."""
        lines = (self._partial + heard.decode("latin-1")).split(self._line_end)
        self._partial = lines.pop()[-_LONGEST_BYTES:]
        return [*filter(None, map(str.strip, lines))]

    def drop_partial(self) -> None:
        self._partial = ""
