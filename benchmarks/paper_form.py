"""Forms filled with UNIPEN writers' letters and photographed by the simulated camera: what is recovered from them.

    python -m benchmarks.paper_form SHARED_FOLDER [--judge JUDGE_PYTHON] [--split dev] [--writers 10] [--words 30]

The writers are those of the split with the most distinct letters and digits. Each form has a writer's first sample of
each, as the tablet recorded it, scaled to the form's guide lines.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import penbot
from benchmarks.teaching import cells, save, written
from penbot.dataset.crowd import crowd
from penbot.grammar.writer import find_writer
from penbot.ink.drawing import Sheet
from penbot.ink.trace import Trace
from penbot.page.paper import paper_size_mm
from penbot.sim import camera
from penbot.teach.control_lines import Path as Polyline
from penbot.teach.framing import framed
from penbot.teach.lesson import Sample
from penbot.teach.paper import form
from penbot.teach.paper.printing import page_image
from penbot.teach.paper.reading import recover
from penbot.teach.shapes import Box, Strokes, evenly
from penbot.vision.photo import load_photo

PEN_MM = 0.45
DOT_MM = 1.0  # A smaller stroke has no direction.
SAME_PATH = 0.15  # Of the character's size.


def chosen_writers(shared: Path, split: str, count: int) -> dict[str, dict[str, list[np.ndarray]]]:
    firsts: dict[str, dict[str, list[np.ndarray]]] = defaultdict(dict)
    for name in ("lower", "upper", "digits"):
        with gzip.open(shared / f"data/unipen/{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            for row in (json.loads(line) for line in lines if f'"{split}"' in line):
                if sum(map(len, row["strokes"])) > 3:
                    firsts[row["writer"]].setdefault(row["label"], [np.array(s, float) for s in row["strokes"]])
    return {name: firsts[name] for name in sorted(firsts, key=lambda name: (-len(firsts[name]), name))[:count]}


def on_the_form(letters: dict[str, list[np.ndarray]], page: form.Page) -> dict[str, Strokes]:
    """Each letter in the middle of its box, in the form's millimetres."""
    samples = [Sample(label, tuple(s[:, 0] - 1j * s[:, 1] for s in strokes)) for label, strokes in letters.items()]
    fields, inks = {field.symbol: field for field in page.fields}, {}
    for sample in framed(samples, {}):
        field, middle = fields[sample.symbol], Box.of(sample.strokes).middle.real
        start_mm = field.origin_mm + field.width_mm / 2
        inks[sample.symbol] = tuple(start_mm + (s - middle).conj() * form.X_HEIGHT_MM for s in sample.strokes)
    return inks


def photo_of(
    page: form.Page, strokes: Strokes, seed: int, size: str = "a4", grey: bool = False, **conditions: Any
) -> np.ndarray:
    """The simulated camera's photo of the page, with those strokes on it. With `grey`, the printer has no colour."""
    sheet = Sheet(*paper_size_mm(size))
    corner_mm = complex(sheet.width_mm - form.WIDTH_MM, sheet.height_mm - form.HEIGHT_MM) / 2
    printed = page_image(page, (sheet.width_mm, sheet.height_mm))
    dye = np.asarray(printed.convert("L").convert("RGB") if grey else printed)
    trace = Trace.from_strokes([stroke + corner_mm for stroke in strokes])
    conditions = {"pen_width_mm": PEN_MM, "ruling": "plain"} | conditions
    return camera.photograph(trace, sheet, seed, printed=dye, **conditions)


def compare(true: Strokes, found: Strokes) -> list[float]:
    """The mean and the widest gap between the inks in mm; and whether count, order, direction and path are right."""
    clouds = [np.concatenate([evenly(s, 2 + int(Polyline(s).length / 0.05)) for s in ink]) for ink in (true, found)]
    apart = cdist(*(np.column_stack([cloud.real, cloud.imag]) for cloud in clouds))
    gaps = np.concatenate([apart.min(axis=0), apart.min(axis=1)])
    if len(true) != len(found):
        return [gaps.mean(), gaps.max(), 0, 0, 0, 0]
    one, other = (np.array([evenly(stroke, 24) for stroke in ink]) for ink in (true, found))
    forward, backward = (np.abs(one[:, None] - way).mean(axis=2) for way in (other, other[:, ::-1]))
    pairs = linear_sum_assignment(np.minimum(forward, backward))
    order = (pairs[0] == pairs[1]).all()
    direction = ((forward[pairs] <= backward[pairs]) | [Box.of([s]).size < DOT_MM for s in true]).all()
    path = order and direction and forward[pairs].max() < SAME_PATH * Box.of(true).size
    return [gaps.mean(), gaps.max(), 1, order, direction, path]


