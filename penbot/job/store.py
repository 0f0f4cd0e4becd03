"""The `.penbot` file: a ZIP of `job.json`, the hand, and for each page its program and its arrays.

Arrays are bare little-endian numbers, so loading one runs nothing and needs no more memory than its size.
docs/formats.md describes the layout. Every later release must go on reading format 1.
"""

import io
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from penbot.errors import BadInput
from penbot.files import read_bytes
from penbot.firmware.program import NO_STROKE, Program
from penbot.ink.drawing import MOST_CELLS, NO_CHARACTER, Drawing, Grid, Lettering, NamedPen, Sheet
from penbot.job.hand import HandChoice
from penbot.job.model import PEN_WIDTHS_MM, Job, Motion
from penbot.machine.arm.profile import ArmProfile
from penbot.machine.profile import Profile
from penbot.machine.quality import Quality
from penbot.motion.arm.trajectory import Trajectory
from penbot.motion.placement import Placement

FORMAT = 1
MAX_JOB_BYTES = 500_000_000  # Packed or unpacked.
_FARTHEST_MM = 100_000
_MOST_HAND_FILES = 100

_Length = Annotated[float, Field(gt=0, le=_FARTHEST_MM)]
_Place = Annotated[float, Field(ge=0, le=_FARTHEST_MM)]
_Cells = Annotated[int, Field(ge=1, le=MOST_CELLS)]
_Machine = Annotated[
    Annotated[Profile, Tag("plotter")] | Annotated[ArmProfile, Tag("arm")],
    Discriminator(lambda table: "arm" if "joints" in (table if isinstance(table, dict) else dir(table)) else "plotter"),
]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Version(_Record):
    format: int


class _Hand(_Record):
    name: str
    seed: int
    variety: float | None
    joining: float | None
    files: int = Field(default=0, ge=0, le=_MOST_HAND_FILES)
    style: dict[str, float] = {}
    preferences: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = {}


class _Grid(_Record):
    corner_mm: tuple[_Place, _Place]
    cell_mm: tuple[_Length, _Length]
    step_mm: tuple[_Length, _Length]
    counts: tuple[_Cells, _Cells]


class _Page(_Record):
    width_mm: _Length
    height_mm: _Length
    rules_mm: tuple[float, ...]
    grid: _Grid | None = None
    characters: tuple[str, ...]
    duration_s: float = Field(ge=0)


class _Pen(_Record):
    number: int = Field(ge=1)
    name: str
    colour: str = Field(pattern=r"^#[0-9a-f]{6}$")
    pause: bool = False


class _Manifest(_Record):
    format: Literal[1]
    text: str
    hand: _Hand
    size_mm: _Length | None = None
    shrunk: bool = False
    pen_width_mm: float = Field(ge=PEN_WIDTHS_MM[0], le=PEN_WIDTHS_MM[1])
    profile: _Machine
    machine_named: bool
    heights_stated: bool = False
    quality: Quality = "normal"
    origin_mm: tuple[float, float]
    rotate_deg: float
    travel_mm: float = Field(ge=0)
    pages: list[_Page] = Field(min_length=1)
    pens: list[_Pen] = []
    skipped: tuple[str, ...] = ()
    scale: float = Field(default=1.0, gt=0)
    file_stops: tuple[tuple[int, int], ...] = ()


# Each array's name, which is also that of its field, and its type on disk.
_DRAWING = {"controls_mm": "<c16", "stroke_starts": "<i8", "pressure": "<f8", "character": "<i8", "pen": "<i8"}
_LETTERING = {"word": "<i8", "line": "<i8", "origin_mm": "<c16", "x_height_mm": "<f8"}
_PROGRAM = {"stroke": "<i8"}
_TRAJECTORY = {"joints_rad": "<f8", "pen_down": "u1", "stroke": "<i8"}


def format_job(job: Job) -> bytes:
    motion = job.require_motion()
    members = {f"hand/{number}.hand": text.encode() for number, text in enumerate(job.hand.files, 1)}
    pages = []
    for number, drawing in enumerate(job.pages, 1):
        program = motion.programs[number - 1]
        characters = drawing.lettering.characters
        pages.append(_Page(**asdict(drawing.sheet), characters=characters, duration_s=program.duration_s))
        if isinstance(program, Program):
            members[f"{number}/program"] = program.to_bytes()
            if program.file_line is not None:
                members[f"{number}/file_line"] = program.file_line.astype("<i8").tobytes()
        moves = _PROGRAM if isinstance(program, Program) else _TRAJECTORY
        for owner, types in (drawing, _DRAWING), (drawing.lettering, _LETTERING), (program, moves):
            members |= {f"{number}/{name}": getattr(owner, name).astype(types[name]).tobytes() for name in types}
    manifest = _Manifest(
        format=1,
        text=job.text,
        hand=_Hand.model_validate(asdict(job.hand) | {"files": len(job.hand.files)}),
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
        pens=[_Pen(**asdict(pen)) for pen in job.pens],
        skipped=job.skipped,
        scale=job.scale,
        file_stops=job.file_stops,
    )
    members = {"job.json": manifest.model_dump_json(indent=1).encode()} | members
    if sum(map(len, members.values())) > MAX_JOB_BYTES:
        raise BadInput(f"The job is over the limit of {MAX_JOB_BYTES / 1e6:g} MB for a .penbot file. Split the text.")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the same job always gives the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def load_job(path: str | Path) -> Job:
    """Open a `.penbot` file. Nothing in it is derived again."""
    path = Path(path)
    content = read_bytes(path, MAX_JOB_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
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
    if sum(member.file_size for member in archive.infolist()) > MAX_JOB_BYTES:
        raise BadInput(f"{path} unpacks to more than the limit of {MAX_JOB_BYTES / 1e6:g} MB for a job. Split it up.")
    text = _member(archive, "job.json")
    if (version := _Version.model_validate_json(text).format) > FORMAT:
        raise BadInput(f"{path} is a job of format {version}, but this penbot reads up to {FORMAT}. Upgrade penbot.")
    manifest = _Manifest.model_validate_json(text)
    drawings = tuple(_drawing(archive, number, page) for number, page in enumerate(manifest.pages, 1))
    programs: tuple[Program, ...] | tuple[Trajectory, ...]
    if isinstance(arm := manifest.profile, ArmProfile):
        programs = tuple(_trajectory(archive, number, arm, page) for number, page in enumerate(drawings, 1))
    else:
        programs = tuple(_program(archive, number, page) for number, page in enumerate(manifest.pages, 1))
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
        skipped=tuple("".join(filter(str.isprintable, sentence)) for sentence in manifest.skipped),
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


def _program(archive: zipfile.ZipFile, number: int, page: _Page) -> Program:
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


def _drawing(archive: zipfile.ZipFile, number: int, page: _Page) -> Drawing:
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
        and all((np.abs(values) <= _FARTHEST_MM).all() for values in (drawing.controls_mm, lettering.origin_mm))
        and np.isfinite(drawing.pressure).all()
        and ((lettering.x_height_mm > 0) & (lettering.x_height_mm <= _FARTHEST_MM)).all()
        and np.isin(np.diff(lettering.word, prepend=0), (0, 1)).all()
    )
    if not sound:
        raise ValueError(f"the ink of page {number} is inconsistent")
    return drawing
