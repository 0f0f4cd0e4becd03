"""Checking a capture against a text alone: the ink is set upright, and then read as `letters` or `chinese` does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penbot.check.chinese import Chinese
from penbot.check.judge import refuse_oversized
from penbot.check.letters import OPENING_INK, Letters
from penbot.check.passages import Passages, text_of
from penbot.check.posing import LEVEL_RAD, LONG_LINE, find_pose
from penbot.check.registration import Registration
from penbot.check.report import Fault, Report
from penbot.check.sampling import watched
from penbot.errors import BadInput
from penbot.grammar.writer import Writer
from penbot.ink.spool import OnDemand, spooled
from penbot.ink.trace import Trace
from penbot.page.setup import USUAL_SIZE_MM
from penbot.page.text import Paragraph, read_paragraphs
from penbot.read.preprocess import opens_stroke
from penbot.read.upright import line_direction, opening, rough_x_height, steadied

_SPARSE = 0.45  # In x-heights. Most samples further apart than this no longer show the letters.
_FEW_SAMPLES = 30  # A character. With more, long legs are a scribble.
_SIZES_MM = 0.4, 60.0  # An upright capture with such an x-height is taken to be in page millimetres.
_MARGIN_MM = 15.0


def check_sheets(traces: Sequence[Trace], expected_text: str, writers: Sequence[Writer]) -> list[Report]:
    """For each sheet, its faults and registration, with the characters of the whole text.

    They are in the order of writing, by one of `writers` with any seed and size.
    The sheets may be in any units and at any angle, but were all recorded in the same way.
    """
    paragraphs, writers = _able(expected_text, writers)
    words = ((token.characters, "".join(token.characters)) for paragraph in paragraphs for token in paragraph.tokens)
    names = [(one, word) for characters, word in words for one in characters]
    blank = Report(tuple(one for one, _ in names), ())
    inked = [page for page, trace in enumerate(traces) if trace.stroke_count]
    if any(trace.sees != "ink" for trace in traces):
        return [replace(blank, saw_ink=False)] * len(traces)
    reports = [blank] * len(traces)
    if not inked:
        lost = [Fault("missing", 0, 0, "the capture has no ink", row) for row in range(len(blank.characters))]
        return [replace(blank, faults=_named(lost, names)), *reports[1:]]

    seen = spooled((watched(traces[page]) for page in inked), lambda trace: trace.size_bytes)
    text = text_of(expected_text, paragraphs, writers)
    poses = _poses(seen, text)
    sheets = OnDemand(lambda at: poses[at].trace_to_page(seen[at]), range(len(seen)))
    found: list[list[Fault]] = [[] for _ in seen]
    vertical = False
    for passage in Passages(sheets, paragraphs, text):
        vertical |= passage.vertical
        if passage.faults and _too_sparse(passage.ink, len(passage.rows)):
            doubt = "its samples lie too far apart to show the letters"
            blank = replace(blank, unverified=frozenset(range(len(blank.characters))), doubt=doubt)
            found, reports = [[] for _ in seen], [blank] * len(traces)
            break
        for sheet, fault in passage.faults:
            found[sheet].append(fault)

    for page, trace, pose, faults in zip(inked, seen, poses, found, strict=True):
        registration = _registration(trace, pose, vertical)
        own = _named(faults, names)
        places = (np.array([complex(one.x_mm, one.y_mm) for one in own]) - pose.shift_mm) / pose.turn
        places_mm = registration.to_page(np.conj(places) if pose.mirrored else places).tolist()
        placed = (replace(one, x_mm=at.real, y_mm=at.imag) for one, at in zip(own, places_mm, strict=True))
        reports[page] = replace(blank, faults=tuple(placed), registration=registration)
    return reports


def _able(text: str, writers: Sequence[Writer]) -> tuple[Sequence[Paragraph], list[Writer]]:
    """The text's paragraphs, and the writers who can write them. If none can, the first says why."""
    if not writers:
        raise ValueError("There must be a writer to check against.")
    able, refusals = {}, []
    for writer in writers:
        try:
            able[writer] = read_paragraphs(text, writer.can_write, writer.name)
        except BadInput as refusal:
            refusals.append(refusal)
    if not able:
        raise refusals[0]
    return next(iter(able.values())), list(able)


def _poses(traces: Sequence[Trace], text: Letters | Chinese) -> list[Registration]:
    """What brings each sheet to the usual x-height, with its lines running right and its ink's corner at zero."""
    scale = USUAL_SIZE_MM / (rough_x_height(traces[0]) or USUAL_SIZE_MM)
    rough = Registration(scale)
    sheets = OnDemand(lambda one: steadied(_cornered(one, rough, 0).trace_to_page(one), USUAL_SIZE_MM), traces)
    lines = []
    for sheet in sheets:
        refuse_oversized(sheet)
        lines.append(line_direction(sheet, USUAL_SIZE_MM))
    first = sheets[0]
    pose = find_pose(opening(first, OPENING_INK * USUAL_SIZE_MM), *lines[0], text)
    scale *= USUAL_SIZE_MM / text.x_height_mm(pose.trace_to_page(first))
    poses = []
    for trace, (direction, length) in zip(traces, lines, strict=True):
        # Each sheet was laid by hand, so where its lines show it, it has its own angle.
        skew = direction / lines[0][0] if min(length, lines[0][1]) >= LONG_LINE else 1
        skew = 1 if abs(np.angle(skew)) < LEVEL_RAD else skew
        turn = scale * pose.turn * (skew if pose.mirrored else 1 / skew)
        poses.append(_cornered(trace, replace(pose, turn=turn), 0))
    return poses


def _cornered(trace: Trace, pose: Registration, margin_mm: float) -> Registration:
    points_mm = replace(pose, shift_mm=0).to_page(trace.points_mm)
    return replace(pose, shift_mm=margin_mm * (1 + 1j) - complex(points_mm.real.min(), points_mm.imag.min()))


def _registration(trace: Trace, pose: Registration, vertical: bool) -> Registration:
    """A text has no sheet or size, so a tablet's ink is reported upright, at the usual size and margin."""
    turn = pose.turn * (1j if vertical else 1)
    as_it_lies = not pose.mirrored and abs(np.angle(turn)) < LEVEL_RAD
    if as_it_lies and _SIZES_MM[0] < USUAL_SIZE_MM / abs(turn) < _SIZES_MM[1]:
        return Registration()
    return _cornered(trace, replace(pose, turn=turn), _MARGIN_MM)


def _too_sparse(ink: Trace, characters: int) -> bool:
    """A machine's own polylines have long legs too, where the way is straight, but short ones in every bend."""
    legs_mm = np.abs(np.diff(ink.points_mm))[~opens_stroke(ink)[1:]]
    few = ink.stroke_count + 20 < len(legs_mm) < _FEW_SAMPLES * characters
    return few and bool(np.quantile(legs_mm, 0.3) > _SPARSE * USUAL_SIZE_MM)


def _named(faults: list[Fault], names: Sequence[tuple[str, str]]) -> tuple[Fault, ...]:
    """`names` holds each character of the text, and its word."""
    ordered = sorted(faults, key=lambda fault: fault.index or 0)
    return tuple(replace(one, character=names[one.index or 0][0], word=names[one.index or 0][1]) for one in ordered)
