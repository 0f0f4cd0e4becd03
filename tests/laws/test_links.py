"""What every driver and emulator promises over a link that has gone bad."""

import pytest

from penbot.errors import MachineFault
from tests.laws.fuzzing import MACHINES, SPOILERS, Trial, hold_driver, hold_emulator, hold_split

every_machine = pytest.mark.parametrize("name", MACHINES)


@every_machine
def test_replies_that_are_split_anywhere_give_the_same_ink(name):
    hold_split(name, 0)


@every_machine
def test_a_bad_link_is_at_worst_a_machine_fault_with_the_pen_up(name):
    for spoiler in SPOILERS:
        hold_driver(name, spoiler, 0)


@every_machine
def test_wild_numbers_never_crash_an_emulator(name):
    hold_emulator(name, "numbers", 0)


@pytest.mark.parametrize(
    ("name", "spoiler", "seed"),
    [
        pytest.param("grbl", "stuck", 27, id="running on the spot"),
        pytest.param("hp7475a", "shuffled", 10, id="no room, and babble"),
        pytest.param("nextdraw-8511", "numbers", 3, id="a version of 5000 digits"),
        pytest.param("lite6", "numbers", 45, id="a wild angle"),
        pytest.param("ur3e", "numbers", 47, id="a wild target"),
        pytest.param("ur3e", "stuck", 1, id="a clock that stands still"),
    ],
)
def test_faults_that_longer_fuzzing_found(name, spoiler, seed):
    hold_driver(name, spoiler, seed)


@every_machine
def test_a_silent_machine_is_a_fault_before_anything_moves(name):
    trial = Trial(name, SPOILERS["silence"]())
    with pytest.raises(MachineFault):
        trial.run()
    assert not trial.moved and trial.machine.clock() < 60
