"""Audits finished words against the forms that they were derived from.

The engine is asked only what was taught, and where each knot went. Whether the pen passes every knot, and
whether each relation holds, is measured here on dense samples of the Béziers that it returned.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from unittest import mock

import numpy as np

from penbot.grammar import derive as engine
from penbot.grammar.relations import Kind
from tests.grammar.inkwork import STEPS, cross, distance, sampled, write

TOUCHES = 0.17  # A pen 0.43 mm wide closes this gap at the usual size.
SLIDE = 1.0  # How far along the ink a contact may move from where it was taught.
GRAZE = 0.2
LONGEST_HOOK = 0.5


@dataclass
class Audit:
    faults: list = field(default_factory=list)  # (what, the glyph's text, its word)
    kinds: Counter = field(default_factory=Counter)
    contexts: set = field(default_factory=set)  # (joined in, joined on)
    attempts: list = field(default_factory=list)  # (the glyph's text, its last attempt)


def audit(texts, writer):
    passes, knot_points = [], []
    attempt_once, test_relations = engine._attempt, engine.broken

    def watch_attempt(batch, forms, style, attempt, character_starts):
        inks, failed = attempt_once(batch, forms, style, attempt, character_starts)
        passes.append((batch, forms, attempt, character_starts, inks, knot_points.pop()))
        return inks, failed

    def watch_knots(relations, knots, ink, knot_samples):
        knot_points.append((ink[knot_samples], np.argsort(knot_samples)))
        return test_relations(relations, knots, ink, knot_samples)

    with mock.patch.object(engine, "_attempt", watch_attempt), mock.patch.object(engine, "broken", watch_knots):
        returned = dict(zip(map(id, inks := write(texts, writer)), texts, strict=True))
    found = Audit()
    for batch, forms, attempt, character_starts, tried, points in passes:
        kept = {word: ink for word, ink in tried.items() if id(ink) in returned}
        if kept:
            labels = {}
            for glyph in np.flatnonzero(np.isin(batch.glyphs.word, list(kept))).tolist():
                word, form = batch.glyphs.word[glyph], batch.glyphs.form[glyph]
                text = returned[id(kept[word])]
                labels[glyph] = text[batch.glyphs.character[glyph] - character_starts[word]], text
                found.contexts.add((bool(forms.joined_in[form]), bool(forms.joined_on[form])))
                found.attempts.append((labels[glyph][0], attempt[glyph]))
            _audit_batch(_Ink(batch, kept, *points), batch, labels, found)
    assert len(found.attempts) >= len(inks)
    return found


class _Ink:
    """The kept words end to end, and the sample at which the pen passes each taught knot, or -1."""

    def __init__(self, batch, kept, knot_points, pen_order):
        controls = np.concatenate([ink.controls for ink in kept.values()])
        opens = np.concatenate([ink.opens for ink in kept.values()])
        self.points = sampled(controls).ravel()
        self.stroke = np.repeat(np.cumsum(opens) - 1, STEPS + 1)
        self.along = np.append(0, np.cumsum(np.where(np.diff(self.stroke), 10, np.abs(np.diff(self.points)))))
        words = np.repeat(list(kept), [len(ink.opens) for ink in kept.values()]).tolist()
        passed = defaultdict(list)  # Where strokes meet exactly, the pen passes one point more than once.
        for index, (word, start, end) in enumerate(zip(words, *controls[:, ::3].T.tolist(), strict=True)):
            if opens[index]:
                passed[word, start].append(index * (STEPS + 1))
            passed[word, end].append(index * (STEPS + 1) + STEPS)
        wanted = list(zip(batch.glyphs.word[batch.glyph].tolist(), knot_points.tolist(), strict=True))
        self.knot = np.full(len(wanted), -1)
        for knot in pen_order.tolist():
            if passed.get(wanted[knot]):
                self.knot[knot] = passed[wanted[knot]].pop(0)
        self.kept = np.isin(batch.glyphs.word[batch.glyph], list(kept))


def _audit_batch(ink, batch, labels, found):
    taught, relations = batch.taught, batch.relations

    def report(what, knots):
        found.faults += [(what, *labels[glyph]) for glyph in batch.glyph[knots].tolist()]

    here, there = ink.knot, ink.knot[taught.following]
    report("missing", ink.kept & ((here < 0) | (there < here) | (ink.stroke[here] != ink.stroke[there])))
    # Each stroke of the ink starts and ends where a taught one does, but for a hook.
    for ends, extreme in (
        (taught.opens, np.diff(ink.stroke, prepend=-1)),
        (taught.closes, np.diff(ink.stroke, append=-1)),
    ):
        taught_ends, pen_ends = np.sort(ink.along[here[ends & ink.kept]]), ink.along[np.flatnonzero(extreme)]
        near = np.searchsorted(taught_ends, pen_ends + LONGEST_HOOK) - np.searchsorted(
            taught_ends, pen_ends - LONGEST_HOOK
        )
        found.faults += [("added", "", "")] * int((near == 0).sum())

    opening, closing = here[taught.opens][taught.stroke], here[taught.closes][taught.stroke]
    for kind in Kind:
        rows = np.flatnonzero((relations.kind == kind) & ink.kept[relations.first.astype(int)])
        if not len(rows):
            continue
        sites = np.stack([relations.first[rows], relations.second[rows]])
        knot = sites.astype(int)
        at = ink.along[here[knot]] + (sites - knot) * (ink.along[there[knot]] - ink.along[here[knot]])
        held = _holds(
            kind, ink, at, ink.along[opening[knot]], ink.along[closing[knot]], relations.taught[rows], sites[0] % 1 > 0
        )
        found.kinds[kind] += len(rows)
        report(kind.name, knot[0, ~held])


def _in_lots(pairs):
    return np.array_split(pairs, 1 + pairs.shape[1] // 50, axis=1)


def _holds(kind, ink, at, start, end, taught, on_curve):
    """`at`, `start` and `end` are (2, relations) distances along the ink: the two sites, and their strokes."""

    def between(low, high, count=48):
        return np.interp(np.linspace(low, high, count, axis=-1), ink.along, ink.points)

    if kind <= Kind.CROSSING:
        # Two places on one stroke each keep to their own side, or they would always meet.
        own, halfway, earlier = start[0] == start[1], at.mean(axis=0), at < at.mean(axis=0)
        low = np.maximum(at - SLIDE, np.where(own & ~earlier, halfway + 0.01, start))
        high = np.minimum(at + SLIDE, np.where(own & earlier, halfway - 0.01, end))
        if kind == Kind.CROSSING:
            return np.concatenate([cross(*pair) for pair in _in_lots(between(low, high, 48))])
        if kind == Kind.APART:
            low, high = np.maximum(low, at - SLIDE / 3), np.minimum(high, at + SLIDE / 3)
        # An end or a corner is one point. Where a curve grazes a line, any point of that curve will do.
        points = between(at[0] - GRAZE * on_curve, at[0] + GRAZE * on_curve, 17)
        gap = distance(points, between(low[1], high[1], 121)[:, None]).min(axis=1)
        return gap > 0.3 * taught if kind == Kind.APART else gap < TOUCHES
    first, second = between(start, end)
    if kind == Kind.BESIDE:
        return first.real.min(axis=1) > second.real.max(axis=1) + 0.03
    if kind == Kind.ABOVE:
        return first.imag.min(axis=1) > second.imag.max(axis=1) + 0.03
    if kind == Kind.OVER:
        left, right = np.min([first.real, second.real], axis=2), np.max([first.real, second.real], axis=2)
        return left.max(axis=0) - right.min(axis=0) < taught + 0.27
    first, second = first[:, -1] - first[:, 0], second[:, -1] - second[:, 0]
    if kind == Kind.LONGER:
        return np.abs(first) > 1.04 * np.abs(second)
    return np.abs(np.sin(np.angle(first / second) - taught)) < np.sin(np.radians(21))
