"""What `write` and `send` share: a run on a port, with its progress bar, prompts, capture and check."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import penbot
from penbot.cli.messages import Results, clock_time, how_to_lay, tell


def run_job(
    job: "penbot.Job",
    port: str,
    *,
    machine: str | None,
    rig: str | None,
    captures: Sequence[Path],
    check: bool,
    results: Results,
    started: Callable[[], None],
) -> None:
    """`started` is called once the board has accepted the job."""
    from penbot.job.model import SIM_PORT

    refuse_blind_capture(port, captures)
    can_ask = port != SIM_PORT and sys.stdin is not None and sys.stdin.isatty()
    if can_ask and (laying := how_to_lay(job)):
        _wait(laying)
    with progress_bar(len(job.pages), started) as progress:
        run = penbot.send(
            job, port, machine=machine, rig=rig, progress=progress, next_sheet=_change if can_ask else None
        )
    report_run(run, port, captures, results)
    if check:
        results.findings(penbot.check_job(run.capture, job))


def refuse_blind_capture(port: str, captures: Sequence[Path]) -> None:
    from penbot.job.model import SIM_PORT

    if captures and port != SIM_PORT:
        raise penbot.BadInput(f"Nothing on {port} sees the ink, so there is none to keep: drop --capture, or use sim.")


def report_run(run: "penbot.Run", port: str, captures: Sequence[Path], results: Results) -> None:
    results.figures["run_s"] = round(run.duration_s, 2)
    results.say(f"Ran on {port} in {clock_time(run.duration_s)}.")
    results.saved(penbot.save(run.capture, *captures))


@contextmanager
def progress_bar(pages: int, started: Callable[[], None] = lambda: None) -> Iterator[Callable[[int, int, int], None]]:
    """A bar for each page. None shows until the machine is at work, so a refusal stands alone."""
    from rich.console import Console
    from rich.progress import Progress

    bar, shown_page = Progress(console=Console(stderr=True)), 0

    def advance(page: int, done: int, total: int) -> None:
        nonlocal bar, shown_page
        if page != shown_page:
            if not shown_page:
                started()
            bar, shown_page = Progress(console=bar.console), page
            bar.add_task("Writing" if pages == 1 else f"Page {page} of {pages}", total=total)
            bar.start()
        bar.update(bar.task_ids[0], completed=done)
        if done == total:
            bar.stop()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _change(page: int) -> None:
    _wait(f"Put a fresh sheet in the same place, for page {page}.")


def _wait(request: str) -> None:
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # An Enter typed during the last page must not start the next.
    tell(f"{request} Then press Enter.")
    if not sys.stdin.readline():
        raise KeyboardInterrupt
