"""An SVG's artwork as ink: its curves as they are, and its text in a hand.

Each run of text is written level, at the x-height of its font, and then taken to the page by its own matrix.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from penbot.errors import BadInput
from penbot.grammar.writer import Writer
from penbot.ink.arrays import Floats, Ints, Points
from penbot.ink.drawing import NO_CHARACTER, USUAL_PRESSURE, Drawing, Lettering, Sheet
from penbot.page.layout import lay_out
from penbot.page.overlay import overlay
from penbot.page.setup import PageSetup
from penbot.page.text import WORD_JOINER, read_paragraphs
from penbot.svg.artwork import Artwork, Span, TextRun
from penbot.svg.curves import Curves

_X_HEIGHT_EM = 0.4  # Less than in type: a hand is wider, and its stems are taller.
_LONGEST_RUN = 2000  # Characters. They fit on one line of the scroll.
_SCROLL = PageSetup(paper="5000x5000mm", size_mm=0.5)
_SHARES = {"start": 0.0, "middle": 0.5, "end": 1.0}
_LEAST_SHRINK, _MOST_NUDGE_EM = 0.6, 0.6
_SHOWN_CHARACTERS = 30
_SLACK_MM = 0.003


def ink_of(artwork: Artwork, writer: Writer | Callable[[], Writer], sheet: Sheet, pen_width_mm: float) -> Drawing:
    """Unrouted: the curves in the document's order, then the text. Text that the hand can't write is refused."""
    return ink_and_cuts(artwork, writer, sheet, pen_width_mm)[0]


def ink_and_cuts(
    artwork: Artwork, writer: Writer | Callable[[], Writer], sheet: Sheet, pen_width_mm: float
) -> tuple[Drawing, list[str]]:
    """Also a sentence for each run of text that does not show whole."""
    pieces, cuts = [_unlettered(artwork.curves, artwork.pen, sheet)], []
    if artwork.texts:
        runs = sorted(artwork.texts, key=lambda run: run.pen)
        lines = _lines(runs, writer() if callable(writer) else writer)
        for run, line in zip(runs, lines, strict=True):
            whole = _set(line, run, sheet, pen_width_mm)
            if (whole.pen < 0).any():
                whole = _plain(whole.taking(np.flatnonzero(whole.pen >= 0)))
            if not whole.stroke_count:
                continue
            pieces.append(_shown(whole, run))
            if pieces[-1] is not whole:
                cuts.append(f"{_named(run)} is cut by the page's edge or a clip path.")
    return overlay(pieces), cuts


def writable(artwork: Artwork, writer: Writer) -> Artwork:
    """Without the runs of text that the hand can't write. Each is named among the things that are skipped."""
    kept, skipped = [], list(artwork.skipped)
    for run in artwork.texts:
        try:
            _require_writable(run, writer)
            kept.append(run)
        except BadInput as refusal:
            skipped.append(str(refusal))
    return replace(artwork, texts=tuple(kept), skipped=tuple(dict.fromkeys(skipped)))


def _literal(run: TextRun) -> str:
    """On one line, and with a word joiner after each colon, so that `:flower:` is no symbol."""
    return " ".join(run.text.splitlines()).replace(":", f":{WORD_JOINER}").replace("\t", " ").strip()


def _named(run: TextRun) -> str:
    return f"The text {run.text[:_SHOWN_CHARACTERS]!r}{'...' * (len(run.text) > _SHOWN_CHARACTERS)}"


def _require_writable(run: TextRun, writer: Writer) -> None:
    if len(run.text) > _LONGEST_RUN:
        raise BadInput(f"{_named(run)} is over the limit of {_LONGEST_RUN:,} characters for one line.")
    try:
        read_paragraphs(_literal(run), writer.can_write, writer.name)
    except BadInput as refusal:
        raise BadInput(f"{_named(run)}: {refusal}") from refusal


