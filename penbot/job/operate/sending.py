"""Running a job or another program's file on a port."""

import time
from dataclasses import replace
from pathlib import Path

from penbot.errors import BadInput
from penbot.firmware.family import family_of
from penbot.firmware.gcode.pen_stops import stops_in
from penbot.job.bare_sheet import blank_page, lay_sheet
from penbot.job.hand import HandChoice
from penbot.job.live.live_check import LiveCheck
from penbot.job.model import DEFAULT_PEN_WIDTH_MM, Job, Motion
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.ports import Answers, Port, PortLike
from penbot.job.operate.running import JOB_FILE, Run, Runner
from penbot.job.operate.scribe import PageProgress
from penbot.job.outputs import require_language
from penbot.job.store import format_job
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.calibration import Machine, calibrated, load_machine, states_heights
from penbot.machine.profile import choose_profile
from penbot.page.setup import PageSetup
from penbot.phrases import printable
from penbot.run.journal import Header, Journal, Mark, NoJournal
from penbot.run.operator import Operator
from penbot.run.position import Carriage
from penbot.run.roster import ROSTER_FILE, Roster

_TITLE_CHARACTERS = 40


def send(
    job: Job,
    port: PortLike,
    *,
    machine: str | Path | None = None,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    operator: Operator | None = None,
    yes: bool = False,
    carriage: Carriage | None = None,
    frame: bool = False,
    check: LiveCheck | None = None,
    roster: Roster | None = None,
    onlooker: Onlooker | None = None,
) -> Run:
    """Run a job on a device, a pyserial URL, "sim" or a transport.

    `machine` confirms the job's own. `roster` is for `send_merge`, and `onlooker` for `Drive`.
    """
    link = Port(port, rig, job.arm)
    if machine is not None:
        _require_same(load_machine(machine), job.profile)
    elif not link.sees_ink:
        if not job.machine_named:
            choose_profile(None, real_port=True)
        _require_same(calibrated(job.profile), job.profile)
    job.vet()
    answers = Answers(operator, yes, carriage)
    return _start(Runner(job, link, answers, progress, check, roster=roster, onlooker=onlooker), frame)


def send_file(
    path: str | Path,
    port: PortLike,
    *,
    machine: str | Path | None = None,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    operator: Operator | None = None,
    yes: bool = False,
    carriage: Carriage | None = None,
    frame: bool = False,
    page: PageSetup | None = None,
    origin_mm: tuple[float, float] | None = None,
    rotate_deg: float | None = None,
) -> Run:
    """Vet a G-code, EBB or HP-GL file and run it. The last three arguments lay the sheet, for the capture alone."""
    path, link = Path(path), Port(port, rig)
    profile = load_machine(machine, real_port=not link.sees_ink)
    if isinstance(profile, ArmProfile):
        raise BadInput(f"{profile.name} is an arm, and runs only .penbot jobs. Make one with penbot write.")
    require_language(path, profile)
    blank = blank_page(page)
    placement, program = lay_sheet(blank, profile, origin_mm, rotate_deg), family_of(profile).load(path, profile)
    motion = Motion(placement, (program,), 0.0)
    name, stated = path.name.encode(errors="replace").decode(), states_heights(machine)
    job = Job(name, HandChoice("", 0), (blank,), DEFAULT_PEN_WIDTH_MM, profile, True, motion, heights_stated=stated)
    if family_of(profile).suffix == ".gcode":
        job = replace(job, file_stops=stops_in(path, program))
    return _start(Runner(job, link, Answers(operator, yes, carriage), progress), frame)


def _start(runner: Runner, frame: bool) -> Run:
    job, port, roster = runner.job, runner.port, runner.roster
    runner.require_answers(Mark())
    title = roster.title if roster else job.text
    header = Header(
        title=printable(title)[:_TITLE_CHARACTERS],
        machine=job.profile.name,
        port=port.name,
        port_key=port.key,
        simulated=port.sees_ink,
        pages=len(job.pages),
        started_s=time.time(),
        emulated=port.emulated,
    )
    journal: Journal | NoJournal
    try:
        files = {ROSTER_FILE: roster.model_dump_json().encode()} if roster else {}
        journal = Journal.begin(header, {**files, JOB_FILE: format_job(job)})
    except BadInput:
        if not port.own_simulator:
            raise
        journal = NoJournal()
    return runner.run(journal, frame=frame)


def _require_same(named: Machine, stored: Machine) -> None:
    spent = {"name", "description", "origin_mm", "tip_mm_s"}  # The job has its own place and speed.
    if named.model_dump(exclude=spent) != stored.model_dump(exclude=spent):
        raise BadInput(
            f"The job was planned for {stored.name}, with other settings than {named.name} now has. "
            "Write it again with that --machine and the same --seed."
        )
