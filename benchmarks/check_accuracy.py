"""False alarms, catches and speed of the check against a text, over every hand.

    python -m benchmarks.check_accuracy [TEXT_FILE...] [--seeds 4] [--first-seed 1000] [--hands print,random]

The check is told the hand only if it is a file. Paper is the drawing as a sound stepper machine leaves it: chords
within 0.02 mm, on a grid of 40 steps a millimetre. Seeds below 1000 were used to set the thresholds.
"""

import argparse
import string
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.plotted import as_plotted, check_text
from benchmarks.tablet import Tablet
from penbot.check.judge import shape_of
from penbot.check.report import Report
from penbot.check.squares import FAMILIES
from penbot.grammar.pack import common_characters
from penbot.grammar.writer import RANDOM_HAND, Writer, find_writer, hand_names
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup

SIZES_MM = (1.5, 2.5, 4.0, 8.0, 20.0)
EDITS = (*["wrong"] * 6, "missing", "added")
FAULTS_A_PAGE = 24
WORDS_APART = 3
MIXED = "你好，Ann！“今天”是2027年1月12日……（见《诗经》）——Room 48b、好吗？"
SAME_PARTS = (
    "请清情晴睛",
    "他她地池",
    "很根跟狠",
    "抱跑泡炮",
    "住往注",
    "村材",
    "持特",
)  # The check has no list of these.


def write(text: str, writer: Writer, size_mm: float) -> Drawing:
    (page,) = lay_out(text, writer, PageSetup(paper=f"{70 * size_mm + 30}x{240 * size_mm}mm", size_mm=size_mm))
    return page


def rival_of(character: str, random: np.random.Generator) -> str:
    kind = next(kind for kind in (string.digits, string.ascii_uppercase, string.ascii_lowercase) if character in kind)
    return str(random.choice([one for one in kind if shape_of(one) != shape_of(character)]))


def victims(drawing: Drawing, random: np.random.Generator, count: int) -> list[int]:
    """Letters and digits in words that lie apart, so that each fault is found or missed on its own."""
    lettering, rows = drawing.lettering, list[int]()
    for row in random.permutation(len(lettering.characters)):
        one = lettering.characters[row]
        apart = (np.abs(lettering.word[rows] - lettering.word[row]) >= WORDS_APART).all()
        if one.isascii() and one.isalnum() and apart and len(rows) < count:
            rows.append(int(row))
    return rows


class Tally:
    def __init__(self, verbose: bool) -> None:
        self.hits, self.trials, self.verbose = Counter[str](), Counter[str](), verbose

    def add(self, name: str, hits: float, trials: int = 1) -> None:
        self.hits[name] += hits  # type: ignore[assignment]
        self.trials[name] += trials

    def sound(self, mode: str, report: Report, start_s: float) -> None:
        self.add(f"{mode}: CPU ms a character", 1000 * (time.process_time() - start_s), len(report.characters))
        self.add(f"{mode}: false alarms", report.verdicts.count("fail"), len(report.characters))
        self.add(f"{mode}: sound pages passed", report.passed)
        for fault in report.faults[:10] if self.verbose else ():
            print(f"    false alarm, {mode}: {fault}")

    def caught(self, name: str, report: Report, row: int, slack: int, what: str) -> None:
        caught = any(fault.index is not None and abs(fault.index - row) <= slack for fault in report.faults)
        self.add(f"{name} caught", caught)
        if self.verbose and not caught:
            print(f"    missed, {name}: {what}")

    def show(self) -> None:
        for name, trials in sorted(self.trials.items()):
            hits = self.hits[name]
            print(f"  {name:34}", f"{hits / trials:.2f}" if "CPU" in name else f"{hits} of {trials}")


def recorded(drawing: Drawing, seed: int, random: np.random.Generator) -> tuple[str, Trace]:
    """By turns, the paper and a tablet. Its noise and spacing shrink with writing under the usual size."""
    if seed % 2:
        return "paper", as_plotted(drawing)
    small = min(1, float(np.median(drawing.lettering.x_height_mm)) / 2.5)
    tablet = replace(Tablet.any(random), jumbled=False, spacing_mm=small * random.uniform(0.05, 0.6))
    return "tablet", replace(tablet, noise_mm=small * tablet.noise_mm).record(drawing.sample(0.01).trace, random)


