import pytest

import penbot
from benchmarks.interruptions import Bench


class Person(Bench):
    """A simulated machine, and an operator who follows a script and remembers each request."""

    def __init__(self, profile, *arguments, says=(), keys=(), pause_at_s=None):
        super().__init__(profile, *arguments)
        self.says, self.keys, self.pause_at_s = list(says), list(keys), pause_at_s
        self.requests, self.meanwhile = [], lambda: None

    def choose(self, question, answers):
        if not self.says:
            return super().choose(question, answers)
        self.asked.append(question)
        return self.says.pop(0)

    def wait(self, request):
        if not isinstance(request, str):
            return super().wait(request)
        self.requests.append(
            (request, self.clock(), self.profile.pen_depth(self.pose.level), self.paper().stroke_count)
        )
        super().wait(10)
        return self.meanwhile()

    def key(self, legend):
        return self.keys.pop(0)

    def pause_wanted(self):
        if wanted := self.pause_at_s is not None and self.clock() >= self.pause_at_s:
            self.pause_at_s = None
        return wanted


class Cable:
    """Hides that a machine is simulated, so that penbot treats it as a real one."""

    def __init__(self, machine):
        self.write, self.read, self.clock = machine.write, machine.read, machine.clock


@pytest.fixture
def person():
    return Person


@pytest.fixture
def cable():
    return Cable


@pytest.fixture
def hi():
    return lambda machine: penbot.write("Hi", seed=1, hand="print", machine=machine, page=penbot.PageSetup(paper="a6"))
