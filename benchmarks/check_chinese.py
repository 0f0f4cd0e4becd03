"""False alarms, catches and speed of the check against a job, on Chinese mixed with Latin.

    python -m benchmarks.check_chinese [--seeds 4] [--first-seed 1000] [--hands print,cursive]

Pages take turns at the layouts, joinings and sizes. Captures are as in check_accuracy.py.
Seeds below 1000 were used to set the thresholds.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from benchmarks.check_accuracy import Tally
from benchmarks.plotted import as_plotted
from penbot.check.against_job import check_drawing
from penbot.check.squares import FAMILIES, is_hanzi
from penbot.grammar.pack import common_characters
from penbot.grammar.square import CELL, CELL_FOOT
from penbot.grammar.writer import Writer, find_writer, hand_names
from penbot.ink.drawing import Drawing
from penbot.ink.trace import Trace
from penbot.job.model import DEFAULT_PEN_WIDTH_MM
from penbot.page.layout import lay_out
from penbot.page.setup import PageSetup

MIXED = "你好，Ann！“今天”是2027年1月12日……（见《诗经》）——Room 48b、好吗？:flower:。"
JOININGS = (0.0, 0.4, 0.7, 1.0, 0.2)
SIZES_MM = (2.5, 4.0, 3.0)
FAULTS = ("lost stroke", "added stroke", "stroke shifted 0.5 mm", "look-alike written")
HANZI, ALIKE, FAULTS_A_PAGE, APART = 120, 30, 12, 3
RIVALS = {one: family.replace(one, "") for family in FAMILIES for one in family}


def write(text: str, writer: Writer, turn: int) -> Drawing:
    size_mm = SIZES_MM[turn % len(SIZES_MM)]
    squared_mm = 3.1 * size_mm if turn % 4 > 1 else None
    paper = f"{90 * size_mm}x{90 * size_mm}mm"
    (page,) = lay_out(text, writer, PageSetup(paper, size_mm=size_mm, vertical=turn % 2 == 1, squared_mm=squared_mm))
    return page


def try_page(tally: Tally, writer: Writer, turn: int, random: np.random.Generator) -> None:
    hanzi = [*random.choice(list(common_characters()), HANZI), *random.choice(sorted(RIVALS), ALIKE)]
    drawing = write("".join(random.permutation(hanzi)) + MIXED, writer, turn)
    lettering, trace, start_s = drawing.lettering, as_plotted(drawing), time.process_time()
    tally.sound("job", check_drawing(trace, drawing, writer, pen_width_mm=DEFAULT_PEN_WIDTH_MM), start_s)

    characters, strokes = lettering.characters, trace.strokes()
    owners = drawing.character[drawing.stroke_starts[:-1]]
    alike = [row for row, one in enumerate(characters) if one in RIVALS]
    victims: dict[int, str] = {}
    for fault in FAULTS * (FAULTS_A_PAGE // len(FAULTS)):
        rows = alike if fault == FAULTS[3] else range(len(characters))
        free = [row for row in rows if is_hanzi(characters[row]) and all(abs(row - at) >= APART for at in victims)]
        victims[row := int(random.choice(free))] = fault
        own = np.flatnonzero(owners == row)
        one, way = random.choice(own), np.exp(2j * np.pi * random.random())
        origin_mm, size_mm = lettering.origin_mm[row], lettering.x_height_mm[row]
        if fault == FAULTS[0]:
            strokes[one] = strokes[one][:0]
        elif fault == FAULTS[1]:  # A dot of a tenth of the cell, anywhere in its middle.
            place = CELL * complex(*random.uniform(0.25, 0.75, 2)).conjugate() + 1j * CELL_FOOT
            strokes.append(origin_mm + size_mm * (place + way * np.array([0, CELL / 10])))
        elif fault == FAULTS[2]:
            strokes[one] = strokes[one] + 0.5 * way
        else:
            other = write(str(random.choice(list(RIVALS[characters[row]]))), writer, 0)
            scale = size_mm / other.lettering.x_height_mm[0]
            strokes = [stroke[:0] if index in own else stroke for index, stroke in enumerate(strokes)]
            strokes += [origin_mm + scale * (ink - other.lettering.origin_mm[0]) for ink in as_plotted(other).strokes()]
    report = check_drawing(Trace.from_strokes([stroke for stroke in strokes if len(stroke)]), drawing, writer)
    for row, fault in victims.items():
        tally.caught(fault, report, row, 0, characters[row])
    tally.add("bystanders blamed", len({fault.index for fault in report.faults} - victims.keys()), len(victims))

    # The pen went where it should, but the writer wrote a rival: only reading can tell.
    labels = list(characters)
    for row in (relabelled := random.choice(alike, FAULTS_A_PAGE, replace=False).tolist()):
        labels[row] = str(random.choice(list(RIVALS[labels[row]])))
    report = check_drawing(trace, replace(drawing, lettering=replace(lettering, characters=tuple(labels))), writer)
    for row in relabelled:
        tally.caught("look-alike in the drawing", report, row, 0, f"ink {characters[row]}, label {labels[row]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--hands", default=",".join(hand_names()))
    parser.add_argument("--variety", type=float)
    parser.add_argument("--verbose", action="store_true", help="list each false alarm and miss")
    options = parser.parse_args()
    tally = Tally(options.verbose)
    for number, hand in enumerate(options.hands.split(",")):
        for turn in range(number * options.seeds, (number + 1) * options.seeds):
            seed = options.first_seed + turn
            writer = find_writer(hand, seed=seed, variety=options.variety, joining=JOININGS[turn % len(JOININGS)])
            try_page(tally, writer, turn, np.random.default_rng(seed))
    tally.show()


if __name__ == "__main__":
    main()
