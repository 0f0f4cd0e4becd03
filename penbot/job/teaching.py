"""From samples of writing, photos of a filled form, or a font, to a hand file."""

import unicodedata
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from penbot.errors import BadInput
from penbot.files import write_all
from penbot.grammar.rules import Lines, Rules, productions_for
from penbot.grammar.writer import RANDOM_HAND, Writer, find_writer, hand_names
from penbot.ink.ink_files import read_ink
from penbot.job.outputs import CAPTURE_FORMATS, JOB_FORMATS
from penbot.page.paper import paper_size_mm
from penbot.teach.fonts.reading import FONT_SUFFIXES, read_font
from penbot.teach.hand_file import add_to, open_hand
from penbot.teach.labels import lesson_of
from penbot.teach.learning import learn
from penbot.teach.lesson import Lesson
from penbot.vision.photo import IMAGE_SUFFIXES


@dataclass(frozen=True)
class Teaching:
    """What one call taught, and what the hand now has."""

    hand: Path
    base: str
    samples: int  # Those that were used.
    taught: tuple[str, ...]
    new_forms: int
    composed: tuple[str, ...]  # The characters that are built on the writer's own, such as é on e.
    from_base: tuple[str, ...]  # And those that have none of the writer's ink.
    settings: dict[str, float]
    skipped: tuple[str, ...]  # A sentence for each sample that was not used.
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"hand": str(self.hand)}


def teach_hand(*samples: str | Path, output: str | Path, base: str | Path | None = None) -> Teaching:
    """Teach the hand file `output` from ink files, photos of a filled form, or fonts. If it exists, it is added to.

    Characters that are not taught come from `base`, which is print unless named.
    """
    paths, output = [Path(path) for path in samples], Path(output)
    if not paths:
        raise BadInput("There is nothing to teach from. Name a file of samples or a font.")
    if output.suffix.lower() in (*JOB_FORMATS, *CAPTURE_FORMATS) or str(output).lower() in (*hand_names(), RANDOM_HAND):
        raise BadInput(f"{output} would not be taken for your hand. Choose a name such as mine.hand.")
    photos = [path for path in dict.fromkeys(paths) if path.suffix.lower() in IMAGE_SUFFIXES]
    lessons = [_lesson(path) for path in dict.fromkeys(paths) if path not in photos]
    sources = ", ".join(path.name for path in paths)
    hand = open_hand(output, base, (lessons and lessons[0].about) or f"Taught from {paths[0].name}")
    if photos:
        lessons.append(paper_lesson(photos, hand.writer))
    learnt = learn(lessons, hand.writer, hand.own, hand.stated)
    if not learnt.taught:
        more = f" {len(learnt.skipped) - 1} more were left out too." * (len(learnt.skipped) > 1)
        reason = learnt.skipped[0] + more if learnt.skipped else f"there are no samples in {sources}."
        raise BadInput(f"Nothing could be taught: {reason}")
    add_to(hand, learnt, sources)

    hand = open_hand(output, None, "")
    composed, from_base = _origins(find_writer(output, seed=0), hand.own)
    return Teaching(
        output,
        ", ".join(hand.bases),
        learnt.samples,
        tuple(learnt.taught),
        sum(production.symbol in learnt.taught for production in learnt.productions),
        composed,
        from_base,
        learnt.settings,
        tuple(learnt.skipped),
        tuple(learnt.notes),
    )


def teaching_form(*outputs: str | Path, characters: str | None = None, paper: str = "a4") -> list[Path]:
    """Save a form to fill in by hand, as .pdf or .png. Returns the files: a PNG holds one page, so they are numbered.

    It has a box for each of `characters` and for each :name: among them. By default these are the letters, the digits,
    common signs and a signature.
    """
    from penbot.teach.paper.form import USUAL_CHARACTERS, pages_for
    from penbot.teach.paper.printing import as_pdf, as_png, page_images

    paths = [Path(output) for output in outputs]
    if not paths or any(path.suffix.lower() not in (".pdf", ".png") for path in paths):
        raise BadInput("A form is saved as .pdf or .png. Choose a name such as form.pdf.")
    images = page_images(pages_for(USUAL_CHARACTERS if characters is None else characters), paper_size_mm(paper))
    files = {}
    for path in paths:
        if path.suffix.lower() == ".pdf":
            files[path] = as_pdf(images)
        else:
            for number, image in enumerate(images, 1):
                files[path.with_stem(f"{path.stem}-{number}") if len(images) > 1 else path] = as_png(image)
    write_all(files)
    return list(files)


def paper_lesson(photos: list[Path], base: Writer) -> Lesson:
    from penbot.dataset.crowd import crowd
    from penbot.teach.paper.reading import read_forms

    return read_forms(photos, base, [find_writer("cursive", seed=0), crowd()])


def _lesson(path: Path) -> Lesson:
    if path.suffix.lower() in FONT_SUFFIXES:
        return read_font(path)
    if not path.name.lower().removesuffix(".gz").endswith((".jsonl", ".inkml")):
        fonts = " or ".join(FONT_SUFFIXES)
        raise BadInput(
            f"Can't teach from {path}. Give ink as .jsonl or .inkml, a filled form as JPEG, PNG or TIFF, "
            f"or a single-line font as {fonts}."
        )
    return lesson_of(read_ink(path), str(path))


def _origins(writer: Writer, own: Rules) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The characters without rules in the file: those that have a part from it, and those that have none."""

    def uses_own(symbol: str) -> bool:
        children = [
            child
            for production in writer.rules.get(symbol) or productions_for(writer.rules, symbol)
            for child in production.children
        ]
        return symbol in own or any(uses_own(child.symbol) for child in children if not isinstance(child, Lines))

    accented = {c for c in map(chr, range(0xC0, 0x180)) if unicodedata.decomposition(c) and writer.can_write(c)}
    others = sorted((writer.characters | accented) - set(own))
    composed = tuple(filter(uses_own, others))
    return composed, tuple(symbol for symbol in others if symbol in writer.rules and symbol not in composed)
