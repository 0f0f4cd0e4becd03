import json

import numpy as np
import pytest

import penbot
from penbot.sim.machine import SimulatedMachine
from penbot.sim.rig import DryPen, LostSteps, Rig

TEXT = "it is just a little jest, it is still just a list"


class Desk(SimulatedMachine):
    """A plotter with a tablet under its sheet, whose program writes each stroke down at its end."""

    def __init__(self, job, rig, path):
        super().__init__(job.profile, rig)
        self.path, self.noted, self.down, self.lifted_s = path, 0, False, np.inf

    def read(self):
        heard = super().read()
        was_down, self.down = self.down, self.board.motion()[-1, 3] == self.profile.pen.levels[1]
        if was_down and not self.down:
            self.lifted_s = self.clock()
        if self.clock() > self.lifted_s + 0.05:
            self.lifted_s = np.inf
            self.note()
        return heard

    def note(self):
        strokes = self.paper().strokes()
        with self.path.open("a") as file:
            for stroke in strokes[self.noted :]:
                points = stroke * (30 + 40j) + 900  # Mirrored, as the machine's Y is; turned; in 1/50 mm.
                print(json.dumps({"strokes": [np.column_stack([points.real, points.imag]).tolist()]}), file=file)
        self.noted = len(strokes)


class Person:
    def __init__(self, machine, *says):
        self.machine, self.says, self.asked = machine, list(says), []

    def choose(self, question, answers):
        self.asked.append((question, list(answers), self.height()))
        return self.says.pop(0)

    def height(self):
        """Of an arm's pen in millimetres; of a plotter's as a share of its swing."""
        machine, profile = self.machine, self.machine.profile
        if isinstance(machine, SimulatedMachine):
            return 1 - profile.pen_depth(machine.pose.level)
        return profile.desk.from_base(profile.chain.tip_mm(machine.joints_rad))[1]

    def wait(self, request):
        pass

    def pause_wanted(self):
        return False


@pytest.fixture
def desk():
    return Desk


@pytest.fixture
def person():
    return Person


@pytest.fixture(scope="session")
def job():
    return penbot.write(TEXT, seed=1, machine="grbl-servo")


@pytest.fixture
def skipping():
    """A pen that skips 3 mm after that much ink."""
    return lambda after_mm, every_mm=1e6, length_mm=3: Rig(
        format=1, name="skip", dry_pen=DryPen(after_ink_mm=after_mm, every_ink_mm=every_mm, length_mm=length_mm)
    )


@pytest.fixture
def slipping():
    return Rig(format=1, name="slip", lost_steps=LostSteps(after_ink_mm=120, every_ink_mm=1e6, x_mm=1.0))


@pytest.fixture(autouse=True)
def prompt_tablets(monkeypatch):
    monkeypatch.setattr("penbot.job.live.inspection._QUIET_S", 0)
    monkeypatch.setattr("penbot.job.live.inspection._PATIENCE_S", 0)
