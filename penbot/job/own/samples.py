"""The samples behind one of the user's own hands.

They are kept, and the taught layer is learnt from all of them at each change. So a sample can be taken back, and the
hand does not depend on the order in which its letters were written.
"""

import json
import tempfile
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Literal

from pydantic import BaseModel, ValidationError

from penbot.errors import BadInput
from penbot.files import read_bytes, write_all
from penbot.grammar.handfile import LIMIT_BYTES, load_hand
from penbot.grammar.named import is_named
from penbot.grammar.rules import is_mark
from penbot.ink.labelled import LabelledInk
from penbot.job.own.guided_ink import GuidedInk, trace_of
from penbot.job.own.hands import BASE, OWN, TAUGHT, OwnHand, extending
from penbot.teach.framing import on_guides
from penbot.teach.hand_file import add_to, open_hand
from penbot.teach.labels import lesson_of
from penbot.teach.learning import Learnt, learn

_FILE, _MOST_BYTES = "samples.json", 100_000_000
_MOST_OF_A_SYMBOL, _MOST_SYMBOLS = 24, 1000
_CHANGING = Lock()


@dataclass(frozen=True)
class OwnSamples:
    samples: dict[str, list[GuidedInk]]  # By symbol. An empty one holds a place, and teaches nothing.
    taught: list[str]
    remarks: dict[str, list[str]]  # By symbol: why a sample was left out or is doubted.


class _Stored(BaseModel, defer_build=True):
    format: Literal[1] = 1
    samples: dict[str, list[list[list[list[float]]]]] = {}
    taught: list[str] = []
    remarks: dict[str, list[str]] = {}


def own_samples(hand: OwnHand) -> OwnSamples:
    path = hand.path.with_name(_FILE)
    try:
        stored = _Stored.model_validate_json(read_bytes(path, _MOST_BYTES)) if path.exists() else _Stored()
    except ValidationError as error:
        raise BadInput(f"{path} is damaged, or from a later penbot. Upgrade, or move it away.") from error
    remarks, rules = stored.remarks, open_hand(hand.path, None, "")
    for symbol in stored.taught:
        if symbol in rules.own and symbol not in rules.extras_only:
            remarks.setdefault(symbol, []).append(f"The rule that you drew for “{symbol}” is used, not these samples.")
    return OwnSamples({symbol: [*inks] for symbol, inks in stored.samples.items()}, stored.taught, remarks)


def teach_own_hand(hand: OwnHand, changes: Mapping[str, Sequence[GuidedInk]]) -> OwnSamples:
    """Replace the samples of these symbols, and learn the hand again. A symbol given none is forgotten."""
    with _CHANGING:
        samples = own_samples(hand).samples | {teachable_symbol(name): [*inks] for name, inks in changes.items()}
        samples = {symbol: inks for symbol, inks in sorted(samples.items()) if any(map(any, inks))}
        if len(samples) > _MOST_SYMBOLS:
            raise BadInput(f"A hand keeps samples of up to {_MOST_SYMBOLS:,} symbols. Clear some.")
        if crowded := [symbol for symbol, inks in samples.items() if len(inks) > _MOST_OF_A_SYMBOL]:
            raise BadInput(f"“{crowded[0]}” has over {_MOST_OF_A_SYMBOL} samples. Clear the last of them.")
        boxes = {
            f"Sample {number} of “{symbol}”": LabelledInk(symbol, trace_of(ink))
            for symbol, inks in samples.items()
            for number, ink in enumerate(inks, 1)
            if any(ink)
        }
        layer, learnt = _learn(hand, boxes)
        remarks: dict[str, list[str]] = {}
        for sentence in [f"{reason} It is left out." for reason in learnt.skipped] + learnt.notes:
            symbol = next((ink.label for source, ink in boxes.items() if sentence.startswith(source)), "")
            remarks.setdefault(symbol, []).append(sentence.removesuffix(" Check its label."))
        stored = {"format": 1, "samples": samples, "taught": learnt.taught, "remarks": remarks}
        write_all({hand.path.with_name(_FILE): json.dumps(stored).encode(), hand.path.with_name(TAUGHT): layer})
        return own_samples(hand)


def teachable_symbol(name: str) -> str:
    """As a hand knows it: one character, or a :name:."""
    symbol = unicodedata.normalize("NFC", name.strip())
    if not (symbol and symbol.isprintable() and (is_named(symbol) or (len(symbol) == 1 and not is_mark(symbol)))):
        raise BadInput("Give one character, such as é, or a name between colons, such as :flower:.")
    return symbol


def _learn(hand: OwnHand, boxes: Mapping[str, LabelledInk]) -> tuple[bytes, Learnt]:
    """The new taught layer. It is tried on a copy, since a drawn rule may have a part that is no longer taught."""
    lesson = lesson_of(list(boxes.values()), "This hand", list(boxes))
    lesson = replace(lesson, samples=on_guides(lesson.samples) if lesson.samples else (), framed=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copies = {folder / layer: read_bytes(hand.path.with_name(layer), LIMIT_BYTES) for layer in (BASE, OWN)}
        write_all(copies | {folder / TAUGHT: extending(BASE)})
        try:
            fresh = open_hand(folder / TAUGHT, None, "")
            learnt = learn([lesson], fresh.writer, {}, ()) if lesson.samples else Learnt(skipped=[*lesson.skipped])
            add_to(fresh, learnt, "samples")
            load_hand(folder / OWN)
        except BadInput as error:
            reason = str(error).replace(name, str(hand.path.parent))
            raise BadInput(f"The hand was left as it was: {reason}") from error
        return read_bytes(folder / TAUGHT, LIMIT_BYTES), learnt
