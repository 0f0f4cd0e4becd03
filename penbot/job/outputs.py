"""Files from a Job or a Capture. The suffix chooses the format.

A format's libraries are imported only when it is asked for: G-code must not wait for Pillow.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from penbot.errors import BadInput
from penbot.files import write_all
from penbot.firmware.family import family_of, program_suffixes
from penbot.ink.drawing import NO_CHARACTER
from penbot.ink.labelled import LabelledInk, pens_of, words_of
from penbot.ink.spool import Spool, spooled
from penbot.job.capture import Capture
from penbot.job.commission import plan_pages
from penbot.job.model import Job
from penbot.job.reports import Checked
from penbot.machine.calibration import Machine
from penbot.machine.profile import Profile, load_profile, profile_names
from penbot.machine.quality import at_quality

if TYPE_CHECKING:
    from penbot.job.checking import Findings

_PROGRAM_SUFFIXES = (".gcode", ".ebb", ".hpgl")
_JOINT_SUFFIXES = (".csv", ".yaml")
_STOPPING_SUFFIXES = (".gcode", ".hpgl")  # Of the files for a machine, those that can change pens.
PHOTO_SUFFIXES = (".jpg", ".jpeg")
Source = TypeVar("Source", Job, Capture, Checked)


@dataclass(frozen=True)
class Format(Generic[Source]):
    contents: Callable[[Source, Path], Iterable[bytes]]  # Each page's file, or the parts of the one file.
    file_per_page: bool = True


def _svg(job: Job, _: Path) -> Iterator[bytes]:
    from penbot.ink.svg_output import drawing_svg

    return (drawing_svg(page, job.pen_width_mm, job.pens) for page in job.pages)


def _png(job: Job, _: Path) -> Iterator[bytes]:
    from penbot.ink.raster import drawing_png

    return (drawing_png(page, job.pen_width_mm, pens=job.pens) for page in job.pages)


def _capture_png(capture: Capture, path: Path) -> Iterator[bytes]:
    from penbot.ink.raster import trace_png

    if capture.sheet is None:
        raise BadInput(f"Can't draw {path}: this capture does not know its sheet. Save it as .jsonl or .inkml.")
    return (trace_png(trace, capture.sheet) for trace in capture.traces)


def _capture_jpeg(capture: Capture, _: Path) -> Iterator[bytes]:
    from penbot.job.photographing import photograph
    from penbot.sim.camera import jpeg

    return (jpeg(photo.pixels) for photo in capture.photos or photograph(capture).photos)


def _own_suffixes(profile: Machine) -> tuple[str, ...]:
    return (family_of(profile).suffix,) if isinstance(profile, Profile) else _JOINT_SUFFIXES


def formats_for(profile: Machine) -> list[str]:
    """The suffixes that a job for this machine can be saved with, the machine's own first."""
    return [*_own_suffixes(profile), *(one for one in JOB_FORMATS if one not in _PROGRAM_SUFFIXES + _JOINT_SUFFIXES)]


def require_language(path: Path, profile: Machine) -> None:
    """Refuse a file whose suffix is that of another kind of machine."""
    suffix = path.suffix.lower()
    own = _own_suffixes(profile)
    if suffix in own or suffix not in _PROGRAM_SUFFIXES + _JOINT_SUFFIXES:
        return
    if suffix in _JOINT_SUFFIXES:
        from penbot.machine.arm.loading import arm_names

        raise BadInput(
            f"{path.name} would hold an arm's joint angles, and {profile.name} is a plotter. "
            f"Save {own[0]}, or name a --machine that is an arm: {', '.join(arm_names())}."
        )
    takers = [name for name in profile_names() if family_of(load_profile(name)).suffix == suffix]
    raise BadInput(
        f"{profile.name} takes {' or '.join(own)} files, not {path.name}. "
        f"Name a --machine that does: {', '.join(takers)}."
    )


def _program(job: Job, path: Path) -> Iterator[bytes]:
    require_language(path, job.profile)
    if path.suffix.lower() not in (own := _own_suffixes(job.profile)):
        raise BadInput(f"{job.profile.name} takes {' or '.join(own)} files, not {path.name}. Name another --machine.")
    if len(job.pen_numbers) < 2 or job.plotter.pen.kind == "carousel":
        return (program.to_bytes() for program in job.programs())
    from penbot.firmware.gcode.pen_stops import with_stops

    kind = job.plotter.firmware.kind
    return (with_stops(program, job.pen_changes(page), kind) for page, program in enumerate(job.programs()))


