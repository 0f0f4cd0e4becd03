"""From an SVG file to a Job."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from penbot.errors import BadInput
from penbot.ink.drawing import Drawing, NamedPen, Sheet
from penbot.job.commission import Choices, Commission, commission
from penbot.job.model import Job
from penbot.job.plot.fitting import fitted, placement_of, true_size
from penbot.job.plot.pens import numbered
from penbot.machine.calibration import Machine
from penbot.machine.profile import Profile
from penbot.motion.placement import Placement
from penbot.motion.routing import route
from penbot.page.artwork import ink_and_cuts, writable
from penbot.page.setup import PageSetup
from penbot.svg.artwork import Artwork, Hatch, PenChoice
from penbot.svg.reading import read_svg

_ARM_RETRIES, _ARM_SHRINK = 3, 0.8


def plot(
    path: str | Path,
    *,
    page: PageSetup | None = None,
    fit: bool = False,
    hatch: Hatch | None = None,
    pens: PenChoice = "auto",
    layers: Sequence[str | int] | None = None,
    keep_order: bool = False,
    **choices: Unpack[Choices],
) -> Job:
    """Plan what an SVG file shows for a machine, at true size. Nothing moves and no file is made.

    With no `page`, the sheet is the drawing's own. The choices are those of `write`.
    """
    path, order = Path(path), commission(choices)
    layers = [layers] if isinstance(layers, str | int) else layers
    fit = fit or (page is not None and page.fit)
    artwork = read_svg(path, hatch=None if fit else hatch, pens=pens)

    def planned(most_scale: float) -> Job:
        # The whole drawing settles the size and the place, so that layers that are plotted apart lie in register.
        ink, named, skipped = _inked(artwork, None, order, path)
        lay = fitted(ink, page, order, most_scale) if fit else true_size(ink, page)
        placement, pinned = placement_of(lay.of(ink), order), order
        if placement and (fit or layers is not None):
            pinned = replace(order, origin_mm=placement.origin_mm, rotate_deg=placement.rotate_deg)
        drawn = artwork
        if fit and hatch:  # Its spacing is meant on the paper.
            drawn = read_svg(path, hatch=replace(hatch, scale=lay.scale), pens=pens)
        if layers is not None or drawn is not artwork:
            ink, named, skipped = _inked(drawn, layers, order, path)
        ink = lay.of(ink)
        if keep_order:
            ink = ink.taking(np.argsort(ink.pen, kind="stable"))
        else:
            ink = route(ink, start_mm=_home_mm(placement, order.profile))
        job = pinned.job(path.name.encode(errors="replace").decode(), [ink])
        remedy = " Or shrink the drawing with --fit." * (job.motion is None and placement is None and not fit)
        used = tuple(pen for pen in named if pen.number in job.pen_numbers)
        return replace(job, pens=used, skipped=skipped, scale=lay.scale, misfit=job.misfit + remedy)

    job = planned(np.inf)
    if fit and layers is None and not isinstance(order.profile, Profile):
        # An arm was asked only about the box round the ink, and may yet stick at some point inside it.
        for _ in range(_ARM_RETRIES):
            if job.motion is None:
                job = planned(job.scale * _ARM_SHRINK)
    return job


def _inked(
    artwork: Artwork, layers: Sequence[str | int] | None, order: Commission, path: Path
) -> tuple[Drawing, list[NamedPen], tuple[str, ...]]:
    """The ink on the drawing's own page, its pens, and what was skipped."""
    artwork, named = numbered(artwork, layers, order.profile)
    artwork = writable(artwork, order.writer)
    ink, cuts = ink_and_cuts(artwork, order.writer, Sheet(artwork.width_mm, artwork.height_mm), order.pen_width_mm)
    if not ink.stroke_count:
        raise BadInput(" ".join([f"{path} shows nothing that a pen can draw.", *artwork.skipped[:3]]))
    return ink, named, (*artwork.skipped, *cuts)


def _home_mm(placement: Placement | None, profile: Machine) -> complex:
    """Where on the page the pen sets out from."""
    if placement is None or not isinstance(profile, Profile):
        return 0j
    return complex(placement.to_page(profile.to_machine(np.zeros(1, np.complex128)))[0])
