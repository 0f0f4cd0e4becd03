"""Trains the shipped models again, from generated ink alone: python -m penbot.read.rebuild [READER ...]"""

import sys

from penbot.files import write_all
from penbot.read.models import CONTEXT, SHIPPED, format_model, shipped_kinds
from penbot.read.reader import method_named
from penbot.read.words import geometry


def main(kinds: list[str]) -> None:
    for kind in kinds or [*shipped_kinds(), CONTEXT]:
        content = format_model((geometry if kind == CONTEXT else method_named(kind)).train_shipped())
        write_all({SHIPPED / f"{kind}.npz": content})
        print(f"{kind}.npz: {len(content) / 1e6:.2f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
