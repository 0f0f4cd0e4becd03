"""The hands on offer, and sheets that show them."""

import string
from dataclasses import replace
from pathlib import Path

from penbot.grammar.writer import RANDOM_HAND, Writer, find_writer, hand_names
from penbot.ink.drawing import Drawing
from penbot.job.model import Job
from penbot.job.writing import write
from penbot.page.layout import lay_out
from penbot.page.overlay import overlay
from penbot.page.setup import PageSetup

_SAMPLE = "The five boxing wizards jump quickly.\nWith love from Zoë & José, 14 May 1987"
_NAMES = (
    "Åsa Björk, François Müller, José Núñez, Łucja Wałęsa, Jiří Dvořák, Ștefan Țurcanu, Nguyễn Thị Hồng, Þór Strauß"
)
_PARAGRAPH = (
    "Thank you for the lovely parcel, which arrived just before the weekend. We opened it at the kitchen table, "
    "and everybody was quite amazed by the six little jars of quince jelly. “Save one for me,” said Grandfather "
    "– but I can’t promise that we will!"
)
_WIDTH_MM, _MARGIN_MM, _NAME_MM, _BAND_MM = 210.0, 12.0, 40.0, 25.0


def list_hands() -> dict[str, str]:
    """Each name that `hand` takes, with its description. The default is first."""
    return {name: find_writer(name, seed=0).about for name in (*hand_names(), RANDOM_HAND)}


def specimen(hand: str | Path | None = None, *, seed: int | None = None) -> Job:
    """All that one hand writes or, with none named, a sample of every hand, which is not planned for a machine."""
    if hand is not None:
        return write(_full_text(find_writer(hand, seed=0)), hand=hand, seed=seed)
    job, names = write(RANDOM_HAND, hand=RANDOM_HAND, seed=seed), list(list_hands())
    height_mm = 2 * _MARGIN_MM + _BAND_MM * len(names)
    pieces: list[Drawing] = []
    for row, name in enumerate(names):
        # Rows with one seed would all drift alike. The last, the random writer, has the seed that was asked for.
        writer, top_mm = find_writer(name, seed=job.seed + len(names) - 1 - row), _MARGIN_MM + row * _BAND_MM
        cells = (name, _MARGIN_MM, _MARGIN_MM + _NAME_MM), (_SAMPLE, _MARGIN_MM + _NAME_MM, _WIDTH_MM - _MARGIN_MM)
        for text, left_mm, right_mm in cells:
            margins_mm = top_mm, _WIDTH_MM - right_mm, height_mm - top_mm - _BAND_MM, left_mm
            pieces += lay_out(text, writer, PageSetup(f"{_WIDTH_MM}x{height_mm}", margins_mm, fit=True))
    page = overlay(pieces)
    misfit = "The sheet of all hands is for looking at. Save it as .png or .svg, or name one hand."
    return replace(job, text=" ".join(page.lettering.words()), pages=(page,), motion=None, misfit=misfit)


def _full_text(writer: Writer) -> str:
    """A hand of someone's own may lack characters; words that need them are left out."""
    beyond = sorted(writer.characters - set(string.ascii_letters + string.digits))
    blocks = [
        [Path(writer.name).stem],
        string.ascii_lowercase,
        string.ascii_uppercase,
        string.digits,
        [character for character in beyond if not character.isalpha()],
        [character for character in beyond if character.isalpha()],
        _NAMES.split(),
        _PARAGRAPH.split(),
    ]
    lines = (" ".join(word for word in words if all(map(writer.can_write, word))) for words in blocks)
    return "\n\n".join(filter(None, lines))