def _joints(job: Job, path: Path) -> Iterator[bytes]:
    from penbot.job.arm.joint_files import joint_trajectory_yaml, joints_csv

    require_language(path, job.profile)
    assert job.arm
    form = joints_csv if path.suffix.lower() == ".csv" else joint_trajectory_yaml
    return (form(trajectory, job.arm) for trajectory in job.trajectories())


def _gif(job: Job, _: Path) -> Iterator[bytes]:
    from penbot.job.film.reel import animate

    return animate(job)


def _stored(job: Job, _: Path) -> Sequence[bytes]:
    from penbot.job.store import format_job

    return format_job(job)


def _ink_formats(samples_of: Callable[[Source], Iterator[list[LabelledInk]]]) -> dict[str, Format[Source]]:
    def each_page(source: Source, path: Path) -> Iterator[bytes]:
        from penbot.ink.ink_files import format_ink

        return (format_ink(samples, path) for samples in samples_of(source))

    # JSON Lines can be laid end to end, and so can gzip's members.
    jsonl, inkml = Format[Source](each_page, file_per_page=False), Format[Source](each_page)
    return {".jsonl": jsonl, ".jsonl.gz": jsonl, ".inkml": inkml, ".inkml.gz": inkml}


def _words(job: Job) -> Iterator[list[LabelledInk]]:
    """A drawing has no words, or more than words, so it goes by its pens."""
    drawn = job.pens or any((page.character == NO_CHARACTER).any() for page in job.pages)
    return (pens_of(page, at, job.pens) if drawn else words_of(page, at) for at, page in enumerate(job.pages, 1))


def _sheets(capture: Capture) -> Iterator[list[LabelledInk]]:
    if capture.photos and not any(trace.stroke_count for trace in capture.traces):
        raise BadInput("A photo has no strokes to save as ink. Save it as .jpg.")
    return ([page] for page in capture.pages)


JOB_FORMATS: dict[str, Format[Job]] = {
    ".svg": Format(_svg),
    ".png": Format(_png),
    ".gif": Format(_gif),
    **dict.fromkeys(_PROGRAM_SUFFIXES, Format(_program)),
    **dict.fromkeys(_JOINT_SUFFIXES, Format(_joints)),
    **_ink_formats(_words),
    ".penbot": Format(_stored, file_per_page=False),
}
CAPTURE_FORMATS: dict[str, Format[Capture]] = {
    **_ink_formats(_sheets),
    ".png": Format(_capture_png),
    **dict.fromkeys(PHOTO_SUFFIXES, Format(_capture_jpeg)),
}
REPORT_FORMATS: dict[str, Format[Checked]] = {
    ".png": Format(lambda checked, _: checked.pictures()),
    ".json": Format(lambda checked, _: [checked.json()], file_per_page=False),
    ".xml": Format(lambda checked, _: [checked.junit()], file_per_page=False),
}


def job_formats(suffix: str) -> dict[str, Format[Job]]:
    """The files of added firmware are slow to look for, so they are there only if the suffix calls for it."""
    if suffix.lower() in (*JOB_FORMATS, ".gz"):
        return JOB_FORMATS
    return JOB_FORMATS | dict.fromkeys(program_suffixes(), Format(_program))


def save(source: Job | Capture | Checked, *paths: str | Path) -> list[Path]:
    """Write all of the files or none. Returns their names, which are numbered if there are several pages."""
    files = files_of(source, map(Path, paths))
    write_all(files)
    return list(files)


def save_report(findings: "Findings", capture: Capture, meant: Job | str, *paths: str | Path) -> list[Path]:
    """Likewise, what a check found in that capture: as an annotated picture, JSON or JUnit XML."""
    return save(Checked(findings, capture, meant), *paths)


