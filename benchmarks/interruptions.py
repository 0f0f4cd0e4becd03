"""Interrupt jobs at seeded moments, resume them, and measure the simulated paper.

    python -m benchmarks.interruptions [--count 200] [--seed 0] [PROTOCOL_OR_MACHINE ...]

Each protocol gets at least `count` interruptions, shared among its shipped profiles and the five causes.
"""

import argparse
import math
import os
import random
import signal
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

import penbot
from penbot.check.nearest import NONE, nearest_within
from penbot.run.state import state_folder
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig

CAUSES = ("ctrl-c", "kill", "cable", "reset", "alarm")
_TEXT = "Is it 4, Jo?"
_SPACING_MM = 0.01
_DOT_MM = 0.05


class Bench(SimulatedMachine):
    """A machine that something befalls at a set time, and the truthful person who stands beside it."""

    def __init__(self, profile, cause=None, at_s=math.inf):
        super().__init__(profile, load_rig())
        self.cause, self.at_s = cause, at_s
        self.asked = []
        self._logs = {}

    def read(self):
        if self.clock() >= self.at_s:
            self.at_s = math.inf
            {
                "ctrl-c": lambda: signal.raise_signal(signal.SIGINT),
                "kill": self._kill,
                "cable": self.unplug,
                "reset": self.power_cycle,
                "alarm": self.board.trip_alarm,
            }[self.cause]()
        return super().read()

    def _kill(self):
        """A killed process sends nothing more and writes nothing more."""
        self._logs = {path: path.read_bytes() for path in state_folder("jobs").glob("*/log")}
        self.unplug()

    def come_back(self):
        for path, content in self._logs.items():
            path.write_bytes(content)
        self.wait(60)
        self.reopen()

    def resume(self):
        try:
            return penbot.resume(self, operator=self)
        except SwitchedOff:
            return penbot.resume(self, carriage="zero")

    def choose(self, question, answers):
        self.asked.append(question)
        if "stayed" in answers:
            return "stayed"
        self.move_by_hand(0j)
        if "touching" in answers["zero"]:
            # Turning a Z axis down by hand takes the power off.
            profile = self.profile
            self.profile = profile.model_copy(update={"pen": profile.pen.model_copy(update={"on_reset": "drops"})})
            self.power_cycle()
            self.profile = profile
            raise SwitchedOff
        return "zero"

    def pause_wanted(self):
        return False


class SwitchedOff(KeyboardInterrupt):
    pass


@dataclass(frozen=True)
class Outcome:
    missing_mm: float
    stray_mm: float
    dots: int  # Off the drawing, and beyond a sender's control.
    in_doubt: int
    redrawn: int
    redrawn_undoubted: int
    asked: bool
    pen_up: bool

    @property
    def sound(self):
        return not (self.missing_mm or self.stray_mm or self.redrawn_undoubted) and self.pen_up


@cache
def job_for(machine):
    """The job, and when an undisturbed run of it starts and ends."""
    job = penbot.write(_TEXT, seed=1, hand="print", machine=machine, page=penbot.PageSetup(paper="a6", size_mm=4))
    bench, times_s = Bench(job.profile), []
    penbot.send(job, bench, progress=lambda *_: times_s.append(bench.clock()))
    return job, times_s[0], bench.paper().time_s[-1]


def trial(machine, cause, seed):
    job, start_s, end_s = job_for(machine)
    bench = Bench(job.profile, cause, random.Random(f"{machine} {cause} {seed}").uniform(start_s, end_s - 0.15))
    try:
        penbot.send(job, bench)
    except (penbot.MachineFault, KeyboardInterrupt):
        bench.come_back()
    else:
        raise AssertionError("the job was reported as done")
    mark, resumed_s = penbot.unfinished_jobs()[-1].mark, bench.clock()
    bench.resume()
    return measure(job, bench, mark, resumed_s)


