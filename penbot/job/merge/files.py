"""A merge as a folder of files."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from penbot.errors import BadInput
from penbot.files import write_all
from penbot.firmware.family import family_of
from penbot.ink.spool import Spool
from penbot.job.merge.model import Card, Merge, text_of
from penbot.job.merge.proof import proof_parts
from penbot.job.model import Job, Motion
from penbot.job.outputs import JOB_FORMATS, files_of, job_formats
from penbot.motion.plan import plan_motion

PROOF_FILE, EARLIER_FOLDER = "proof.html", "earlier"
_SLUG_LETTERS = 30
_LIST_FILE = ".penbot-merge.json"


class _Listing(BaseModel, defer_build=True):
    """The files that merges have saved in a folder. No other is ever moved."""

    format: Literal[1] = 1
    names: list[str] = []


class Saved(NamedTuple):
    files: list[Path]  # The pieces'.
    proof: Path
    set_aside: list[Path]  # Where the files of an earlier merge now are.


def suffixes_of(formats: Iterable[str]) -> list[str]:
    names = [name for given in ([formats] if isinstance(formats, str) else formats) for name in given.split(",")]
    suffixes = list(dict.fromkeys("." + name.strip().lower().lstrip(".") for name in names))
    if unknown := [suffix[1:] for suffix in suffixes if suffix not in job_formats(suffix)]:
        raise BadInput(f"{unknown[0]!r} is no format that can be written: use {', '.join(s[1:] for s in JOB_FORMATS)}.")
    return suffixes


def save_merge(merge: Merge, folder: Path, formats: Iterable[str] | None) -> Saved:
    """Files of an earlier merge are set aside: left there, they would be sent with these."""
    if folder.suffix.lower() in JOB_FORMATS and not folder.is_dir():
        raise BadInput(f"A merge fills a folder. For {folder}, give -o FOLDER --format {folder.suffix[1:]}.")
    own = ".csv" if merge.job.arm else family_of(merge.job.plotter).suffix
    suffixes, contents = suffixes_of(formats or [own]), dict[Path, Sequence[bytes]]()
    spool = Spool[bytes](len)
    for stem, job in _jobs(merge):
        contents |= files_of(job, [folder / f"{stem}{suffix}" for suffix in suffixes], spool)
    proof, set_aside = folder / PROOF_FILE, []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _earlier_files(folder)
        listing = _Listing(names=sorted({path.name for path in (*earlier, *contents)}))
        write_all({folder / _LIST_FILE: listing.model_dump_json().encode(), **contents, proof: proof_parts(merge)})
        for path in earlier:
            if path not in contents:
                (folder / EARLIER_FOLDER).mkdir(exist_ok=True)
                set_aside.append(path.replace(folder / EARLIER_FOLDER / path.name))
    except OSError as error:
        raise BadInput(f"Can't save in the folder {folder}: {error.strerror}. Choose another.") from error
    return Saved(list(contents), proof, set_aside)


def _earlier_files(folder: Path) -> list[Path]:
    try:
        names = set(_Listing.model_validate_json((folder / _LIST_FILE).read_bytes()).names)
    except FileNotFoundError:
        return []
    except ValidationError as error:
        raise BadInput(f"{folder / _LIST_FILE} is damaged, or from a later penbot. Choose another folder.") from error
    return sorted(path for path in folder.iterdir() if path.name in names)


def _jobs(merge: Merge) -> Iterator[tuple[str, Job]]:
    """The parts of the merge's job, each with the stem of its files."""
    job, first = merge.job, 0
    for stem, group in groupby(merge.loads, lambda load: _stem(merge, load)):
        loads = list(group)
        part, cards = slice(first, first := first + len(loads)), [card for load in loads for card in load]
        pages, motion = job.pages[part], job.motion
        if motion:
            plans = pages if job.arm else [plan_motion(page, job.plotter, motion.placement) for page in pages]
            motion = Motion(motion.placement, motion.programs[part], sum(plan.travel_mm for plan in plans))
        least = min((card.piece.composed for card in cards), key=lambda piece: piece.size_mm or 0)
        yield (
            stem,
            replace(job, text=text_of(cards), pages=pages, motion=motion, size_mm=least.size_mm, shrunk=least.shrunk),
        )


def _stem(merge: Merge, load: Sequence[Card]) -> str:
    """Of a cell, only plain letters and digits get into a name."""
    digits = max(3, len(str(merge.row_count)))
    first, last = (f"{card.piece.row:0{digits}}" for card in (load[0], load[-1]))
    if merge.bed.places > 1:
        return f"rows-{first}-{last}"
    plain = unicodedata.normalize("NFKD", load[0].piece.label.casefold()).encode("ascii", "ignore").decode()
    words = re.findall("[a-z0-9]+", plain.partition(",")[0].lower()[:_SLUG_LETTERS])
    return "-".join(["row", first, *words])