def _unlettered(curves: Curves, pen: Ints, sheet: Sheet) -> Drawing:
    segments = len(curves.controls)
    pressure, nobody = np.full((segments, 2), USUAL_PRESSURE), np.full(segments, NO_CHARACTER)
    return Drawing(sheet, curves.controls, curves.starts, pressure, nobody, pen)


def _curves(ink: Drawing) -> Curves:
    strokes = ink.stroke_count
    vertex = np.ones(len(ink.controls_mm), np.bool_)
    return Curves(ink.controls_mm, ink.stroke_starts, np.zeros(strokes, np.bool_), np.zeros(strokes, np.int64), vertex)


def bounds_mm(ink: Drawing) -> tuple[complex, complex]:
    """The top left and the bottom right of the centre-lines."""
    left, top, right, bottom = _curves(ink).bounds(1)[0].tolist()
    return complex(left, top), complex(right, bottom)


def moved(ink: Drawing, scale: float, offset_mm: complex) -> Drawing:
    """Scaled about the top left corner, then shifted. The sheet stays."""
    text = ink.lettering
    return replace(
        ink,
        controls_mm=ink.controls_mm * scale + offset_mm,
        lettering=replace(text, origin_mm=text.origin_mm * scale + offset_mm, x_height_mm=text.x_height_mm * scale),
    )


def _lines(runs: Sequence[TextRun], writer: Writer) -> Iterator[Drawing]:
    """Each run in its own units, about its anchor. They are derived together, as the lines of one text."""
    for run in runs:
        _require_writable(run, writer)
    wanted = iter(runs)
    for page in lay_out("\n".join(map(_literal, runs)), writer, _SCROLL):
        text = page.lettering
        rows = np.flatnonzero(np.diff(text.line, prepend=-1, append=-1))
        strokes = np.searchsorted(text.line[page.character[page.stroke_starts[:-1]]], np.arange(len(rows)))
        for (first, end), span in zip(pairwise(rows.tolist()), pairwise(strokes.tolist()), strict=True):
            run, line, own = next(wanted), page.taking(np.arange(*span)), slice(first, end)
            lettering = Lettering(
                text.characters[own],
                text.word[own] - text.word[first],
                text.line[own] * 0,
                text.origin_mm[own],
                text.x_height_mm[own],
            )
            line = replace(line, character=line.character - first, pen=line.pen + run.pen, lettering=lettering)
            scale, baseline_mm = run.font_size * _X_HEIGHT_EM / _SCROLL.x_height_mm, lettering.origin_mm.imag.mean()
            line = _in_spans(line, run, scale) if run.spans else line
            left_mm, right_mm = line.controls_mm[:, ::3].real.min(), line.controls_mm[:, ::3].real.max()
            anchor_mm = complex(left_mm + _SHARES[run.side] * (right_mm - left_mm), baseline_mm)
            yield moved(line, scale, -anchor_mm * scale)


def _in_spans(line: Drawing, run: TextRun, units_per_mm: float) -> Drawing:
    """Each span with its own pen, size and level. A joined stroke goes with its first letter."""
    text = line.lettering
    first, pen, drop, scale = map(np.array, zip(Span(0, run.pen, 0, 1), *run.spans, strict=True))
    from_mm = text.origin_mm[np.minimum(first, len(text.origin_mm) - 1)]
    to_mm = from_mm + np.append(0, np.cumsum(np.diff(from_mm.real) * (scale[:-1] - 1))) + 1j * drop / units_per_mm
    shift_mm = to_mm - from_mm * scale
    of_letter = np.searchsorted(first, np.arange(len(text.origin_mm)), side="right") - 1
    of_stroke = of_letter[line.character[line.stroke_starts[:-1]]]
    of_segment = np.repeat(of_stroke, np.diff(line.stroke_starts))[:, None]
    origin_mm = text.origin_mm * scale[of_letter] + shift_mm[of_letter]
    return replace(
        line,
        controls_mm=line.controls_mm * scale[of_segment] + shift_mm[of_segment],
        pen=pen[of_stroke],
        lettering=replace(text, origin_mm=origin_mm, x_height_mm=text.x_height_mm * scale[of_letter]),
    )


