"""The `.penbot` file: a ZIP of `job.json`, the hand, and for each page its program and its arrays.

Arrays are bare little-endian numbers, so loading one runs nothing and needs no more memory than its size.
docs/formats.md describes the layout. Every later release must go on reading format 1.
"""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from penbot.errors import BadInput
from penbot.files import reading
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.drawing import NO_CHARACTER, Drawing, Grid, Lettering, NamedPen, Sheet
from penbot.ink.spool import Spool, spooled
from penbot.job.hand import HandChoice
from penbot.job.manifest import FARTHEST_MM, HandRecord, Manifest, PageRecord, PenRecord, Version
from penbot.job.model import Job, Motion
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.trajectory import Trajectory
from penbot.motion.placement import Placement
from penbot.phrases import printable

FORMAT = 1
MAX_JOB_BYTES = 4_000_000_000  # Packed or unpacked.
MAX_PAGE_BYTES = 500_000_000  # Unpacked, since a page is in memory all at once.

# Each array's name, which is also that of its field, and its type on disk.
_DRAWING = {"controls_mm": "<c16", "stroke_starts": "<i8", "pressure": "<f8", "character": "<i8", "pen": "<i8"}
_LETTERING = {"word": "<i8", "line": "<i8", "origin_mm": "<c16", "x_height_mm": "<f8"}
_PROGRAM = {"stroke": "<i8"}
_TRAJECTORY = {"joints_rad": "<f8", "pen_down": "u1", "stroke": "<i8"}


class _Sink:
    """What a ZipFile writes to."""

    def __init__(self) -> None:
        self.parts = Spool[bytes](len)

    def write(self, part: bytes, /) -> int:
        self.parts.append(bytes(part))
        return len(part)

    def flush(self) -> None: ...
    def close(self) -> None: ...


def format_job(job: Job) -> Sequence[bytes]:
    """The file, in parts."""
    sink, sizes_bytes, total_bytes = _Sink(), Counter[str](), 0
    with zipfile.ZipFile(sink, "w") as archive:
        for name, content in _members(job):
            sizes_bytes[_page_of(name)] += len(content)
            total_bytes += len(content)
            if sizes_bytes[_page_of(name)] > MAX_PAGE_BYTES or total_bytes > MAX_JOB_BYTES:
                raise BadInput(f"The job is over {_limits()}. Split it up.")
            # A bare ZipInfo has a fixed date, so the same job always gives the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return sink.parts


def _page_of(member: str) -> str:
    return member.partition("/")[0]


def _limits() -> str:
    return f"the limit of {MAX_JOB_BYTES / 1e6:,g} MB for a .penbot file, or {MAX_PAGE_BYTES / 1e6:g} MB for one page"


def _members(job: Job) -> Iterator[tuple[str, bytes]]:
    yield "job.json", _manifest(job).model_dump_json(indent=1).encode()
    yield from ((f"hand/{number}.hand", text.encode()) for number, text in enumerate(job.hand.files, 1))
    for number, drawing in enumerate(job.pages, 1):
        program = job.require_motion().programs[number - 1]
        if isinstance(program, Program):
            yield f"{number}/program", program.to_bytes()
            if program.file_line is not None:
                yield f"{number}/file_line", program.file_line.astype("<i8").tobytes()
        moves = _PROGRAM if isinstance(program, Program) else _TRAJECTORY
        for owner, types in (drawing, _DRAWING), (drawing.lettering, _LETTERING), (program, moves):
            yield from ((f"{number}/{name}", getattr(owner, name).astype(types[name]).tobytes()) for name in types)


def _manifest(job: Job) -> Manifest:
    motion = job.require_motion()
    pages = [
        PageRecord(
            **asdict(page.sheet), characters=page.lettering.characters, duration_s=motion.programs[at].duration_s
        )
        for at, page in enumerate(job.pages)
    ]
    return Manifest(
        format=1,
        text=job.text,
        hand=HandRecord.model_validate(asdict(job.hand) | {"files": len(job.hand.files)}),
        size_mm=job.size_mm,
        shrunk=job.shrunk,
        pen_width_mm=job.pen_width_mm,
        profile=job.profile,
        machine_named=job.machine_named,
        heights_stated=job.heights_stated,
        quality=job.quality,
        origin_mm=motion.placement.origin_mm,
        rotate_deg=motion.placement.rotate_deg,
        travel_mm=motion.travel_mm,
        pages=pages,
        pens=[PenRecord(**asdict(pen)) for pen in job.pens],
        skipped=job.skipped,
        scale=job.scale,
        file_stops=job.file_stops,
    )


def load_job(path: str | Path) -> Job:
    """Open a `.penbot` file. Nothing in it is derived again."""
    path = Path(path)
    try:
        with reading(path, MAX_JOB_BYTES) as file, zipfile.ZipFile(file) as archive:
            return _read(archive, path)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = f"{'.'.join(map(str, problem['loc'])) or 'job.json'}: {problem['msg']}"
    except KeyError:
        reason = "a part is missing"
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OverflowError) as error:
        reason = str(error)
    raise BadInput(f"{path} is damaged or is not a penbot job ({reason}). Make it again with penbot write.")


