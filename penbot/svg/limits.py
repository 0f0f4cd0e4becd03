"""How much one file may ask for. Work is charged before it is done, so a runaway file is refused at once."""

from collections import Counter
from typing import NamedTuple, NoReturn

from penbot.errors import BadInput

MOST_BYTES = 100_000_000
MOST_MM = 1e9


class Limit(NamedTuple):
    most: int
    what: str


DEPTH = Limit(200, "levels of nesting")
ELEMENTS = Limit(1_000_000, "elements, counting each copy that `use`, markers and clip paths make")
SEGMENTS = Limit(5_000_000, "segments, counting copies, dashes and hatching")
CLIPS = Limit(20_000, "clipped areas and measured bounding boxes")
OVERLAPS = Limit(5_000_000, "overlaps between filled shapes")
CHARACTERS = Limit(200_000, "characters of text")
STYLE_MARKS = Limit(500_000, "brackets, colons and commas in style sheets")
SELECTOR_STEPS = Limit(5_000_000, "steps of CSS selector matching")


class Budget:
    def __init__(self, name: str) -> None:
        self._name = name
        self._spent: Counter[Limit] = Counter()

    def spend(self, limit: Limit, amount: int) -> None:
        self._spent[limit] += amount
        if self._spent[limit] > limit.most:
            self.refuse(limit)

    def refuse(self, limit: Limit) -> NoReturn:
        raise BadInput(f"{self._name} is over the limit of {limit.most:,} {limit.what}. Simplify it or split it up.")
