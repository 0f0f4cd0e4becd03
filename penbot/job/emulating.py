"""Standing in for a machine."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from penbot.ink.drawing import Sheet
from penbot.ink.labelled import LabelledInk
from penbot.job.bare_sheet import blank_page, lay_sheet
from penbot.job.capture import Capture
from penbot.job.operate.ports import Port
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import load_machine
from penbot.motion.placement import Placement
from penbot.page.setup import PageSetup
from penbot.run.arm_ports import arm_port_key
from penbot.run.emulator_link import EmulatorLink
from penbot.sim.rig import DEFAULT_RIG, load_rig
from penbot.sim.terminal import serve


def emulate(
    link: str | Path,
    *,
    machine: str | Path | None = None,
    rig: str | Path | None = None,
    page: PageSetup | None = None,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
    ready: Callable[[], None] = lambda: None,
    stop: threading.Event | None = None,
) -> Capture:
    """Be a machine at `link` until Ctrl-C or `stop`, and return what was drawn.

    `link` is the path of a pseudo-terminal to make, or a loopback address for an arm that is reached over TCP.
    """
    profile = load_machine(machine)
    mechanics = load_rig(rig or DEFAULT_RIG)
    devices: list[EmulatorLink] = []  # A link that is made again may lead to another device.
    with ExitStack() as serving:

        def announce(port_key: str) -> None:
            serving.close()
            fresh = not devices
            devices.append(EmulatorLink(port_key))
            serving.enter_context(devices[-1].served(fresh=fresh))
            if fresh:
                ready()

        if isinstance(profile, ArmProfile):
            from penbot.sim.arm.machine import SimulatedArm
            from penbot.sim.arm_server import serve_arm

            placement = _lay_on_desk((page or PageSetup()).sheet, profile, origin_mm, rotate_deg or 0.0)
            arm = SimulatedArm(profile, mechanics)
            serve_arm(arm, str(link), lambda: announce(arm_port_key(str(link), profile)), stop)
            trace = arm.paper()
        else:
            placement = lay_sheet(blank_page(page), profile, origin_mm, rotate_deg)
            trace = serve(
                profile,
                mechanics,
                Path(link),
                lambda: announce(Port(str(Path(link).absolute())).key),
                stop,
                lambda: devices[-1].zero_wanted(),
            )
    return Capture((LabelledInk("", placement.trace_to_page(trace), 1),), placement.sheet)


def _lay_on_desk(
    sheet: Sheet, profile: ArmProfile, origin_mm: tuple[float, float] | None, rotate_deg: float
) -> Placement:
    """A calibrated desk has its zero at the sheet's corner, and any other at its middle."""
    placement = Placement(sheet, origin_mm or (0.0, 0.0), rotate_deg)
    if origin_mm or profile.desk.residual_mm is not None:
        return placement
    middle_mm = placement.to_machine(np.array([complex(sheet.width_mm, sheet.height_mm) / 2]))[0]
    return Placement(sheet, (-middle_mm.real, -middle_mm.imag), rotate_deg)