def _read(archive: zipfile.ZipFile, path: Path) -> Job:
    sizes_bytes = Counter[str]()
    for member in archive.infolist():
        if member.header_offset < 0:
            raise ValueError("its start is missing")
        sizes_bytes[_page_of(member.filename)] += member.file_size
    if sizes_bytes.total() > MAX_JOB_BYTES or max(sizes_bytes.values(), default=0) > MAX_PAGE_BYTES:
        raise BadInput(f"{path} unpacks to more than {_limits()}. Split it up.")
    text = _member(archive, "job.json")
    if (version := Version.model_validate_json(text).format) > FORMAT:
        raise BadInput(f"{path} is a job of format {version}, but this penbot reads up to {FORMAT}. Upgrade penbot.")
    manifest = Manifest.model_validate_json(text)
    pages = list(enumerate(manifest.pages, 1))
    drawings = spooled((_drawing(archive, *page) for page in pages), lambda one: one.size_bytes)
    programs: Sequence[Program] | Sequence[Trajectory]
    if isinstance(arm := manifest.profile, ArmProfile):
        rows = (_trajectory(archive, number, arm, page) for number, page in enumerate(drawings, 1))
        programs = spooled(rows, lambda one: one.size_bytes)
    else:
        programs = spooled((_program(archive, *page) for page in pages), lambda one: one.size_bytes)
    placement = Placement(drawings[0].sheet, manifest.origin_mm, manifest.rotate_deg)
    files = tuple(_member(archive, f"hand/{number + 1}.hand").decode() for number in range(manifest.hand.files))
    return Job(
        manifest.text,
        HandChoice(**manifest.hand.model_dump(exclude={"files"}), files=files),
        drawings,
        manifest.pen_width_mm,
        manifest.profile,
        manifest.machine_named,
        Motion(placement, programs, manifest.travel_mm),
        size_mm=manifest.size_mm,
        shrunk=manifest.shrunk,
        heights_stated=manifest.heights_stated,
        quality=manifest.quality,
        pens=tuple(NamedPen(**pen.model_dump()) for pen in manifest.pens),
        skipped=tuple(map(printable, manifest.skipped)),
        scale=manifest.scale,
        file_stops=manifest.file_stops,
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the size that the member states is ever unpacked."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _arrays(archive: zipfile.ZipFile, number: int, types: dict[str, str]) -> dict[str, NDArray[Any]]:
    return {name: np.frombuffer(_member(archive, f"{number}/{name}"), types[name]) for name in types}


def _program(archive: zipfile.ZipFile, number: int, page: PageRecord) -> Program:
    lines = tuple(_member(archive, f"{number}/program").decode("ascii").splitlines())
    stroke = _arrays(archive, number, _PROGRAM)["stroke"]
    try:
        file_line = _arrays(archive, number, {"file_line": "<i8"})["file_line"]
    except KeyError:
        file_line = None  # It was not read from a file.
    if any(len(row) != len(lines) for row in (stroke, file_line) if row is not None) or (stroke < NO_STROKE).any():
        raise ValueError(f"the program of page {number} does not match its strokes")
    return Program(lines, stroke, page.duration_s, file_line)


def _trajectory(archive: zipfile.ZipFile, number: int, arm: ArmProfile, drawing: Drawing) -> Trajectory:
    joints_rad, pen_down, stroke = _arrays(archive, number, _TRAJECTORY).values()
    rows = Trajectory(1 / arm.firmware.rate_hz, joints_rad.reshape(-1, len(arm.joints)), pen_down != 0, stroke)
    if not len(rows) == len(pen_down) == len(stroke) or not np.array_equal(
        stroke[rows.stroke_rows()[0]], np.arange(drawing.stroke_count)
    ):
        raise ValueError(f"the joint motion of page {number} does not match its strokes")
    return rows


def _drawing(archive: zipfile.ZipFile, number: int, page: PageRecord) -> Drawing:
    arrays, rows = _arrays(archive, number, _DRAWING), _arrays(archive, number, _LETTERING)
    arrays |= {"controls_mm": arrays["controls_mm"].reshape(-1, 4), "pressure": arrays["pressure"].reshape(-1, 2)}
    sheet = Sheet(page.width_mm, page.height_mm, page.rules_mm, Grid(**page.grid.model_dump()) if page.grid else None)
    drawing = Drawing(sheet, **arrays, lettering=Lettering(page.characters, **rows))
    segments, starts, lettering = len(drawing.controls_mm), drawing.stroke_starts, drawing.lettering
    sound = (
        len(drawing.pressure) == len(drawing.character) == segments
        and len(starts) == len(drawing.pen) + 1
        and all(len(row) == len(page.characters) for row in rows.values())
        and (starts[0], starts[-1]) == (0, segments)
        and (np.diff(starts) > 0).all()
        and ((drawing.character >= NO_CHARACTER) & (drawing.character < len(page.characters))).all()
        and all((np.abs(values) <= FARTHEST_MM).all() for values in (drawing.controls_mm, lettering.origin_mm))
        and np.isfinite(drawing.pressure).all()
        and ((lettering.x_height_mm > 0) & (lettering.x_height_mm <= FARTHEST_MM)).all()
        and np.isin(np.diff(lettering.word, prepend=0), (0, 1)).all()
    )
    if not sound:
        raise ValueError(f"the ink of page {number} is inconsistent")
    return drawing
