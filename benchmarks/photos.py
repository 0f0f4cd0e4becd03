"""How well photos of penbot's pages are checked against their jobs. The photos are simulated.

python -m benchmarks.photos --pages 200 --first-seed 9000 --spoil-every 4
python -m benchmarks.photos --expect print --pages 30
python -m benchmarks.photos --time letter.txt
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import penbot
from benchmarks.plotted import as_plotted
from penbot.check.judge import shape_of
from penbot.check.photo.against_text import check_readings
from penbot.check.photo.reading import read_photo
from penbot.grammar.writer import hand_names
from penbot.ink.trace import Trace
from penbot.job.capture import Photo
from penbot.sim.camera import jpeg, photograph

_WORDS = "quick brown fix jumps, lazy dig. Dear Mia 48 Mill Road; thinking kind wishes! It's 7:15 visit joy Tim"
_HANZI = "我们的朋友今天下午去学校看书写字大家都很高兴春风明月山水花草太阳主人心里想念你好谢玉犬"
_DOT_MM = 1.0
_LOST = 6  # Strokes on a spoilt page, each of another character.


def card(seed: int, hand: str | None = None) -> penbot.Job:
    """Three lines or so. Every third card is Chinese, and every sixth of those on squared paper."""
    chance, hands = np.random.default_rng(seed), hand_names()
    chinese = seed % 3 == 0
    text = "".join(chance.choice(list(_HANZI), 20)) + "。" if chinese else " ".join(chance.choice(_WORDS.split(), 10))
    setup = penbot.PageSetup(paper="105x74mm", margin_mm=10, squared_mm=9 if seed % 18 == 0 else None)
    return penbot.write(text, hand=hand or hands[seed % len(hands)], seed=seed, page=setup)


def shot(job: penbot.Job, trace: Trace, seed: int, megapixels: float) -> penbot.Capture:
    kind = "scanner" if seed % 10 == 0 else "phone"
    pixels = photograph(trace, job.pages[0].sheet, seed, job.pen_width_mm, megapixels, kind)
    return penbot.Capture.of_photos([Photo(f"photo {seed}", pixels)])


def checked(job: penbot.Job, trace: Trace, seed: int, megapixels: float) -> penbot.Findings:
    return penbot.check_job(shot(job, trace, seed, megapixels), job)


def lose_strokes(job: penbot.Job, seed: int) -> tuple[Trace, dict[int, set[int]], list[bool]]:
    """The ink without some strokes, of which one is a dot if there is any. Also their characters, and which is one."""
    drawing, strokes = job.pages[0], as_plotted(job.pages[0]).strokes()
    owners = [set(one.tolist()) for one in np.split(drawing.character, drawing.stroke_starts[1:-1])]
    dots = [np.abs(np.diff(stroke)).sum() < _DOT_MM for stroke in strokes]
    order = np.random.default_rng([seed, 1]).permutation(len(strokes)).tolist()
    lost: dict[int, set[int]] = {}
    for stroke in [*[one for one in order if dots[one]][:1], *order]:
        if len(lost) < _LOST and not any(owners[stroke] & other for other in lost.values()):
            lost[stroke] = owners[stroke]
    kept = [stroke for number, stroke in enumerate(strokes) if number not in lost]
    return Trace.from_strokes(kept), lost, [dots[one] for one in lost]


def accuracy(seeds: range, spoil_every: int, megapixels: float) -> None:
    counts: Counter[str] = Counter()
    for seed in seeds:
        job = card(seed)
        try:
            findings = checked(job, as_plotted(job.pages[0]), seed, megapixels)
            counts[f"sound pages: {findings.verdict}"] += 1
            if not findings.passed:
                print(seed, findings.summary(), *findings.faults[:2], flush=True)
        except penbot.BadInput as refusal:
            counts["sound pages: refused"] += 1
            print(seed, refusal, flush=True)
        if seed % spoil_every:
            continue
        trace, lost, dots = lose_strokes(job, seed)
        try:
            faults = checked(job, trace, seed + 500_000, megapixels).faults
        except penbot.BadInput as refusal:
            counts["spoilt pages: refused"] += 1
            print(seed, "spoilt:", refusal, flush=True)
            continue
        blamed = {fault.index for fault in faults if fault.kind == "missing"}
        for (stroke, owners), dot in zip(lost.items(), dots, strict=True):
            counts[f"lost {'dots' if dot else 'other strokes'}: {'found' if owners & blamed else 'missed'}"] += 1
            if not owners & blamed:
                print(seed, "missed stroke", stroke, [job.pages[0].lettering.characters[row] for row in owners])
        counts["spoilt pages: faults elsewhere"] += len({one.index for one in faults}.difference(*lost.values()))
    for name in sorted(counts):
        print(f"{name}: {counts[name]}")


def against_text(seeds: range, hand: str, megapixels: float) -> None:
    """Each photo is held to its own text, and to that text with one character changed, added or dropped."""
    counts: Counter[str] = Counter()
    for seed in seeds:
        job, chance = card(seed, hand), np.random.default_rng([seed, 2])
        text, script = job.text, "Latin" if job.text.isascii() else "Chinese"
        try:
            reading = read_photo(shot(job, as_plotted(job.pages[0]), seed, megapixels).photos[0].pixels, text)
        except penbot.BadInput:
            counts[f"{script}, refused"] += 1
            continue
        texts = [("right", text)]
        for at in chance.choice([at for at, one in enumerate(text) if one.isalnum()], 4).tolist():
            others = [one for one in (_WORDS if text.isascii() else _HANZI) if one.isalnum()]
            other = chance.choice([one for one in others if shape_of(one) != shape_of(text[at])])
            texts += [("wrong", text[:at] + new + text[at + 1 :]) for new in (other, other + text[at], "")]
        for name, expected in texts:
            (report,) = check_readings([reading], expected)
            counts[f"{script}, {name} text: {report.verdict}"] += 1
            if report.verdict == ("fail" if name == "right" else "pass"):
                print(seed, name, expected, *report.faults[:2], flush=True)
    for name in sorted(counts):
        print(f"{name}: {counts[name]}")


def timing(text: str, seed: int) -> None:
    """CPU time of the whole command, on an A4 page at 12 megapixels."""
    job = penbot.write(text, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        stored, photo = Path(folder, "page.penbot"), Path(folder, "page.jpg")
        penbot.save(job, stored)
        for name, trace in ("sound", as_plotted(job.pages[0])), ("spoilt", lose_strokes(job, seed)[0]):
            photo.write_bytes(jpeg(photograph(trace, job.pages[0].sheet, seed, job.pen_width_mm, 12)))
            before = os.times()
            command = [sys.executable, "-m", "penbot", "check", str(photo), "--job", str(stored)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            after = os.times()
            cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
            print(f"{name}: {cpu_s:.2f} s of CPU. {(done.stdout + done.stderr).splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=120)
    parser.add_argument("--first-seed", type=int, default=9000)
    parser.add_argument("--spoil-every", type=int, default=2, help="So many pages apart, one is spoilt as well.")
    parser.add_argument("--megapixels", type=float, default=1.5, help="A card at 1.5 is as fine as A4 at 12.")
    parser.add_argument("--time", type=Path, metavar="TEXT", help="Time the command on one page of this text instead.")
    parser.add_argument("--expect", metavar="HAND", help="Check that hand's cards against their texts instead.")
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.pages)
    if given.time:
        timing(given.time.read_text(encoding="utf-8"), given.first_seed)
    elif given.expect:
        against_text(seeds, given.expect, given.megapixels)
    else:
        accuracy(seeds, given.spoil_every, given.megapixels)


if __name__ == "__main__":
    main()
