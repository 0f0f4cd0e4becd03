"""From recorded ink, or images of it, to text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from penbot.dataset.alphabets import spelt_out
from penbot.errors import BadInput
from penbot.ink import ink_files
from penbot.ink.trace import Trace
from penbot.read.models import load_reader, shipped_kinds, shipped_reader
from penbot.read.reader import (
    DEFAULT_FOR_IMAGES,
    DEFAULT_FOR_INK,
    Explaining,
    ImageReader,
    InkImage,
    Reader,
    reads_images,
)
from penbot.read.recognition import Eye, Recognition, read_samples
from penbot.vision.photo import IMAGE_SUFFIXES

__all__ = ["Recognition", "has_ink", "has_no_strokes", "is_archive", "is_picture", "read_ink"]

_INK_SUFFIXES = (".jsonl", ".inkml", ".gz")


@dataclass(frozen=True)
class _Source:
    samples: Sequence[Trace | InkImage]
    labels: list[str]
    is_page: bool = False


def read_ink(
    *sources: str | Path | Trace,
    reader: str | None = None,
    model: str | Path | None = None,
    alphabet: str | None = None,
    unit: str | None = None,
    context: bool = True,
    explain: bool = False,
) -> list[Recognition]:
    """One Recognition for each Trace, sample of an ink file, image of an .npz, and line of a picture.

    Every file is opened before any is read.
    """
    if unit not in (None, "character", "text"):
        raise BadInput(f"There is no unit {unit!r}. Choose character or text.")
    own = None if model is None else load_reader(Path(model), reader)
    eyes = []
    for source in sources:
        images = not isinstance(source, Trace) and (is_picture(Path(source)) or is_archive(Path(source)))
        usual = "fuzzy" if explain else DEFAULT_FOR_IMAGES if images else DEFAULT_FOR_INK
        chosen = own or shipped_reader(reader or usual)
        if images and not isinstance(chosen, ImageReader):
            raise has_no_strokes(Path(str(source)))
        eyes.append(_eye(chosen, _allowed(chosen, alphabet), context, explain))
    opened = [_opened(source) for source in sources]
    return [one for source, eye in zip(opened, eyes, strict=True) for one in _read(source, eye, unit)]


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def has_ink(sample: Trace | InkImage) -> bool:
    return bool(sample.stroke_count if isinstance(sample, Trace) else sample.any())


def has_no_strokes(path: Path) -> BadInput:
    kinds = " or ".join(dict.fromkeys([DEFAULT_FOR_IMAGES, *filter(reads_images, shipped_kinds())]))
    return BadInput(f"{path} holds pixels, and this reader needs the pen's strokes. Choose the reader {kinds}.")


def _eye(reader: Reader | ImageReader, allowed: list[str], context: bool, explain: bool) -> Eye[Any]:
    if explain and not isinstance(reader, Explaining):
        raise BadInput("Only the fuzzy reader can say why it chose a letter. Choose it, or drop --explain.")
    if isinstance(reader, ImageReader):
        from penbot.read.image_eye import ImageEye

        return ImageEye(reader, allowed, context, explain)
    from penbot.read.trajectory_eye import TrajectoryEye

    return TrajectoryEye(reader, allowed, context)


def _opened(source: str | Path | Trace) -> _Source:
    if isinstance(source, Trace):
        return _Source([source], [""])
    if is_picture(path := Path(source)) or is_archive(path):
        from penbot.read.image_files import read_archive, read_picture

        return _Source(*read_archive(path)) if is_archive(path) else _Source([read_picture(path)], [""], is_page=True)
    if path.suffix.lower() not in _INK_SUFFIXES:
        raise BadInput(f"{path} is not named as ink or images. Give a .jsonl, .inkml, .jpg, .png, .tiff or .npz file.")
    if not (samples := ink_files.read_ink(path)):
        raise BadInput(f"{source} holds no samples of ink. Give a file with at least one.")
    return _Source([sample.trace for sample in samples], [sample.label for sample in samples])


def _allowed(reader: Reader | ImageReader, alphabet: str | None) -> list[str]:
    if alphabet is None:
        return list(reader.alphabet)
    wanted, known = dict.fromkeys("".join(spelt_out(alphabet).split())), set(reader.alphabet)
    if not (allowed := [character for character in wanted if character in known]):
        raise BadInput(f"The model knows no character of the alphabet {alphabet[:40]!r}. Name another, or train one.")
    return allowed


def _read(source: _Source, eye: Eye[Any], unit: str | None) -> list[Recognition]:
    inked = {row: sample for row, sample in enumerate(source.samples) if has_ink(sample)}
    found = dict(zip(inked, read_samples(list(inked.values()), eye, unit), strict=True))
    if source.is_page and found.get(0):
        return found[0]
    return [replace(_joined(found.get(row, [])), label=label) for row, label in enumerate(source.labels)]


def _joined(lines: list[Recognition]) -> Recognition:
    if len(lines) < 2:
        return lines[0] if lines else Recognition(())
    text, confidence = "\n".join(line.text for line in lines), min(line.alternatives[0][1] for line in lines)
    return Recognition(((text, confidence),), reasons=tuple(reason for line in lines for reason in line.reasons))