def _plain(line: Drawing) -> Drawing:
    return replace(line, character=np.full_like(line.character, NO_CHARACTER), lettering=Lettering())


def _set(line: Drawing, run: TextRun, sheet: Sheet, pen_width_mm: float) -> Drawing:
    """The line on the page. The check reads only level letters, so any others become plain ink."""
    across, down, shift_mm = (run.matrix[0] + 1j * run.matrix[1]).tolist()

    def turned(points: Points) -> Points:
        return across * points.real + down * points.imag

    text, anchor_mm = line.lettering, across * run.anchor.real + down * run.anchor.imag + shift_mm
    lettering = replace(text, origin_mm=turned(text.origin_mm), x_height_mm=text.x_height_mm * abs(down))
    line = replace(line, sheet=sheet, controls_mm=turned(line.controls_mm), lettering=lettering)
    room_mm = np.array([[0, 0], [sheet.width_mm, sheet.height_mm]], np.float64)
    if run.clip is not None:
        box_mm = np.reshape(run.clip.bounds, (2, 2))
        if within(anchor_mm, anchor_mm, complex(*box_mm[0]), complex(*box_mm[1])):
            room_mm = np.clip(box_mm, *room_mm)
    line = _kept_in(room_mm + np.array([[1], [-1]]) * pen_width_mm / 2, line, anchor_mm, run.font_size * abs(down))
    if across.real > 0 and abs(down - 1j * abs(across)) + abs(across.imag) < 0.02 * abs(across):
        return line
    return _plain(line)


def _kept_in(room_mm: Floats, line: Drawing, anchor_mm: complex, em_mm: float) -> Drawing:
    """A hand takes more room than type. A line that would cross an edge is nudged and made smaller, if that helps."""
    low_mm, high_mm, at_mm = (_pair(point_mm) for point_mm in (*bounds_mm(line), anchor_mm))
    for scale in np.linspace(1, _LEAST_SHRINK, 21).tolist():
        least_mm, most_mm = room_mm[0] - at_mm - scale * low_mm, room_mm[1] - at_mm - scale * high_mm
        nudge_mm = np.clip(0, least_mm, most_mm)
        if (least_mm <= most_mm).all() and np.abs(nudge_mm).max() <= _MOST_NUDGE_EM * em_mm:
            return moved(line, scale, anchor_mm + complex(*nudge_mm))
    return moved(line, 1, anchor_mm)


def _shown(line: Drawing, run: TextRun) -> Drawing:
    """The line itself if all of it shows, or else what is left of it, as plain ink."""
    sheet, (low_mm, high_mm) = line.sheet, bounds_mm(line)
    if run.clip is None and within(low_mm, high_mm, 0j, complex(sheet.width_mm, sheet.height_mm)):
        return line
    import shapely

    from penbot.svg.clipping import clip

    paper = shapely.box(0, 0, sheet.width_mm, sheet.height_mm)
    left = clip(
        replace(_curves(line), owner=np.arange(line.stroke_count)),
        paper if run.clip is None else paper.intersection(run.clip),
    )
    cut = _unlettered(left, line.pen[left.owner], sheet)
    return line if cut.stroke_count >= line.stroke_count and cut.ink_mm > line.ink_mm - _SLACK_MM else cut


def _pair(point: complex) -> Floats:
    return np.array([point.real, point.imag])


def within(low_mm: complex, high_mm: complex, first_mm: complex, last_mm: complex) -> bool:
    """Whether the box of the first two corners lies in that of the last two, to less than a pen can show."""
    return bool(min(*_pair(low_mm - first_mm), *_pair(last_mm - high_mm)) >= -_SLACK_MM)