def try_latin(tally: Tally, text: str, writer: Writer, writers: list[Writer], random: np.random.Generator) -> None:
    drawing = write(text, writer, SIZES_MM[writer.seed % len(SIZES_MM)])
    (source, trace), start_s = recorded(drawing, writer.seed, random), time.process_time()
    tally.sound(source, check_text(trace, text, writers), start_s)
    edits = {
        row: (str(random.choice(EDITS)), rival_of(drawing.lettering.characters[row], random))
        for row in victims(drawing, random, FAULTS_A_PAGE)
    }
    try_edits(tally, source, trace, text, edits, writers)


def try_chinese(tally: Tally, writer: Writer, writers: list[Writer], random: np.random.Generator) -> None:
    rivals = {one: family.replace(one, "") for family in (*FAMILIES, *SAME_PARTS) for one in family}
    common = list(common_characters())
    hanzi = random.permutation([*random.choice(common, 50), *random.choice(sorted(rivals), 30)]).tolist()
    text, turn = "".join(hanzi) + MIXED, writer.seed // 2
    setup = PageSetup("200x200mm", vertical=turn % 2 == 1, squared_mm=8 if turn % 4 > 1 else None)
    (drawing,) = lay_out(text, writer, setup)
    (source, trace), start_s = recorded(drawing, writer.seed, random), time.process_time()
    tally.sound(source, check_text(trace, text, writers), start_s)
    edits = {
        row: ("look-alike", str(random.choice(list(rivals[hanzi[row]]))))
        if hanzi[row] in rivals
        else (str(random.choice(EDITS[-3:])), str(random.choice(common)))
        for row in range(2, len(hanzi), 5)
    }
    try_edits(tally, source, trace, text, edits, writers)


def try_edits(
    tally: Tally, source: str, trace: Trace, text: str, edits: dict[int, tuple[str, str]], writers: list[Writer]
) -> None:
    """The ink stays, and the text changes: at each row by one kind of edit, with another character."""
    places = [place for place, one in enumerate(text) if not one.isspace()]
    letters, made, moved = list(text), [], 0
    for row, (edit, other) in sorted(edits.items()):
        letters[places[row]] = {"missing": other + text[places[row]], "added": ""}.get(edit, other)
        made.append((edit, row + moved, places[row]))
        moved += len(letters[places[row]]) - 1
    report = check_text(trace, "".join(letters), writers)
    for edit, row, place in made:
        around = slice(max(0, place - 3), place + 4)
        what = f"ink {text[around]!r}, text {''.join(letters[around])!r}"
        # Either letter of a pair may be blamed for the one too many or too few.
        tally.caught(f"{source}: {edit}", report, row, 2 if edit in ("missing", "added") else 0, what)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*", type=Path, help="each is written as one page; with none, Chinese is")
    parser.add_argument("--seeds", type=int, default=4, help="for each hand")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--hands", default=",".join([*hand_names(), RANDOM_HAND]), help="names, or hand files")
    parser.add_argument("--variety", type=float)
    parser.add_argument("--verbose", action="store_true", help="list each false alarm and miss")
    options = parser.parse_args()
    texts = [path.read_text(encoding="utf-8-sig") for path in options.texts]
    shipped, tally = [find_writer(name, seed=0) for name in hand_names()], Tally(options.verbose)
    for seed, hand in enumerate(np.repeat(options.hands.split(","), options.seeds).tolist(), options.first_seed):
        if options.verbose:
            print(hand, seed, flush=True)
        random = np.random.default_rng(seed)
        writer = find_writer(hand, seed=seed, variety=options.variety, joining=None if texts else random.random())
        writers = shipped if hand in (*hand_names(), RANDOM_HAND) else [find_writer(hand, seed=0)]
        for text in texts:
            try_latin(tally, text, writer, writers, random)
        if not texts:
            try_chinese(tally, writer, writers, random)
    tally.show()


if __name__ == "__main__":
    main()
