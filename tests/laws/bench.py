"""Every machine that the laws run over, the ink that they draw, and a driver on a simulated machine."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from penbot.firmware.dialogue import Advance
from penbot.firmware.family import family_of
from penbot.ink.drawing import Sheet
from penbot.machine.profile import Profile, load_profile, profile_names
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.motion.shapes import drawing_of, gap_mm, loops, polyline

# An F, loops, a dot, a zigzag, cusps, and a line that is shorter than most steps.
_STROKES = [
    polyline(14 + 20j, 10 + 20j, 10 + 27j),
    polyline(10 + 23j, 13 + 23j),
    loops(18 + 24j, 3),
    polyline(30 + 22j, 30 + 22j),
    polyline(32 + 26j, 34 + 22j, 36 + 26j, 33 + 24j),
    loops(20 + 34j, 2, 0.7, 1.0),
    polyline(40 + 40j, 40.004 + 40j),
    polyline(45 + 42j, 12 + 38j),
]
DOT = 3
DRAWING = drawing_of(_STROKES, Sheet(70, 60))
DRAWING = replace(DRAWING, pressure=np.abs(np.sin(DRAWING.controls_mm[:, ::3].real)))
MEANT = DRAWING.sample(0.002).trace.strokes()
PATIENCE_S = 300  # Of virtual time, for any one dialogue.


def rewired(profile, swap):
    """The same board, built into a machine whose X is mirrored, or whose X and Y are swapped."""
    table = profile.model_dump() | {"origin_mm": (15, 15), "sheet_corner": "bottom-left"}
    x_mm, y_mm = profile.zero_mm
    if swap:
        table |= {"axes": profile.axes.translate(str.maketrans("xy", "yx")), "zero_mm": (y_mm, x_mm)}
        table["x"]["travel_mm"], table["y"]["travel_mm"] = profile.y.travel_mm, profile.x.travel_mm
    else:
        axes = profile.axes.replace("+x", "-x") if "+x" in profile.axes else profile.axes.replace("-x", "+x")
        table |= {"axes": axes, "zero_mm": (profile.x.travel_mm - x_mm, y_mm)}
    return Profile.model_validate(table)


SHIPPED = profile_names()
SOURCES = {name: name for name in SHIPPED} | {
    path.stem: path for path in sorted(Path(__file__).with_name("profiles").glob("*.toml"))
}
PROFILES = {name: load_profile(source) for name, source in SOURCES.items()}
ONE_OF_EACH_FAMILY = sorted(
    {PROFILES[name].firmware.kind: name for name in sorted(SHIPPED, key=len, reverse=True)}.values()
)
for _name in ONE_OF_EACH_FAMILY:
    PROFILES |= {
        f"{_name}-mirrored": rewired(PROFILES[_name], False),
        f"{_name}-swapped": rewired(PROFILES[_name], True),
    }


@cache
def planned(name):
    profile = PROFILES[name]
    placement = place(DRAWING, profile, rotate_deg=0)
    return family_of(profile).encode(plan_motion(DRAWING, profile, placement), profile), placement


class Abandoned(Exception):
    """Raised between two exchanges, to leave a dialogue there."""


class Bench:
    """It speaks to the driver by the Driver protocol alone, with no streamer between."""

    def __init__(self, name, rig="ideal"):
        self.profile = PROFILES[name]
        self.family = family_of(self.profile)
        self.program, self.placement = planned(name)
        self.machine = SimulatedMachine(self.profile, load_rig(rig))
        self.driver = self.family.driver(self.profile)
        self.tamper = lambda heard: heard
        self.wire = bytearray()

    def talk(self, dialogue, between=lambda: None):
        deadline_s, answer = self.machine.clock() + PATIENCE_S, None
        while True:
            try:
                outgoing = dialogue.send(answer)
            except StopIteration as end:
                return end.value
            if outgoing:
                self.wire += outgoing
                self.machine.write(outgoing)
            between()
            answer = self.tamper(self.machine.read()), self.machine.clock()
            assert self.machine.clock() < deadline_s, "The driver hangs."

    def ready(self):
        self.talk(self.driver.connect())
        if self.talk(self.driver.locate()).count != "kept":
            self.talk(self.driver.home() if self.profile.homes else self.driver.set_position(0j))
        return self

    def draw(self, program=None, watch=lambda advance: None):
        """Returns the seconds that it took."""
        program = program or self.program
        self.advance = Advance(len(program.lines))
        self.talk(self.driver.admit(program))
        started_s = self.machine.clock()
        self.talk(self.driver.run(program, self.advance), lambda: watch(self.advance))
        return self.machine.clock() - started_s

    def ink(self):
        return self.placement.trace_to_page(self.machine.paper()).strokes()

    def shows(self, strokes):
        """Whether the paper has these strokes, in this order, and nothing else."""
        ink = self.ink()
        return len(ink) == len(strokes) and (not ink or gap_mm(ink, strokes) <= self.profile.ink_tolerance_mm())

    def strokes_within(self, lines):
        """How many strokes lie wholly in the program's first lines."""
        later = self.program.stroke[lines:]
        return int(later[later >= 0].min(initial=len(MEANT)))

    def end_of_stroke(self, stroke):
        return int(np.flatnonzero(self.program.stroke == stroke)[-1]) + 1

    @property
    def pen_is_up(self):
        return self.profile.pen_depth(self.machine.pose.level) < 0.05

    def is_at(self, board_mm):
        return abs(self.machine.pose.board_mm - board_mm) <= self.profile.ink_tolerance_mm()

    def on_sheet(self, page_mm):
        return complex(self.profile.to_board(self.placement.to_machine(np.array(page_mm))))


@cache
def drawn(name):
    """A bench that has drawn DRAWING. For looking at only."""
    bench = Bench(name).ready()
    bench.draw()
    return bench
