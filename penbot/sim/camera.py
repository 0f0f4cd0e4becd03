"""A simulated photo of the simulated paper.

Each pixel's ray goes through a distorting lens and a tilted pinhole, and is followed down to paper that curls off the
desk. That mapping is smooth, so it is worked out on a coarse lattice. It shares nothing with `vision`, which must undo
it: it is no homography, and its focal length and optical centre are drawn afresh for each photo.
"""

import io
import math
from dataclasses import replace
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

from penbot.errors import BadInput
from penbot.ink.drawing import Sheet
from penbot.ink.trace import Trace
from penbot.sim.scene import DESKS, PAPERS, PENS, RULINGS, Conditions, paint_desk, paint_light, paint_sheet
from penbot.vision.photo import Levels, Pixels

_LATTICE_PX = 4
_BACKDROP_PX = 900  # The desk and the light have no finer detail than a picture of this size.
_OVERSAMPLING = 1.3
_MEGAPIXELS = 0.01, 50


def photograph(
    trace: Trace,
    sheet: Sheet,
    seed: int,
    pen_width_mm: float = 0.35,
    megapixels: float = 12,
    kind: Literal["phone", "scanner"] = "phone",
    printed: Pixels | None = None,
    **forced: Any,
) -> Pixels:
    """An RGB photo. The seed draws the `scene.Conditions`; a keyword forces one and leaves the others as they were.

    `printed` is an RGB picture of what was on the sheet before the pen, such as a form.
    """
    streams = np.random.default_rng(abs(seed)).spawn(6)
    given = replace(Conditions.draw(streams[0], kind), **forced)
    for name, known in ("desk", DESKS), ("paper", PAPERS), ("pen", PENS), ("ruling", RULINGS):
        if getattr(given, name) not in known:
            raise BadInput(f"The camera knows no {name} {getattr(given, name)!r}: use {', '.join(known)}.")
    if not _MEGAPIXELS[0] <= megapixels <= _MEGAPIXELS[1]:
        raise BadInput(f"The camera takes from {_MEGAPIXELS[0]} to {_MEGAPIXELS[1]} megapixels, not {megapixels}.")
    aspect = sheet.width_mm / sheet.height_mm
    aspect = 1 / aspect if round(given.turn_deg / 90) % 2 else aspect
    if kind == "phone":
        aspect = 4 / 3 if aspect > 1 else 3 / 4
    width, height = (
        _LATTICE_PX * math.ceil(1e3 * math.sqrt(megapixels * a) / _LATTICE_PX) for a in (aspect, 1 / aspect)
    )

    seen_mm, px_per_mm = _follow_rays(width, height, sheet, given, streams[1], centred=kind == "scanner")
    paper = paint_sheet(trace, sheet, pen_width_mm, _OVERSAMPLING * px_per_mm, given, streams[2])
    if printed is not None:
        dye = cv2.resize(printed, paper.shape[1::-1], interpolation=cv2.INTER_AREA)
        paper = np.asarray(cv2.multiply(paper, dye, scale=1 / 255), np.uint8)
    texels = seen_mm * np.array([paper.shape[1] / sheet.width_mm, paper.shape[0] / sheet.height_mm], np.float32) - 0.5
    where = cv2.resize(texels, (width, height))
    picture = cv2.remap(paper, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shrink = min(1, _BACKDROP_PX / max(width, height))
    small = round(height * shrink), round(width * shrink)
    if given.desk != "none":
        half_mm = np.array([sheet.width_mm, sheet.height_mm], np.float32) / 2
        beyond_mm = np.abs(seen_mm - half_mm) - half_mm
        outside_mm = np.maximum(beyond_mm[..., 0], beyond_mm[..., 1])
        desk = _shade_edge(paint_desk(small, given.desk, streams[3]), outside_mm, px_per_mm * shrink, streams[3])
        on_desk = np.clip(cv2.resize(outside_mm, (width, height)) * px_per_mm + 0.5, 0, 1)
        picture = cv2.blendLinear(cv2.resize(desk, (width, height)), picture, on_desk, 1 - on_desk)
    light = cv2.resize(paint_light((small[0] // 2, small[1] // 2), given, streams[4]), (width, height))
    return _expose(np.asarray(cv2.multiply(picture, light, dtype=cv2.CV_8U), np.uint8), given, streams[5])


def jpeg(photo: Pixels, quality: int = 95) -> bytes:
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "JPEG", quality=quality)
    return file.getvalue()


def _follow_rays(
    width: int, height: int, sheet: Sheet, given: Conditions, chance: np.random.Generator, *, centred: bool
) -> tuple[Levels, float]:
    """(rows, columns, 2) the place on the page that each point of the lattice sees; and the scale at mid-sheet."""
    radius_px = math.hypot(width, height) / 2
    focal_px = radius_px * chance.uniform(1.1, 2.2)
    towards = chance.uniform(0, 2 * np.pi)
    tilt = cv2.Rodrigues(math.radians(given.tilt_deg) * np.array([math.cos(towards), math.sin(towards), 0]))[0]
    pose = tilt @ cv2.Rodrigues(np.array([0, 0, math.radians(given.turn_deg)]))[0]
    half_mm = np.array([sheet.width_mm, sheet.height_mm]) / 2
    corners_mm = (np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half_mm) @ pose[:, :2].T
    frame_px = np.array([width, height]) / 2
    distance_mm = (np.abs(corners_mm[:, :2]) * focal_px / (given.fill * frame_px) - corners_mm[:, 2:]).max()
    centre_px = frame_px * (1 + (not centred) * abs(1 - given.fill) * chance.uniform(-0.7, 0.7, 2))

    x, y = (
        ((np.arange(side // _LATTICE_PX) + 0.5) * _LATTICE_PX - centre).astype(np.float32)
        for side, centre in zip((width, height), centre_px, strict=True)
    )
    x, y = np.meshgrid(x, y)
    spread = (1 + given.lens * (x * x + y * y) / radius_px**2) / focal_px
    rays = [float(a) * x * spread + float(b) * y * spread + float(c) for a, b, c in pose.T]
    eye_mm = (-distance_mm * pose[2]).tolist()
    bow, corner = chance.uniform(0, np.pi), chance.choice([-1, 1], 2).tolist()
    rise_mm = np.zeros_like(x)
    for _ in range(3):
        reach = (-rise_mm - eye_mm[2]) / np.maximum(rays[2], 0.05)
        u, v = ((eye_mm[axis] + reach * rays[axis]) / float(half_mm[axis]) for axis in (0, 1))
        near_u, near_v = u.clip(-1.1, 1.1), v.clip(-1.1, 1.1)
        lifted = np.maximum(0, (corner[0] * near_u + corner[1] * near_v) / 2)
        rise_mm = given.curl_mm * (0.4 * (near_u * math.cos(bow) + near_v * math.sin(bow)) ** 2 + 0.6 * lifted**3)
    seen_mm = np.dstack([(u + 1) * half_mm[0], (v + 1) * half_mm[1]])
    return seen_mm.astype(np.float32), float(focal_px / distance_mm)


def _shade_edge(desk: Pixels, outside_mm: Levels, px_per_mm: float, chance: np.random.Generator) -> Pixels:
    """The thin shadow that the sheet casts to one side."""
    under = (cv2.resize(outside_mm, desk.shape[1::-1]) < 0).astype(np.float32)
    cast = np.roll(under, np.round(chance.normal(0, 0.5, 2) * px_per_mm).astype(int), (0, 1))
    lit = 1 - 0.3 * cv2.GaussianBlur(cast, (0, 0), max(0.5 * px_per_mm, 0.3))
    return np.asarray(desk * lit[..., None], np.uint8)


def _expose(picture: Pixels, given: Conditions, chance: np.random.Generator) -> Pixels:
    """What the lens, the hand, the sensor and the file do to the picture."""
    seen = cv2.GaussianBlur(picture, (0, 0), given.blur_px) if given.blur_px else picture
    way = np.exp(1j * chance.uniform(0, np.pi)) * np.linspace(-0.5, 0.5, 64) * given.shake_px
    if given.shake_px:
        taps = np.arange(-math.ceil(given.shake_px / 2), math.ceil(given.shake_px / 2) + 1)[:, None]
        kernel = (1 - np.abs(taps - way.imag)).clip(0) @ (1 - np.abs(taps - way.real)).clip(0).T
        seen = cv2.filter2D(seen, -1, kernel / kernel.sum())
    # Shot noise grows with the root of the light. Its colour is left to the JPEG, which smooths it away.
    spread = np.sqrt(cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY) * np.float32(0.8 / 255) + np.float32(0.2))
    grain = (chance.standard_normal(spread.shape, np.float32) * spread * given.noise).round().astype(np.int16)
    photo = np.asarray(cv2.add(seen, cv2.merge([grain] * 3), dtype=cv2.CV_8U), np.uint8)
    return photo if given.jpeg_quality is None else np.array(Image.open(io.BytesIO(jpeg(photo, given.jpeg_quality))))
