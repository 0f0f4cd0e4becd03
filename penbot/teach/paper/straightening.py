"""From a photo of a form to the page that it shows, and the writer's ink on it.

The corner marks give the perspective, and the square code says what was printed. That blank page is then drawn again.
Box by box it is slid over the photo until they agree, which takes out the curl of the paper and the bend of the lens,
and then it is divided out, since dyes multiply: ink that crosses a guide line stays whole.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import Flags, Floats, Points
from penbot.teach.paper import form
from penbot.teach.paper.form import Page
from penbot.teach.paper.printing import GUIDE_COLOUR, MARK_DICTIONARY, page_image
from penbot.vision.light import darkness
from penbot.vision.photo import Levels, Pixels

PX_PER_MM = 12
MARGIN_MM = 6  # Of paper, round the printed area.
LEAST_PX_PER_MM, MOST_BLUR_MM = 3, 0.32
_SIZE_MM = (form.WIDTH_MM + 2 * MARGIN_MM, form.HEIGHT_MM + 2 * MARGIN_MM)
_SEARCH_SIDE_PX = 1600
_COARSE = 3  # Curl is worked out on pixels this many times as wide.
_SLIDE_MM, _WIDEST_INK_MM = 3, 6
_FAINTEST_INK, _DARKEST_GUIDE = 0.12, 0.45  # As shares of the paper's light.
_AGAIN = "Take it again"


@dataclass(frozen=True, eq=False)
class Filled:
    page: Page
    ink: Flags  # At PX_PER_MM, with MARGIN_MM round the printed area.
    in_view: Flags


def to_px(at_mm: complex) -> complex:
    return (at_mm + MARGIN_MM * (1 + 1j)) * PX_PER_MM - (0.5 + 0.5j)


def window(corner_mm: complex, size_mm: complex, step: int = 1) -> tuple[slice, slice]:
    first, end = ((to_px(at) + 0.5 + 0.5j) / step for at in (corner_mm, corner_mm + size_mm))
    return slice(round(first.imag), round(end.imag)), slice(round(first.real), round(end.real))


def straighten(photo: Pixels) -> Filled:
    """Raises BadInput with the end of a sentence, which lacks the photo's name."""
    grey = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8)
    marks = _marks(grey)
    px_per_mm = min(np.sqrt(cv2.contourArea(corners)) for corners in marks.values()) / form.MARK_MM
    if px_per_mm < LEAST_PX_PER_MM:
        raise BadInput(
            f"the form is too small in it, at {px_per_mm:.1f} pixels a millimetre where {LEAST_PX_PER_MM} are needed. "
            f"{_AGAIN} from nearer, or send it at full size."
        )
    flat, in_view = _flattened(grey, marks, px_per_mm)
    blur_mm = float(np.median([_blur_mm(flat, form.MARKS_MM[number]) for number in marks]))
    if blur_mm > MOST_BLUR_MM:
        raise BadInput(
            f"it is too blurred: edges spread by {blur_mm:.2f} mm, and the limit is {MOST_BLUR_MM} mm. "
            f"{_AGAIN} in good light, with the camera still."
        )
    page = Page.from_code(_code(flat))
    blank = np.asarray(page_image(page, _SIZE_MM, PX_PER_MM).convert("L"))
    dark = np.asarray(cv2.GaussianBlur(darkness(flat, _WIDEST_INK_MM * PX_PER_MM), (0, 0), 0.8), np.float32)
    dark = _uncurled(dark, (1 - blank / 255).astype(np.float32), page)
    return Filled(page, _ink(dark, blank, blur_mm, page), in_view)


def _marks(grey: Pixels) -> dict[int, Levels]:
    """The corners of each mark in view, clockwise from its top left."""
    shrink = min(1, _SEARCH_SIDE_PX / max(grey.shape))
    size = max(round(grey.shape[1] * shrink), 1), max(round(grey.shape[0] * shrink), 1)
    choices = cv2.aruco.DetectorParameters()
    choices.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    corners, numbers, _ = cv2.aruco.ArucoDetector(MARK_DICTIONARY, choices).detectMarkers(small)
    found = [(int(n), c[0]) for n, c in zip(np.ravel(numbers), corners, strict=True)] if corners else []
    # A few modules of the square code may pass for a mark, but a small one.
    largest = max((cv2.contourArea(quad) for number, quad in found if number in form.MARKS_MM), default=0)
    found = [
        (number, quad) for number, quad in found if number in form.MARKS_MM and cv2.contourArea(quad) > largest / 4
    ]
    marks = {number: np.asarray((quad + 0.5) / shrink - 0.5, np.float32) for number, quad in found}
    if not marks:
        raise BadInput(
            "no corner marks were found, so it shows no penbot form, or one that is mirrored, tiny or very blurred. "
            "Print the form with penbot teach --sheet, and photograph the whole page."
        )
    if len(marks) < len(found):
        raise BadInput("it shows more than one page. Take a photo of each.")
    if len(marks) < 3:
        raise BadInput(
            f"only {len(marks)} of the form's 4 corner marks can be made out. {_AGAIN}, sharp and of the whole page."
        )
    return marks


