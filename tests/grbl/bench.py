"""A driver on a simulated board of the GRBL family, with a cable that can be tapped or tampered with."""

from dataclasses import replace

from penbot.firmware.dialogue import Advance
from penbot.firmware.grbl.driver import GrblDriver
from penbot.firmware.grbl.encoder import encode
from penbot.machine.profile import Profile, load_profile, profile_names
from penbot.motion.placement import place
from penbot.motion.plan import plan_motion
from penbot.run.streamer import Session, stream
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import load_rig
from tests.motion.shapes import drawing_of, farthest_mm, gap_mm, loops

GRBL_MACHINES = [name for name in profile_names() if load_profile(name).firmware.kind == "grbl"]
DRAWING = drawing_of([loops(10 + 200j, 8), loops(60 + 150j, 8)])


def changed(name, **tables):
    table = load_profile(name).model_dump()
    for key, value in tables.items():
        merges = isinstance(value, dict) and "kind" not in value
        table[key] = table[key] | value if merges else value
    return Profile.model_validate(table)


class Killed(Exception):
    pass


class Bench(SimulatedMachine):
    def __init__(self, machine="grbl", first=b"", drawing=DRAWING):
        self.sent, self.tamper, self.hear = b"", lambda data: data, lambda data: data
        super().__init__(load_profile(machine) if isinstance(machine, str) else machine, load_rig())
        plan = plan_motion(drawing, self.profile, place(drawing, self.profile))
        self.program, self.meant = encode(plan, self.profile), plan.ink.sample(0.002).trace
        self.meant = replace(self.meant, points_mm=self.profile.to_machine(self.meant.points_mm))
        self.write(first)
        self.wait(1)
        self.sent = b""

    def write(self, data):
        self.sent += data
        super().write(self.tamper(data))

    def read(self):
        return self.hear(super().read())

    def draw(self, at_line=None, mishap=None, profile=None):
        pending = [mishap] if mishap else []

        def progress(done, _):
            if pending and done >= at_line:
                pending.pop()()

        return stream(self.program, profile or self.profile, self, progress, self.clock)

    def connect(self):
        """As a new sender does, on a board that doesn't restart."""
        self.session = Session(self.profile, self, self.clock)
        self.driver: GrblDriver = self.session.driver
        self.talk = self.session.talk
        self.talk(self.driver.connect())
        return self.talk(self.driver.locate())

    def run_until(self, condition):
        """Then leave the board to itself."""

        def between():
            if condition():
                raise Killed

        self.advance = Advance(len(self.program.lines))
        self.talk(self.driver.admit(self.program))
        try:
            self.talk(self.driver.run(self.program, self.advance), between)
        except Killed:
            return
        raise AssertionError("The job ran to its end.")

    @property
    def pen_is_up(self):
        return not self.board.core.busy and self.profile.pen_depth(self.pose.level) < 0.01

    @property
    def stray_mm(self):
        """How far any ink lies from the drawing."""
        ink_mm = self.paper().points_mm
        nearest_mm = [
            min(farthest_mm(ink_mm[at : at + 1], meant) for meant in self.meant.strokes())
            for at in range(0, len(ink_mm), 7)
        ]
        ends_mm = [
            min(farthest_mm(stroke[[0, -1]], meant) for meant in self.meant.strokes())
            for stroke in self.paper().strokes()
        ]
        return max(nearest_mm + ends_mm, default=0)

    def gap_mm(self, shift_mm=0):
        """Between the drawing and the last strokes on the paper."""
        last = self.paper().strokes()[-self.meant.stroke_count :]
        return gap_mm([stroke - shift_mm for stroke in last], self.meant.strokes())

    def shows_the_drawing(self, shift_mm=0):
        return self.gap_mm(shift_mm) < 0.04
