"""From labelled ink or images to a reader's model."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from penbot.dataset.batch import Batch
from penbot.errors import BadInput
from penbot.files import write_all
from penbot.grammar.rules import is_mark
from penbot.ink.ink_files import read_ink
from penbot.ink.trace import Trace
from penbot.job.outputs import vet_destinations
from penbot.job.reading import has_ink, has_no_strokes, is_archive, is_picture
from penbot.read.models import format_model
from penbot.read.reader import ImageMethod, InkImage, TrajectoryMethod, method_named, reads_images


@dataclass(frozen=True)
class Training:
    reader: str
    samples: int
    alphabet: tuple[str, ...]
    skipped: tuple[str, ...]  # A sentence for each sample that was left out.

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def train_reader(reader: str, *samples: str | Path, output: str | Path, seed: int = 0) -> Training:
    """Train on single characters, and save the model. A reader of images takes ink too, and draws it."""
    method, paths = method_named(reader), [Path(path) for path in samples]
    vet_destinations([Path(output)], paths)
    labels: list[str] = []
    inks: list[Any] = []
    skipped = []
    for path in paths:
        for number, (given, ink) in enumerate(_samples(path, reader.lower()), 1):
            label = unicodedata.normalize("NFC", given.strip())
            if not (label and label.isprintable() and all(map(is_mark, label[1:]))):
                skipped.append(f"{path}, sample {number}: its label, {label[:20]!r}, is not one character.")
            elif not has_ink(ink):
                skipped.append(f"{path}, sample {number}: it has no ink.")
            else:
                labels.append(label)
                inks.append(ink)
    if len(set(labels)) < 2:
        raise BadInput(" ".join([*skipped[:1], "A reader learns from samples of at least two different characters."]))
    if reads_images(reader):
        model = cast(ImageMethod, method).train_on_images(inks, labels, seed)
    else:
        model = cast(TrajectoryMethod, method).train(Batch.of_traces(labels, inks), seed)
    write_all({Path(output): format_model(model)})
    return Training(model.kind, len(labels), model.alphabet, tuple(skipped))


def _samples(path: Path, kind: str) -> Iterable[tuple[str, Trace | InkImage]]:
    if is_picture(path):
        raise BadInput(f"{path} is a picture, which has no labels. Give labelled ink, or an .npz of images and labels.")
    if is_archive(path):
        if not reads_images(kind):
            raise has_no_strokes(path)
        from penbot.read.image_files import read_archive

        images, labels = read_archive(path)
        return zip(labels, images, strict=True)
    samples = read_ink(path)
    if not reads_images(kind):
        return [(sample.label, sample.trace) for sample in samples]
    from penbot.read.drawn import drawn_character

    return [(sample.label, drawn_character(sample.trace)) for sample in samples]
