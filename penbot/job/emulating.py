"""Standing in for a machine."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from penbot.ink.labelled import LabelledInk
from penbot.job.bare_sheet import blank_page, lay_sheet
from penbot.job.capture import Capture
from penbot.job.ports import Port
from penbot.machine.calibration import load_machine
from penbot.page.setup import PageSetup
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
    """Be a machine on a pseudo-terminal at `link` until Ctrl-C or `stop`, and return what was drawn."""
    profile = load_machine(machine)
    placement = lay_sheet(blank_page(page), profile, origin_mm, rotate_deg)
    devices: list[EmulatorLink] = []  # A link that is made again may lead to another device.
    with ExitStack() as serving:

        def announce() -> None:
            serving.close()
            fresh = not devices
            devices.append(EmulatorLink(Port(str(Path(link).absolute())).key))
            serving.enter_context(devices[-1].served(fresh=fresh))
            if fresh:
                ready()

        mechanics = load_rig(rig or DEFAULT_RIG)
        trace = serve(profile, mechanics, Path(link), announce, stop, lambda: devices[-1].zero_wanted())
    return Capture((LabelledInk("", placement.trace_to_page(trace), 1),), placement.sheet)
