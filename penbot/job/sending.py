"""Running a job or a G-code file on a port, and standing in for a machine."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.family import family_of
from penbot.firmware.program import Program
from penbot.ink.drawing import Drawing
from penbot.ink.labelled import LabelledInk
from penbot.ink.trace import Trace
from penbot.job.capture import Capture
from penbot.job.model import SIM_PORT, Job
from penbot.machine.profile import Profile, choose_profile, load_profile
from penbot.motion.placement import Placement, place
from penbot.page.setup import PageSetup
from penbot.run.serial_port import open_port
from penbot.run.streamer import Progress, stream
from penbot.sim.machine import simulate
from penbot.sim.rig import DEFAULT_RIG, load_rig
from penbot.sim.terminal import serve

PageProgress = Callable[[int, int, int], None]  # The page, from 1; its lines that the board has accepted; all of them.
NextSheet = Callable[[int], None]  # Returns once the sheet for that page is in place.
_RunPage = Callable[[Program, Progress | None], tuple[Trace, float]]


@dataclass(frozen=True, eq=False)
class Run:
    capture: Capture  # On a real port it is empty, and says that it does not see the ink.
    duration_s: float  # As the machine took it.


def send(
    job: Job,
    port: str,
    *,
    machine: str | Path | None = None,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    next_sheet: NextSheet | None = None,
) -> Run:
    """Run a job on a device, a pyserial URL or "sim". `machine` confirms the job's own; it can't change it."""
    if machine is not None:
        _require_same(load_profile(machine), job.profile)
    elif not job.machine_named:
        choose_profile(None, real_port=port != SIM_PORT)
    motion = job.require_motion()
    for program in motion.programs:  # A fault on the last page must not wait until the others are written.
        family_of(job.profile).vet(program, job.profile)
    labels = [" ".join(page.lettering.words()) for page in job.pages]
    return _run(motion.programs, labels, job.profile, motion.placement, port, rig, progress, next_sheet)


def send_gcode(
    path: str | Path,
    port: str,
    *,
    machine: str | Path | None = None,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    page: PageSetup | None = None,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
) -> Run:
    """Vet a G-code file and run it. The last three arguments say where the sheet lies, for the capture alone."""
    profile = choose_profile(machine, real_port=port != SIM_PORT)
    placement = _lay_blank(page, profile, origin_mm, rotate_deg)
    return _run([family_of(profile).load(Path(path), profile)], [""], profile, placement, port, rig, progress, None)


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
    profile = choose_profile(machine, real_port=False)
    placement = _lay_blank(page, profile, origin_mm, rotate_deg)
    trace = serve(profile, load_rig(rig or DEFAULT_RIG), Path(link), ready, stop)
    return Capture((LabelledInk("", placement.trace_to_page(trace), 1),), placement.sheet)


def _run(
    programs: Sequence[Program],
    labels: Sequence[str],
    profile: Profile,
    placement: Placement,
    port: str,
    rig: str | Path | None,
    progress: PageProgress | None,
    next_sheet: NextSheet | None,
) -> Run:
    if len(programs) > 1 and port != SIM_PORT and next_sheet is None:
        raise BadInput(
            f"This job has {len(programs)} pages, and nobody can be asked to change the sheet. "
            "Run it from a terminal, or save it as G-code and send one page at a time."
        )
    pages, duration_s = [], 0.0
    with _connect(port, profile, rig) as run_page:
        for number, (program, label) in enumerate(zip(programs, labels, strict=True), 1):
            if number > 1 and next_sheet:
                next_sheet(number)
            trace, page_s = run_page(program, partial(progress, number) if progress else None)
            pages.append(LabelledInk(label, placement.trace_to_page(trace), number))
            duration_s += page_s
    return Run(Capture(tuple(pages), placement.sheet), duration_s)


@contextmanager
def _connect(port: str, profile: Profile, rig: str | Path | None) -> Iterator[_RunPage]:
    """A real port stays open from page to page, since opening it restarts most boards."""
    if port == SIM_PORT:
        mechanics = load_rig(rig or DEFAULT_RIG)

        def on_fresh_paper(program: Program, progress: Progress | None) -> tuple[Trace, float]:
            simulation = simulate(program, profile, mechanics, progress)
            return simulation.trace, simulation.duration_s

        yield on_fresh_paper
    elif rig is not None:
        raise BadInput(f"A rig is simulated mechanics, and {port} is a real port. Drop --rig, or use --port sim.")
    else:
        unseen = replace(Trace.from_strokes([]), sees="steps")
        with open_port(port, profile.firmware.baud) as transport:
            yield lambda program, progress: (unseen, stream(program, profile, transport, progress))


def _require_same(named: Profile, stored: Profile) -> None:
    wording = {"name", "description"}
    if named.model_dump(exclude=wording) != stored.model_dump(exclude=wording):
        raise BadInput(
            f"The job was planned for {stored.name}, with other settings than {named.name} now has. "
            "Write it again with that --machine and the same --seed."
        )


def _lay_blank(
    page: PageSetup | None, profile: Profile, origin_mm: tuple[float, float] | None, rotate_deg: float | None
) -> Placement:
    """The sheet as `write` would lay it."""
    none = np.zeros(0, np.int64)
    sheet = (page or PageSetup()).sheet
    blank = Drawing(sheet, np.zeros((0, 4), np.complex128), np.zeros(1, np.int64), np.zeros((0, 2)), none, none)
    return place(blank, profile, origin_mm, rotate_deg)
