"""An emulated homing cycle. The switches are at the ends of the profile's travel."""

from penbot.firmware.gcode.moves import plus
from penbot.firmware.grbl import board as grbl_board
from penbot.machine.grbl import Grbl
from penbot.machine.pens import ZPen
from penbot.machine.profile import Profile
from penbot.sim.grbl.core import Core, Task
from penbot.sim.grbl.text import HOMING_SEEK


def home(core: Core, profile: Profile) -> Task:
    """Z goes first, then X and Y together. Status requests wait until it is over."""
    stepper, settings, pen = core.stepper, core.settings, profile.pen
    limits_mm, cycles = profile.board_limits_mm, [[0, 1]]
    if isinstance(pen, ZPen) and profile.firmware_as(Grbl).homes_z:
        limits_mm, cycles = [*limits_mm, (pen.min_mm, pen.max_mm)], [[2], [0, 1]]
    # Where the count is zero at home, or the board doesn't tell its pull-off, the switches stand that much further out.
    at_end = core.build.zero_at_home or not core.dialect.has_settings
    pull_off_mm = settings[grbl_board.PULL_OFF]
    core.mode = "Idle"
    for axes in cycles:
        really_mm = list(plus(stepper.position_mm(core.now_s), stepper.miscount_mm))
        count_mm = list(stepper.position_mm(core.now_s))
        for axis in axes:
            (low_mm, high_mm), down = limits_mm[axis], grbl_board.homes_downwards(settings, axis)
            really_mm[axis] = low_mm if down else high_mm - pull_off_mm * (not at_end)
            count_mm[axis] = pull_off_mm - settings[grbl_board.TRAVEL + axis] if down else -pull_off_mm
            count_mm[axis] *= not core.build.zero_at_home
        x_mm, y_mm, z_mm = really_mm
        stepper.queue(plus((x_mm, y_mm, z_mm), stepper.miscount_mm, -1), max(settings[HOMING_SEEK], 1) / 60)
        stepper.start(core.now_s)
        while stepper.running:
            yield stepper.next_event_s
        yield from core.sleep(1.0)  # It backs off, and finds each switch again slowly.
        core.state.position_mm = count_mm[0], count_mm[1], count_mm[2]
        stepper.recount(core.state.position_mm)
