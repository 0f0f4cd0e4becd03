"""What the commands that use a port share: finding it, and a run with its prompts, capture and check."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import penbot
from penbot.cli.messages import Results, clock_time, how_to_lay, tell
from penbot.cli.options import Checking, Given
from penbot.cli.terminal import Terminal, open_terminal

if TYPE_CHECKING:
    from penbot.machine.calibration import Machine
    from penbot.run.roster import Roster

_AUTO_PORT = "auto"


def run_job(
    job: "penbot.Job",
    port: str,
    *,
    machine: str | None,
    rig: str | None,
    captures: Sequence[Path],
    check: Checking,
    frame: bool,
    given: Given,
    results: Results,
    started: Callable[[], None],
) -> "penbot.Run":
    """`started` is called once the board has accepted the job."""
    refuse_blind_capture(port, captures, check)
    with open_terminal() as terminal:
        port, terminal.started = find_port(port, job.profile, terminal), started
        operator = operator_for(port, terminal, check)
        if operator and not given["yes"] and (laying := how_to_lay(job)):
            operator.wait(laying)
        run = penbot.send(
            job,
            port,
            machine=machine,
            rig=rig,
            progress=terminal.progress,
            operator=operator,
            frame=frame,
            check=check.live,
            **given,
        )
    if not run.written:
        started()
    report_run(run, port, captures, check, results)
    return run


def find_port(port: str, profile: "Machine", terminal: Terminal) -> str:
    """`auto` is only ever offered, since opening a port can restart a printer that is at work."""
    from penbot.run.operator import agrees

    if port != _AUTO_PORT:
        return port
    likely = {seen.device: seen.description for seen in penbot.list_ports(profile)}
    if not likely:
        raise penbot.MachineFault(f"No port looks like {profile.name}. Plug it in, or see penbot machines.")
    if terminal.operator is None:
        raise penbot.BadInput(
            f"--port auto opens no port unasked. If it is {' or '.join(likely)}, give that as --port."
        )
    warning = "Opening a port can restart a printer that is at work."
    devices = {str(number): device for number, device in enumerate(likely, 1)}
    if len(devices) == 1:
        chosen = "1" if agrees(terminal, f"{warning} Use {devices['1']}, {likely[devices['1']]}?") else "none"
    else:
        answers = {number: f"{device}, {likely[device]}" for number, device in devices.items()}
        chosen = terminal.choose(f"{warning} Which is {profile.name}?", answers | {"none": "open nothing"})
    if chosen not in devices:
        raise penbot.BadInput("No port was opened. Give the right one as --port.")
    return devices[chosen]


def operator_for(port: str, terminal: Terminal, check: Checking) -> Terminal | None:
    """The simulator changes its own sheets and pens, unless it is told to pause as a machine would."""
    from penbot.job.model import SIM_PORT

    return None if port == SIM_PORT and not (check.live and check.live.on_fault == "pause") else terminal.operator


def refuse_blind_capture(port: str, captures: Sequence[Path], check: Checking) -> None:
    from penbot.job.model import SIM_PORT
    from penbot.job.outputs import PHOTO_SUFFIXES

    if captures and check.watched:
        raise penbot.BadInput(f"{check.watched[0]} is the capture already. Drop --capture.")
    if port != SIM_PORT and any(path.suffix.lower() in PHOTO_SUFFIXES for path in captures):
        raise penbot.BadInput(f"No camera looks at the paper on {port}: capture its reports as .jsonl, or use sim.")


def report_run(run: "penbot.Run", port: str, captures: Sequence[Path], check: Checking, results: Results) -> None:
    results.figures["written"] = run.written
    if not run.written:
        remedy = "run it again" if run.job.arm else "drop --frame or add --yes"
        results.say(
            f"{'Moved in the air' if run.job.arm else 'Traced the outline'}, and wrote nothing. To write, {remedy}."
        )
        if check.live:
            results.fail()
        return
    results.figures["run_s"] = round(run.duration_s, 2)
    results.say(f"Ran on {port} in {clock_time(run.duration_s)}.")
    results.saved(penbot.save(run.capture, *captures))
    if run.findings:
        if run.repaired_mm:
            results.say(f"Repairs drew {run.repaired_mm:.1f} mm of ink.")
        results.figures |= {"stopped": bool(run.stopped), "repaired_mm": round(run.repaired_mm, 2)}
        results.findings(run.findings)
        results.saved(penbot.save_report(run.findings, run.capture, run.job, *check.reports))
        if run.unrepaired:
            results.say(run.unrepaired)
    if run.stopped:
        results.say(run.stopped)
    elif waiting := [str(one.number) for one in penbot.unfinished_jobs() if one.real and not one.running]:
        tell(f"Still unfinished: job {', '.join(waiting)}. See penbot resume --list.")


def report_rows(roster: "Roster", results: Results) -> None:
    """What the record of a merge now says of its rows."""
    from penbot.run.record import read_record
    from penbot.run.roster import name_rows, row_ranges

    entries = read_record(roster.record)
    own = [(place.row, entries[roster.paper, place.key]) for place in roster.places]
    unwritten = {row for row, entry in own if entry.status != "written"}
    written = sorted({row for row, _ in own} - unwritten)
    failed = sorted({row for row, entry in own if entry.check == "fail"})
    results.figures |= {"record": str(roster.record), "written_rows": written, "failed_rows": failed}
    results.say(f"Written: {name_rows(written) if written else 'no whole row'}. The record is {roster.record}.")
    if failed:
        remedy = f" To write anew, merge with --rows {row_ranges(failed)} --again." * (not unwritten)
        results.say(f"The check failed {name_rows(failed)}.{remedy}")
