"""Going on with a job that was interrupted."""

from contextlib import suppress
from pathlib import Path

from penbot.errors import BadInput
from penbot.job.live.live_check import LiveCheck
from penbot.job.model import Job
from penbot.job.operate.onlooker import Onlooker
from penbot.job.operate.ports import Answers, Port, PortLike
from penbot.job.operate.running import JOB_FILE, Run, Runner
from penbot.job.operate.scribe import PageProgress
from penbot.job.store import load_job
from penbot.run.journal import Header, Journal, Unfinished, meant, unfinished
from penbot.run.operator import Operator
from penbot.run.position import Carriage
from penbot.run.roster import roster_of
from penbot.run.state import state_folder


def unfinished_jobs() -> list[Unfinished]:
    """Every job that has a journal, oldest first. Some may still be running."""
    return unfinished()


def discard(number: int) -> None:
    """Give up an unfinished job for good. The record of a merge is left saying how far it got."""
    journal = Journal.reopen(number)
    with suppress(BadInput):  # A damaged journal must still go.
        if roster := roster_of(number):
            roster.write_record(journal.mark)
    journal.remove()


def resume(
    port: PortLike | None = None,
    *,
    number: int | None = None,
    rig: str | Path | None = None,
    progress: PageProgress | None = None,
    operator: Operator | None = None,
    yes: bool = False,
    carriage: Carriage | None = None,
    check: LiveCheck | None = None,
    onlooker: Onlooker | None = None,
) -> Run:
    """Finish a job from its first stroke that is not certainly drawn. With no port, it is the job's own."""
    number, header = choose_unfinished(port, number, operator)
    if port is None and not header.port:
        raise BadInput(f"Job {number} ran on a transport that a program supplied. Give that, or a port with --port.")
    port = header.port if port is None else port
    if Port(port).sees_ink != header.simulated:
        was = "simulated paper" if header.simulated else f"a real sheet, on {header.port or header.machine}"
        raise BadInput(f"Job {number} was begun on {was}, and can only be finished there. Give another --port.")
    journal = Journal.reopen(number)
    try:
        job = job_of(number)
        if not 0 <= journal.mark.page < len(job.pages):
            raise BadInput(f"The journal of job {number} is damaged. Drop it with penbot resume --discard {number}.")
        job.vet()
        link, answers = Port(port, rig, job.arm), Answers(operator, yes, carriage)
        runner = Runner(job, link, answers, progress, check, header.port_key, roster_of(number), onlooker)
        runner.require_answers(journal.mark)
        return runner.run(journal)
    finally:
        journal.close()


def job_of(number: int) -> Job:
    return load_job(state_folder("jobs") / str(number) / JOB_FILE)


def choose_unfinished(port: PortLike | None, number: int | None, operator: Operator | None) -> tuple[int, Header]:
    """The job that is meant. It is never a guess between real sheets."""
    jobs = unfinished()
    if number is not None:
        if not (jobs := [one for one in jobs if one.number == number]):
            raise BadInput(f"There is no unfinished job {number}: see penbot resume --list.")
    else:
        jobs = [one for one in jobs if not one.running]
        if port is not None:
            link = Port(port)
            jobs = [one for one in jobs if one.header and one.header.simulated == link.sees_ink]
            jobs = [one for one in jobs if one.header and one.header.port in (link.name, port)] or jobs
        jobs = meant(jobs)
    if not jobs:
        raise BadInput(f"There is no unfinished job{' for that port' * (port is not None)}, so nothing can be resumed.")
    choices = {str(one.number): one for one in jobs}
    if len(jobs) > 1:
        if operator is None:
            raise BadInput(
                f"Jobs {', '.join(choices)} are unfinished. See them with penbot resume --list, "
                f"and name one, as in penbot resume {jobs[-1].number}."
            )
        jobs = [choices[operator.choose("Which job?", {key: one.summary() for key, one in choices.items()})]]
    if jobs[0].header is None:
        raise BadInput(
            f"The journal of job {jobs[0].number} is damaged, or from a later penbot. Upgrade, or discard it."
        )
    return jobs[0].number, jobs[0].header