def error_percents(hands: list[Path], words: list[str], judge: list[Path]) -> list[float]:
    errors = []
    for hand in hands:
        command = [*judge, "legibility", save(written(words, hand, seed=1), hand.with_suffix(".jsonl"))]
        report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        errors.append(report["character_error_percent"])
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--judge", type=Path, help="The judge's Python. Without it, legibility is not measured.")
    parser.add_argument("--split", default="dev", choices=["train", "dev"])
    parser.add_argument("--writers", type=int, default=10)
    parser.add_argument("--words", type=int, default=30)
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--keep", type=Path, help="A folder to leave the photos and the hands in.")
    arguments = parser.parse_args()
    page = form.pages_for(form.USUAL_CHARACTERS)[0]
    base, others = find_writer("print", seed=0), [find_writer("cursive", seed=0), crowd()]
    vocabulary = (arguments.shared / "inputs/words.txt").read_text(encoding="utf-8").lower().split()
    rows, errors, times_s, lost, invented = defaultdict(list), [], [], [], 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        writers = chosen_writers(arguments.shared, arguments.split, arguments.writers)
        for seed, (name, letters) in enumerate(writers.items()):
            inks, photo = on_the_form(letters, page), folder / f"{name}.jpg"
            strokes = tuple(stroke for ink in inks.values() for stroke in ink)
            size, grey = ("a4", "letter")[seed % 2], seed % 4 > 1
            photo.write_bytes(camera.jpeg(photo_of(page, strokes, seed, size, grey, megapixels=arguments.megapixels)))
            start_s = time.process_time()
            try:
                found = {field.symbol: ink for field, ink in recover(load_photo(photo), base, others).written}
            except penbot.BadInput as error:
                print(f"Writer {name} was refused: {error}")
                continue
            times_s.append(time.process_time() - start_s)
            lost += sorted(set(inks) - set(found))
            invented += len(set(found) - set(inks))
            for symbol in set(inks) & set(found):
                kind = "Digits" if symbol.isdigit() else "Capitals" if symbol.isupper() else "Lower case"
                rows[kind].append(compare(inks[symbol], found[symbol]))
            if arguments.judge:
                hands = [folder / f"{name}-tablet.hand", folder / f"{name}-paper.hand"]
                penbot.teach_hand(save(list(letters.items()), folder / "letters.jsonl"), output=hands[0])
                penbot.teach_hand(photo, output=hands[1])
                words = [word for word in vocabulary if set(word) <= set(letters)][: arguments.words]
                errors.append(error_percents(hands, words, [arguments.judge, arguments.shared / "tools/judge_hand.py"]))
                print(f"Writer {name}, character error from tablet and paper: {cells(errors[-1])}", flush=True)
    print("| | Boxes | Mean gap, mm | Widest gap, median, mm | Count, % | Order, % | Direction, % | Whole path, % |")
    print("|---" * 8 + "|")
    for kind, values in (*sorted(rows.items()), ("All", [row for some in rows.values() for row in some])):
        table = np.array(values)
        gaps = f"{table[:, 0].mean():.2f} | {np.median(table[:, 1]):.2f}"
        print(f"| {kind} | {len(table)} | {gaps} | {cells(100 * table[:, 2:].mean(axis=0))} |")
    print(f"Filled boxes lost: {lost}. Empty boxes taken for filled: {invented}.")
    print(f"CPU time from file to strokes, median: {np.median(times_s):.1f} s")
    if errors:
        print(f"Character error from tablet and paper, median: {cells(np.median(errors, axis=0))}")
        print(f"And the mean: {cells(np.mean(errors, axis=0))}")


if __name__ == "__main__":
    main()
