"""What every driver and emulator promises over a link that has gone bad."""

import pytest

from penbot.errors import MachineFault
from tests.laws.bench import MEANT, SHIPPED
from tests.laws.fuzzing import ARMS, MACHINES, SPOILERS, Trial, hold_driver, hold_emulator, hold_split
from tests.motion.shapes import farthest_mm

every_machine = pytest.mark.parametrize("name", MACHINES)


@every_machine
def test_replies_that_are_split_anywhere_give_the_same_ink(name):
    hold_split(name, 0)


@every_machine
def test_a_bad_link_is_at_worst_a_machine_fault_with_the_pen_up(name):
    for spoiler in ("garbage", "numbers") if name in ARMS else SPOILERS:  # An arm takes longer to simulate.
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
        pytest.param("dexarm", "shuffled", 10, id="an ok too many"),
        pytest.param("panda", "endless", 12, id="frames out of step"),
        pytest.param("ur3e", "endless", 0, id="half a packet"),
        pytest.param("lite6", "numbers", 45, id="a wild angle"),
        pytest.param("ur3e", "numbers", 47, id="a wild target"),
        pytest.param("ur3e", "stuck", 1, id="a clock that stands still"),
    ],
)
def test_faults_that_longer_fuzzing_found(name, spoiler, seed):
    hold_driver(name, spoiler, seed)


@pytest.mark.parametrize("name", ARMS)
def test_a_silent_arm_is_a_fault_before_anything_moves(name):
    trial = Trial(name, SPOILERS["silence"]())
    with pytest.raises(MachineFault):
        trial.run()
    assert not trial.moved and trial.machine.clock() < 60


@pytest.mark.parametrize("name", SHIPPED)
def test_a_board_that_hears_but_is_not_heard_still_lifts_its_pen(name):
    trial = Trial(name)

    def go_deaf_in_the_loops(heard, _):
        if trial.moved and len(trial.bench.ink()) >= 3:
            trial.link.spoil = SPOILERS["silence"]()
        return heard

    trial.link.spoil = go_deaf_in_the_loops
    with pytest.raises(MachineFault, match="may still be down"):
        trial.run()
    pen = trial.bench.profile.pen
    if not trial.pen_is_up:  # A blind Z rises by no more than there is room for above `up_mm`.
        room_mm = pen.max_mm - pen.up_mm if pen.up_mm > pen.down_mm else pen.up_mm - pen.min_mm
        assert abs(trial.machine.pose.level - pen.down_mm) >= room_mm - 0.02 > 0.4
    for stroke, meant in zip(trial.bench.ink(), MEANT[:3], strict=False):
        assert farthest_mm(stroke, meant) <= trial.bench.profile.ink_tolerance_mm()
