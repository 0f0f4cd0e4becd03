"""The proof of a merge: every card on one page that any browser shows, zooms and prints."""

from collections.abc import Iterator
from html import escape
from itertools import chain

import numpy as np

from penbot.ink.drawing import Drawing
from penbot.job.merge.model import Card, Merge
from penbot.phrases import counted

_STEPS_A_MM = 50
_INK = "#1a2564"
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
body {{ margin: 1.5rem; font: 14px system-ui, sans-serif; color: #222; background: #e9e7e2 }}
h1 {{ font-size: 1.3rem; margin: 0 }}
main {{ display: grid; gap: 1.2rem; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)) }}
figure {{ margin: 0; break-inside: avoid; overflow-wrap: anywhere }}
svg {{ display: block; margin-bottom: .3rem; background: #fdfcf8; outline: 1px solid #bbb }}
path {{ fill: none; stroke-width: {width:g}; stroke-linecap: round; stroke-linejoin: round }}
</style>
<h1>{title}</h1>
<p>{summary}</p>{notes}
<main>
"""


def proof_parts(merge: Merge) -> Iterator[bytes]:
    job, count = merge.job, len(merge.pieces)
    summary = f"{counted(count, 'piece')}, with seed {job.seed}."
    if job.duration_s is not None:
        summary += f" About {max(1, round(job.duration_s / 60))} min on {job.profile.name}, and the changes of paper."
    head = _HEAD.format(
        title=escape(f"Proof of {merge.name}"),
        summary=escape(summary),
        notes="".join(f"<p><mark>{escape(note)}</mark></p>" for note in merge.notes),
        width=job.pen_width_mm * _STEPS_A_MM,
    )
    colours = {pen.number: pen.colour for pen in job.pens}
    figures = (_figure(card, colours) for card in merge.cards)
    return (part.encode(errors="replace") for part in chain([head], figures, ["</main>\n"]))


def _figure(card: Card, colours: dict[int, str]) -> str:
    piece, drawing = card.piece, card.drawing
    width, height = (round(side_mm * _STEPS_A_MM) for side_mm in (drawing.sheet.width_mm, drawing.sheet.height_mm))
    paths = "".join(
        f'<path stroke="{escape(colours.get(pen + 1, _INK))}" d="{_path(own)}"/>'
        for pen, own in drawing.by_pen().items()
    )
    page = f", page {card.page}" * (len(piece.pages) > 1)
    caption = f"<b>Row {piece.row}{page}</b> {escape(piece.label)}{' <mark>shrunk to fit</mark>' * piece.shrunk}"
    return f'<figure><svg viewBox="0 0 {width} {height}">{paths}</svg><figcaption>{caption}</figcaption></figure>\n'


def _path(drawing: Drawing) -> str:
    """Whole numbers, relative to each segment's start and formatted in one call: there may be millions."""
    counts = np.diff(drawing.stroke_starts)
    controls_mm = np.ascontiguousarray(drawing.controls_mm)
    steps = np.rint(controls_mm.view(np.float64) * _STEPS_A_MM).astype(np.int64).reshape(-1, 4, 2)
    steps[:, 1:] -= steps[:, :1]
    used = np.ones(steps.shape[:2], np.bool_)
    used[:, 0] = False
    used[np.cumsum(counts) - counts, 0] = True
    template = "".join("M%d %dc" + "%d %d %d %d %d %d " * count for count in counts.tolist())
    return template % tuple(steps[used].ravel().tolist())