def measure(job, bench, mark, resumed_s):
    profile, paper = job.profile, bench.paper()
    near_mm = profile.ink_tolerance_mm() + _SPACING_MM
    meant = [dense(job.motion.placement.to_machine(stroke)) for stroke in job.pages[0].sample(0.002).trace.strokes()]
    seen = [dense(stroke) for stroke in paper.strokes()]
    later = paper.time_s[paper.stroke_starts[1:] - 1] > resumed_s
    all_meant, all_seen = np.concatenate(meant), np.concatenate(seen)

    def off(points, others):
        return nearest_within(others, points, near_mm) == NONE

    stray = [(off(stroke, all_meant).sum(), np.abs(stroke - stroke[0]).max() < _DOT_MM) for stroke in seen]
    # No sender can prevent the dot of a pen that falls on a restart or is set on the paper by hand, nor that of a
    # pen which an EiBotBoard lowers from its queue after the motors have lost their power.
    falls = profile.pen.on_reset == "drops" or (profile.firmware.kind, bench.cause) == ("ebb", "alarm")
    excused = [
        dot and (falls or abs(one[0] - complex(*profile.zero_mm)) < 1)
        for one, (_, dot) in zip(seen, stray, strict=True)
    ]
    ink = [(stroke, late) for stroke, late, (_, dot) in zip(seen, later, stray, strict=True) if not (dot and falls)]
    # A stroke was redrawn if the pen came down at its start both before and after.
    landings = [np.array([stroke[0] for stroke, late in ink if late == wanted], complex) for wanted in (False, True)]
    starts_mm = np.array([stroke[0] for stroke in meant])
    twice = np.flatnonzero(
        np.all([np.abs(starts_mm[:, None] - one).min(1, initial=9) < near_mm for one in landings], 0)
    )
    return Outcome(
        off(all_meant, all_seen).sum() * _SPACING_MM,
        sum(count for (count, _), dot in zip(stray, excused, strict=True) if not dot) * _SPACING_MM,
        sum(bool(count) and dot and falls for (count, _), dot in zip(stray, excused, strict=True)),
        max(mark.reach + 1 - mark.finished, 0),
        len(twice),
        int(((twice < mark.finished) | (twice > mark.reach)).sum()),
        bool(bench.asked),
        profile.pen_depth(bench.pose.level) < 0.1,
    )


def dense(stroke):
    pieces = [np.linspace(a, b, math.ceil(abs(b - a) / _SPACING_MM) + 1)[1:] for a, b in pairwise(stroke)]
    return np.concatenate([stroke[:1], *pieces])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    protocols = defaultdict(list)
    for name in penbot.profile_names():
        kind = penbot.load_profile(name).firmware.kind
        if not options.only or {name, kind} & set(options.only):
            protocols[kind].append(name)
    print("| Protocol | Runs | Failed | Missing, mm | Stray, mm | Dots | Asked | In doubt | Redrawn | Needlessly |")
    print("|---" * 10 + "|")
    failures = 0
    for kind, machines in sorted(protocols.items()):
        rounds, outcomes, failed = math.ceil(options.count / len(machines) / len(CAUSES)), [], 0
        cases = [(machine, cause, options.seed + n) for machine in machines for cause in CAUSES for n in range(rounds)]
        for case in cases:
            try:
                outcomes.append(trial(*case))
                complaint = None if outcomes[-1].sound else outcomes[-1]
            except (penbot.PenbotError, AssertionError) as error:
                complaint = error
            if complaint:
                failed += 1
                print(*case, complaint, file=sys.stderr)
            for left in penbot.unfinished_jobs():
                penbot.discard(left.number)
        column = {name: np.array([getattr(one, name) for one in outcomes] or [0]) for name in Outcome.__annotations__}
        cells = [f"{column[name].sum():g}" for name in ("missing_mm", "stray_mm", "dots", "asked")]
        cells += [f"{column[name].mean():.1f} ({column[name].max()})" for name in ("in_doubt", "redrawn")]
        print(f"| {kind}", len(cases), failed, *cells, f"{column['redrawn_undoubted'].sum()} |", sep=" | ", flush=True)
        failures += failed
    return bool(failures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:  # The journals and calibrations of whoever runs this stay untouched.
        names = "HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"
        os.environ.update(dict.fromkeys(names, home))
        sys.exit(main())
