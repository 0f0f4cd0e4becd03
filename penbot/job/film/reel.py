"""A GIF for each page: the machine on the left, the ink on the right. A long page is shown sped up."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from penbot.ink.raster import shown_colour
from penbot.job.film.arm_view import ArmView
from penbot.job.film.pane import INK, PAPER, SIDE_PX, Colour, TopView, corners_mm
from penbot.job.film.way import Way, arm_way, pen_motion
from penbot.job.model import Job
from penbot.motion.arm.trajectory import Trajectory

MOST_FRAMES = 150  # The pages of a job share them,
LEAST_FRAMES = 8  # but each may have these.
_MOST_INKS = 30  # In the palette. Any others take the nearest.
_FRAME_MS, _LAST_FRAME_MS = 60, 2000
_SIDE_PX, _FOOT_PX = SIDE_PX // 2, 34
_FOOT, _WORDS, _BAR = (34, 40, 54), (226, 230, 236), (232, 122, 48)


def animate(job: Job) -> Iterator[bytes]:
    most_frames = max(MOST_FRAMES // len(job.pages), LEAST_FRAMES)
    inks = [INK, *map(shown_colour, job.pens[:_MOST_INKS])]
    return (_gif(_frames(job, page, most_frames), inks) for page in range(len(job.pages)))


def _frames(job: Job, index: int, most_frames: int) -> Iterator[Image.Image]:
    way, wide = _wide_view(job, index)
    sheet = job.pages[index].sheet
    close = TopView(sheet, way, job.pen_width_mm, way.page_mm[way.down] if way.down.any() else corners_mm(sheet))
    duration_s = float(way.time_s[-1])
    count = min(round(duration_s * 1000 / _FRAME_MS) + 1, most_frames)
    pace = duration_s * 1000 / _FRAME_MS / max(count - 1, 1)
    title = job.profile.name[:50] + f", page {index + 1} of {len(job.pages)}" * (len(job.pages) > 1)
    font = ImageFont.load_default(15)
    for time_s in np.linspace(duration_s, 0, count)[::-1].tolist():
        image = Image.new("RGB", (2 * _SIDE_PX + 2, _SIDE_PX + _FOOT_PX), _FOOT)
        image.paste(wide.frame(time_s).reduce(2))
        image.paste(close.frame(time_s).reduce(2), (_SIDE_PX + 2, 0))
        draw, middle_px = ImageDraw.Draw(image), _SIDE_PX + _FOOT_PX // 2 + 2
        draw.rectangle((0, _SIDE_PX, image.width * time_s / (duration_s or 1), _SIDE_PX + 2), _BAR)
        if job.motion:
            clock = f"{pace:.1f}x speed     " * (pace > 1.05) + f"{_minutes(time_s)} / {_minutes(duration_s)}"
            draw.text((12, middle_px), " ".join(title.split()), _WORDS, font, "lm")
            draw.text((image.width - 12, middle_px), clock, _WORDS, font, "rm")
        yield image


def _wide_view(job: Job, index: int) -> tuple[Way, ArmView | TopView]:
    page, colours = job.pages[index], {pen.number: shown_colour(pen) for pen in job.pens}
    inks = [colours.get(pen + 1, INK) for pen in page.pen.tolist()] if colours else []
    if arm := job.arm:
        trajectory, placement = job.trajectories()[index], job.require_motion().placement
        if not len(trajectory):
            trajectory = Trajectory.in_the_air(1, np.array([[joint.ready_rad for joint in arm.joints]]))
        way = replace(arm_way(trajectory, arm, placement), inks=inks)
        return way, ArmView(trajectory, arm, placement, way, job.pen_width_mm)
    way = replace(pen_motion(job, index), inks=inks)
    return way, TopView(page.sheet, way, job.pen_width_mm, corners_mm(page.sheet))


def _minutes(time_s: float) -> str:
    return "{}:{:02}".format(*divmod(round(time_s), 60))


def _gif(frames: Iterator[Image.Image], inks: list[Colour]) -> bytes:
    """All frames have one palette, so that only what moves is stored."""
    first = next(frames)
    sample = first.copy()  # It has no ink yet, so it is given the colours to come.
    shades = np.vstack([*(np.linspace(ink, PAPER, _SIDE_PX // len(inks)) for ink in inks), [_BAR] * _SIDE_PX]).astype(
        np.uint8
    )
    sample.paste(Image.fromarray(np.repeat(shades[None], 12, axis=0)))
    palette = sample.quantize(250)
    images = [first.quantize(palette=palette, dither=Image.Dither.NONE)]
    images += (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    file, delays_ms = io.BytesIO(), [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=delays_ms, loop=0)
    return file.getvalue()
