"""The routes of the drive view."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Query, Request
from fastapi.responses import Response

import penbot
from penbot.studio.drive.offers import Choice, Offers
from penbot.studio.drive.views import ink_view, report_view, state_view
from penbot.studio.sheets import sheet_view
from penbot.studio.write.design import Design, job_of, merge_of


@dataclass
class _Bench:
    """All tabs share it, so a job outlives the tab that began it."""

    drive: penbot.Drive
    offers: Offers
    source: Literal["write", "file", "unfinished"] = "write"
    laid: bytes = b""  # The digest of what was last loaded from Write, by any tab.


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with penbot.Drive() as drive:
        app.state.bench = _Bench(drive, app.state.offers)
        yield


async def _bench(request: Request) -> Any:
    return request.app.state.bench


router = APIRouter(prefix="/drive", lifespan=_lifespan)
Bench = Annotated[_Bench, Depends(_bench)]
Count = Annotated[int, Query(ge=0)]
Number = Annotated[int, Body(embed=True)]
Flag = Annotated[bool, Body()]
StepMm = Annotated[float, Body(ge=-100, le=100)]
Upload = Annotated[bytes, Body(media_type="application/octet-stream")]


@contextmanager
def _as_file(content: bytes, name: str, called: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(content)
        try:
            yield path
        except penbot.BadInput as error:
            told = str(error).replace(str(path), called)
            raise penbot.BadInput(told[0].upper() + told[1:]) from error


@router.get("/offers")
def list_offers(bench: Bench) -> dict[str, Any]:
    rigs = {name: penbot.load_rig(name).description for name in penbot.rig_names()}
    return {"machines": bench.offers.machines(), "rigs": rigs}


@router.get("/ports")
def list_ports(bench: Bench) -> dict[str, str]:
    return bench.offers.ports()


@router.get("/unfinished")
def list_unfinished() -> list[dict[str, Any]]:
    return [
        {"number": one.number, "page": one.mark.page, "header": one.header and one.header.model_dump()}
        for one in reversed(penbot.unfinished_jobs())
        if not one.running
    ]


@router.get("/state")
def state(bench: Bench, page: Count = 0, since: Count = 0) -> dict[str, Any]:
    """With the ink and the findings of one page."""
    now = bench.drive.state
    shown = {"source": bench.source, "ink": ink_view(bench.drive, page, since), "report": report_view(now, page)}
    return state_view(now) | shown


@router.get("/sheet")
def sheet(bench: Bench, page: Count) -> dict[str, Any] | None:
    job = bench.drive.state.job
    return sheet_view(job, page) if job and page < len(job.pages) else None


@router.post("/load")
def load(
    bench: Bench, design: Design, machine: Annotated[str, Body()], all_rows: Flag = False, keep: Flag = False
) -> dict[str, int | bool]:
    """Tells whether the ink differs from what was on show. If it does not, `keep` leaves a result where it is."""
    bench.offers.machine(machine)
    try:
        work = (merge_of if all_rows else job_of)(design, machine)
    except penbot.BadInput:
        bench.drive.load(None)  # So that an older job is not started in its place.
        bench.source, bench.laid = "write", b""
        raise
    laid = _digest(work)
    changed = bench.source != "write" or laid != bench.laid
    if changed or not keep:
        bench.drive.load(work)
    bench.source, bench.laid = "write", laid
    return {"serial": bench.drive.state.serial, "changed": changed}


def _digest(work: penbot.Job | penbot.Merge) -> bytes:
    job, name = (work.job, work.name) if isinstance(work, penbot.Merge) else (work, None)
    placement = job.motion and job.motion.placement
    digest = hashlib.sha256(ascii((name, job.profile.name, job.pens, placement)).encode())
    for page in job.pages:
        digest.update(ascii(page.sheet).encode() + page.controls_mm.tobytes() + page.pen.tobytes())
    return digest.digest()


@router.post("/open")
def open_job(bench: Bench, content: Upload) -> str:
    with _as_file(content, "job.penbot", "that file") as path:
        job = penbot.load_job(path)
    if not job.hand.files and job.hand.name not in ("", *penbot.list_hands()):  # The check would open it as a path.
        raise penbot.BadInput("That file names a hand that it does not hold. Make the job again under Write.")
    bench.drive.load(job)
    bench.source = "file"
    return job.profile.name


@router.post("/start")
def start(bench: Bench, choice: Choice, serial: Number, frame: Flag = False, again: Flag = False) -> None:
    hookup = bench.offers.hookup(choice)
    bench.drive.start(hookup, frame=frame, check=choice.live_check(), again=again, serial=serial)


@router.post("/resume")
def resume(bench: Bench, choice: Choice, number: Number) -> None:
    own = bench.drive.state.number == number
    bench.drive.resume(number, bench.offers.hookup(choice), check=choice.live_check())
    bench.source = bench.source if own else "unfinished"


@router.post("/discard")
def discard(bench: Bench, number: Number) -> None:
    bench.drive.discard(number)


@router.post("/jog")
def jog(
    bench: Bench,
    choice: Choice,
    action: Annotated[Literal["move_by", "lift", "lower", "home", "set_origin", "set_zero"], Body()],
    by_mm: Annotated[tuple[StepMm, StepMm] | None, Body()] = None,
) -> None:
    bench.drive.jog(bench.offers.hookup(choice), action, *by_mm or ())


@router.post("/calibrate")
def calibrate(bench: Bench, choice: Choice, what: Annotated[Literal["heights", "axes"], Body()]) -> None:
    bench.drive.calibrate(bench.offers.hookup(choice), what)


@router.post("/forget")
def forget(bench: Bench, machine: Annotated[str, Body(embed=True)]) -> None:
    penbot.forget_calibration(bench.offers.machine(machine))


# These two wait for no thread, which previews may all have taken.
@router.post("/pause")
async def pause(bench: Bench) -> None:
    bench.drive.pause()


@router.post("/stop")
async def stop(bench: Bench) -> None:
    bench.drive.stop()


@router.post("/answer")
def answer(bench: Bench, number: Number, key: Annotated[str, Body()]) -> None:
    bench.drive.answer(number, key)


@router.post("/pace")
def set_pace(bench: Bench, pace: Annotated[float | None, Body(embed=True, le=1e6)] = None) -> None:
    bench.drive.set_pace(pace)


@router.post("/photo")
def check_photo(bench: Bench, content: Upload, page: Count = 0) -> None:
    with _as_file(content, "photo.jpg", "the photo") as path:
        bench.drive.check_photo(path, page)


@router.get("/record")
def record(bench: Bench) -> Response:
    if bench.drive.merge is None or not (path := bench.drive.record_of(bench.drive.merge)).exists():
        raise penbot.BadInput("No row of this list has been written yet.")
    return Response(path.read_bytes(), media_type="text/csv")