def _flattened(grey: Pixels, marks: dict[int, Levels], px_per_mm: float) -> tuple[Pixels, Flags]:
    square_mm = form.MARK_MM * np.array([0, 1, 1 + 1j, 1j])
    places = np.array([to_px(form.MARKS_MM[number] + corner) for number in marks for corner in square_mm])
    homography, _ = cv2.findHomography(np.concatenate([*marks.values()]), np.column_stack([places.real, places.imag]))
    if px_per_mm > 1.5 * PX_PER_MM:  # Or a thin line could fall between the samples.
        grey = np.asarray(cv2.blur(grey, (int(px_per_mm / PX_PER_MM) | 1,) * 2), np.uint8)
    size = round(_SIZE_MM[0] * PX_PER_MM), round(_SIZE_MM[1] * PX_PER_MM)
    flat = cv2.warpPerspective(grey, homography, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    in_view = cv2.warpPerspective(np.ones_like(grey), homography, size, flags=cv2.INTER_NEAREST)
    return np.asarray(flat, np.uint8), np.asarray(in_view > 0)


def _blur_mm(flat: Pixels, corner_mm: complex) -> float:
    """Across a mark's edge, the step in light over its steepest slope gives the blur. The worse direction counts."""
    patch = flat[window(corner_mm - 1.5 - 1.5j, (form.MARK_MM + 3) * (1 + 1j))].astype(np.float64)
    spreads = []
    for turns in range(4):
        edge = np.rot90(patch, turns)[3 * PX_PER_MM : -3 * PX_PER_MM, : round(2.6 * PX_PER_MM)]
        # Short stretches, since the edge need not be quite square to the rows.
        profiles = edge[: len(edge) // PX_PER_MM * PX_PER_MM].reshape(-1, PX_PER_MM, edge.shape[1]).mean(axis=1)
        steepest = np.maximum((profiles[:, :-2] - profiles[:, 2:]).max(axis=1) / 2, 1e-3)
        spreads.append(np.median(np.ptp(profiles, axis=1) / steepest) / np.sqrt(2 * np.pi) / PX_PER_MM)
    return float(np.reshape(spreads, (2, 2)).mean(axis=0).max())


def _code(flat: Pixels) -> str:
    patch = flat[window(form.CODE_CORNER_MM - 3.5 - 3.5j, (form.CODE_MM + 7) * (1 + 1j))]
    soft = cv2.GaussianBlur(patch, (0, 0), 1.2).astype(np.float32)
    # Against its own surroundings, so that neither a shadow nor blur moves the edge between black and white.
    for reach_mm in 2.5, 1.0:
        around = cv2.GaussianBlur(soft, (0, 0), reach_mm * PX_PER_MM)
        modules = np.where(soft > 0.93 * around, 255, 0).astype(np.uint8)
        for reader in cv2.QRCodeDetector(), cv2.QRCodeDetectorAruco():
            if code := reader.detectAndDecodeBytes(modules)[0]:
                return bytes(code).decode(errors="replace")
    raise BadInput(f"the square code at the top of the form can't be read. {_AGAIN}, sharp and with the code in view.")


def _coarse(image: cv2.typing.MatLike) -> Levels:
    return np.asarray(cv2.resize(image, None, fx=1 / _COARSE, fy=1 / _COARSE, interpolation=cv2.INTER_AREA), np.float32)


def _uncurled(dark: Levels, blank: Levels, page: Page) -> Levels:
    # Capped, so that the writer's ink counts for no more than a guide line.
    seen, printed = (cv2.GaussianBlur(_coarse(image).clip(0, 0.15), (0, 0), 0.8) for image in (dark, blank))
    reach, places, shifts = _SLIDE_MM * PX_PER_MM // _COARSE, [], []
    for field in page.fields:
        size_mm = complex(field.width_mm + 2, form.LABEL_MM + form.BOX_HEIGHT_MM + 1)
        rows, columns = window(complex(field.left_mm - 1, field.top_mm - form.LABEL_MM), size_mm, _COARSE)
        around = seen[rows.start - reach : rows.stop + reach, columns.start - reach : columns.stop + reach]
        likeness = cv2.matchTemplate(around, printed[rows, columns], cv2.TM_CCOEFF_NORMED)
        fine = cv2.resize(likeness, None, fx=_COARSE, fy=_COARSE, interpolation=cv2.INTER_CUBIC)
        shifts.append(np.array(cv2.minMaxLoc(fine)[3]) - (len(fine) - 1) / 2)
        places.append(complex(columns.start + columns.stop, rows.start + rows.stop) * _COARSE / 2)
    height, width = dark.shape
    y, x = np.mgrid[0:1:24j, 0:1:24j]
    drift = _smooth_field(np.array(places) / height, np.array(shifts), (x * width / height + 1j * y).ravel())
    across, down = (cv2.resize(part.reshape(24, 24).astype(np.float32), (width, height)) for part in drift.T)
    across += np.arange(width, dtype=np.float32)
    down += np.arange(height, dtype=np.float32)[:, None]
    return np.asarray(cv2.remap(dark, across, down, cv2.INTER_LINEAR), np.float32)


def _smooth_field(places: Points, shifts: Floats, wanted: Points) -> Floats:
    """A Gaussian process through the boxes' shifts. One that disagrees, such as a scribbled box, loses its say."""

    def kernel(at: Points) -> Floats:
        return np.exp(-0.5 * (np.abs(at[:, None] - places) / 0.2) ** 2)

    usual = np.median(shifts, axis=0)
    misses = np.full(len(places), 3.0)
    for _ in range(5):
        weights = np.linalg.solve(kernel(places) + np.diag(0.01 * (1 + misses**2)), shifts - usual)
        misses = np.linalg.norm(kernel(places) @ weights + usual - shifts, axis=1)
    return kernel(wanted) @ weights + usual


def _ink(dark: Levels, blank: Pixels, blur_mm: float, page: Page) -> Flags:
    guide_level = cv2.cvtColor(np.array([[GUIDE_COLOUR]], np.uint8), cv2.COLOR_RGB2GRAY).item()
    guides = (blank == guide_level).astype(np.float32)
    expected = cv2.GaussianBlur(guides, (0, 0), max(blur_mm, 0.08) * PX_PER_MM)
    # Printers differ, so the guides' strength is measured. Few of their pixels have ink on them.
    on_guides = expected > 0.7 * expected.max()
    strength = np.median(dark[on_guides] / expected[on_guides])
    if np.median(dark[on_guides]) > _DARKEST_GUIDE:
        raise BadInput("its guide lines are as dark as ink. Scan in grey or colour, or print the form lighter.")
    printed = np.minimum(strength * cv2.dilate(expected, np.ones((3, 3), np.uint8)), 0.8)
    dark = 1 - (1 - dark) / (1 - printed)
    within = np.zeros(dark.shape, bool)
    for field in page.fields:
        size_mm = complex(field.width_mm + 8, form.BOX_HEIGHT_MM + 7)
        within[window(complex(field.left_mm - 4, field.top_mm - 4), size_mm)] = True
    lettering = cv2.dilate((blank < guide_level - 20).astype(np.uint8), np.ones((PX_PER_MM + 5,) * 2, np.uint8))
    dark[~within | (lettering > 0)] = 0
    marked = dark[dark > _FAINTEST_INK]
    if not len(marked):
        return np.zeros(dark.shape, bool)
    # A line ends where it is half as dark as its own middle, so a faint stroke is kept and a heavy one stays narrow.
    pen = np.quantile(marked, 0.85)
    middle = cv2.dilate(dark, np.ones((7, 7), np.uint8))
    edge = np.maximum(0.58 * middle, max(0.3 * pen, 0.6 * _FAINTEST_INK))
    _, pieces = cv2.connectedComponents((dark > edge).astype(np.uint8))
    is_ink = np.bincount(pieces[dark > max(0.45 * pen, _FAINTEST_INK)], minlength=pieces.max() + 1) >= 4
    is_ink[0] = False
    return is_ink[pieces]