def files_of(
    source: Job | Capture | Checked, paths: Iterable[Path], spool: Spool[bytes] | None = None
) -> dict[Path, Sequence[bytes]]:
    """Each file in parts, ready for `write_all`. They are all made now, so nothing is refused later."""
    spool = Spool(len) if spool is None else spool
    if isinstance(source, Checked):
        return dict(_files(source, paths, REPORT_FORMATS, spool))
    if isinstance(source, Job):
        parts = (part for path in paths for part in _by_pen(source, path))
        return dict(file for job, path in parts for file in _files(job, [path], job_formats(path.suffix), spool))
    return dict(_files(source, paths, CAPTURE_FORMATS, spool))


def contents_of(source: Job | Capture | Checked, paths: Iterable[Path]) -> dict[Path, bytes]:
    """Likewise, whole and in memory."""
    return {path: b"".join(parts) for path, parts in files_of(source, paths).items()}


def _by_pen(job: Job, path: Path) -> Iterator[tuple[Job, Path]]:
    """A format that has no way to stop for a change of pen gets a file for each."""
    suffix = path.suffix.lower()
    if len(job.pen_numbers) < 2 or suffix in _STOPPING_SUFFIXES or suffix not in _own_suffixes(job.profile):
        yield job, path
        return
    placement, profile = job.require_motion().placement, at_quality(job.profile, job.quality)
    for number in job.pen_numbers:
        own = (page.taking(np.flatnonzero(page.pen == number - 1)) for page in job.pages)
        pages = spooled(own, lambda page: page.size_bytes)
        motion = plan_pages(pages, profile, placement.origin_mm, placement.rotate_deg)
        yield replace(job, pages=pages, motion=motion), path.with_stem(f"{path.stem}-pen{number}")


def _files(
    source: Source, paths: Iterable[Path], formats: Mapping[str, Format[Source]], spool: Spool[bytes]
) -> Iterator[tuple[Path, Sequence[bytes]]]:
    for path in paths:
        form, first = formats[_suffix(path, formats)], len(spool)
        spool.extend(form.contents(source, path))
        files = [spool[at : at + 1] for at in range(first, len(spool))] if form.file_per_page else [spool[first:]]
        yield from zip(_names(path, formats, len(source.pages)), files, strict=True)


def vet_outputs(
    outputs: Sequence[Path], captures: Sequence[Path], pages: int, inputs: Iterable[Path], reports: Sequence[Path] = ()
) -> None:
    """Refuse now what could not be saved after the machine has run, and any file that would be lost."""
    names = [name for path in dict.fromkeys(outputs) for name in _names(path, job_formats(path.suffix), pages)]
    names += [name for path in dict.fromkeys(captures) for name in _names(path, CAPTURE_FORMATS, pages)]
    names += [name for path in dict.fromkeys(reports) for name in _names(path, REPORT_FORMATS, pages)]
    vet_destinations(names, inputs)


def vet_destinations(names: Iterable[Path], inputs: Iterable[Path]) -> None:
    inputs, taken = list(inputs), set()
    for name in names:
        try:
            if name.is_dir():
                raise BadInput(f"Can't write {name}: it is a folder. Choose another name.")
            if name.exists() and any(read.exists() and name.samefile(read) for read in inputs):
                raise BadInput(f"{name} is an input of this command, and would be overwritten. Choose another name.")
            if name.exists() and not os.access(name, os.W_OK):
                raise BadInput(f"Can't write {name}: it is read-only. Choose another name.")
            tempfile.TemporaryFile(dir=name.resolve().parent).close()
        except OSError as error:
            raise BadInput(f"Can't write {name}: {error.strerror}. Choose another place.") from error
        if name.resolve() in taken:
            raise BadInput(f"{name} is named for two outputs. Give each its own name.")
        taken.add(name.resolve())


def _suffix(path: Path, formats: Mapping[str, object]) -> str:
    for suffix in formats:
        if path.name.lower().endswith(suffix):
            return suffix
    raise BadInput(f"The name {str(path)!r} gives no format that can be written here: use {', '.join(formats)}.")


def _names(path: Path, formats: Mapping[str, Format[Source]], pages: int) -> list[Path]:
    suffix = _suffix(path, formats)
    if pages == 1 or not formats[suffix].file_per_page:
        return [path]
    stem, ending = path.name[: -len(suffix)], path.name[-len(suffix) :]
    return [path.with_name(f"{stem}-{number}{ending}") for number in range(1, pages + 1)]
