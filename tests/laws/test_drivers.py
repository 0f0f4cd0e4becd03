"""What every driver promises, held against the simulated machine's real pose and paper."""

import random
from contextlib import suppress

import numpy as np
import pytest

from penbot.errors import MachineFault
from penbot.firmware.dialogue import Advance
from tests.laws.bench import MEANT, PROFILES, SHIPPED, SOURCES, Abandoned, Bench
from tests.motion.shapes import farthest_mm, gap_mm

every_machine = pytest.mark.parametrize("name", PROFILES)
every_pen = pytest.mark.parametrize("name", SOURCES)
every_board = pytest.mark.parametrize("name", SHIPPED)


def draw_for(bench, share):
    """Leave the run after this share of its time, unless it is over by then."""
    until_s = bench.machine.clock() + share * bench.program.duration_s

    def watch(_):
        if bench.machine.clock() >= until_s:
            raise Abandoned

    with suppress(Abandoned):
        bench.draw(watch=watch)


def has_drawn(bench, count):
    ink = bench.ink()[:count]
    return len(ink) == count and (not ink or gap_mm(ink, MEANT[:count]) <= bench.profile.ink_tolerance_mm())


@every_pen
def test_executed_is_never_ahead_of_the_paper(name):
    bench, claimed = Bench(name).ready(), {0}

    def watch(advance):
        assert advance.executed <= advance.accepted <= advance.sent <= advance.limit
        if (count := bench.strokes_within(advance.executed)) not in claimed:
            claimed.add(count)
            assert has_drawn(bench, count)

    bench.draw(watch=watch)
    assert bench.advance.executed == len(bench.program.lines)
    assert bench.shows(MEANT)


@every_pen
@pytest.mark.parametrize("seed", range(4))
def test_stopping_at_any_moment_lifts_the_pen_and_leaves_no_stray_ink(name, seed):
    bench = Bench(name).ready()
    draw_for(bench, (seed + random.Random(f"{name}{seed}").random()) / 4)
    bench.talk(bench.driver.stop())
    assert bench.pen_is_up
    assert has_drawn(bench, bench.strokes_within(bench.advance.executed))
    pose = bench.machine.pose
    bench.machine.wait(10)
    assert bench.machine.pose == pose
    ink = bench.ink()
    if (bench.profile.firmware.kind, bench.profile.pen.on_reset) == ("grbl", "drops") and ink and len(ink[-1]) == 1:
        ink.pop()  # Only a reset empties GRBL's queue, so a pen that drops then leaves a dot.
    for stroke, meant in zip(ink, MEANT, strict=False):
        assert farthest_mm(stroke, meant) <= bench.profile.ink_tolerance_mm()
    fix = bench.talk(bench.driver.locate())
    assert fix.count != "kept" or bench.is_at(fix.board_mm)


@every_pen
def test_pausing_and_going_on_gives_the_same_ink(name):
    bench = Bench(name).ready()
    ends = [bench.end_of_stroke(stroke) for stroke in range(len(MEANT))]
    program, advance = bench.program, Advance(ends[0])
    bench.talk(bench.driver.admit(program))

    def ask_to_pause():
        if advance.sent > ends[1]:
            advance.limit = min(end for end in [*ends, advance.limit] if end >= advance.sent)

    for between in (lambda: None, ask_to_pause, lambda: None):
        bench.talk(bench.driver.run(program, advance), between)
        assert advance.executed == advance.limit
        assert bench.pen_is_up
        assert bench.shows(MEANT[: bench.strokes_within(advance.limit)])
        bench.machine.wait(5)
        advance.limit = len(program.lines)
    assert bench.is_at(0)


@every_machine
def test_travel_locate_and_set_position_agree_with_the_real_pose(name):
    bench = Bench(name).ready()
    driver, (first_mm, pushed_mm, last_mm) = bench.driver, map(bench.on_sheet, (20 + 10j, 35 + 30j, 12 + 44j))
    slack_mm = bench.profile.ink_tolerance_mm()
    bench.talk(driver.lift(None))
    bench.talk(driver.travel(first_mm))
    assert bench.is_at(first_mm)
    assert bench.talk(driver.locate()).board_mm == pytest.approx(first_mm, abs=slack_mm)
    if bench.profile.firmware.kind != "hpgl":  # Its servos hold the pen, and it has no count that can be set.
        bench.machine.move_by_hand(pushed_mm)
        bench.talk(driver.set_position(pushed_mm))
        assert bench.talk(driver.locate()).board_mm == pytest.approx(pushed_mm, abs=slack_mm)
    bench.talk(driver.travel(last_mm))
    assert bench.is_at(last_mm)
    assert bench.shows([])
    bench.talk(driver.set_pen(bench.profile.pen.levels[1]))
    bench.talk(driver.lift(None))
    assert bench.pen_is_up
    assert bench.shows([np.array([12 + 44j])])


@every_board
@pytest.mark.parametrize("share", [None, 0.4], ids=["from the start", "in the job"])
def test_a_silent_board_times_out(name, share):
    bench = Bench(name)
    if share:
        bench.ready()
    silent_s = bench.machine.clock() + (share or 0) * bench.program.duration_s
    bench.tamper = lambda heard: heard * (bench.machine.clock() < silent_s)
    with pytest.raises(MachineFault, match=r"\w+ \w+"):
        bench.draw() if share else bench.ready()
    assert bench.machine.clock() < silent_s + 60


def garbage(chance, sample):
    """Random bytes, or pieces of real traffic with some of their bytes changed."""
    if chance.random() < 0.3:
        return chance.randbytes(chance.randrange(1, 200))
    at = chance.randrange(len(sample))
    piece = sample[at : at + chance.randrange(1, 80)]
    return bytes(chance.choice(b"0123456789-.,;e\r\n\0\xff") if chance.random() < 0.1 else byte for byte in piece)


@every_board
def test_garbage_never_crashes_an_emulator(name):
    bench, chance = Bench(name).ready(), random.Random(name)
    bench.draw()
    for turn in range(150):
        if turn % 30 == 0:
            bench.machine.power_cycle()  # It may have been halted.
            bench.machine.wait(3)
        bench.machine.write(garbage(chance, bytes(bench.wire)))
        bench.machine.wait(0.1)
    rows = bench.machine.motion()
    assert np.isfinite(rows).all()
    assert (np.diff(rows[:, 0]) >= 0).all()


@every_board
@pytest.mark.parametrize("seed", range(3))
def test_garbage_never_hangs_or_crashes_a_driver(name, seed):
    bench, chance, said = Bench(name), random.Random(f"{name}{seed}"), bytearray(b"\n")

    def tamper(heard):
        said.extend(heard)
        return garbage(chance, bytes(said)) if chance.random() < (1, 0.3, 0.03)[seed] else heard

    if seed:
        bench.ready()
    bench.tamper = tamper
    with suppress(MachineFault):  # `talk` fails the test if the driver hangs.
        bench.draw() if seed else bench.ready()
    if seed:
        bench.tamper = lambda heard: heard
        bench.talk(bench.driver.stop())
        assert bench.pen_is_up
