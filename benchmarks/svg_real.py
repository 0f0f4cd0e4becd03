"""Compares what penbot plots from each SVG file in a folder with Chromium's picture of the file's centre-lines.

    python -m benchmarks.svg_real ../shared/svg/real [--pictures FOLDER]

Chromium lays the file out, and then strokes every painted shape with a hairline and fills none. Text is taken out of
both sides, since a hand differs from type on purpose.

A fill also has edges that are no centre-line: where a clip cuts it, and where its path is left open. penbot outlines
those, so ink that lies on an edge in the picture of the unaltered file is counted apart.

It needs Playwright, and `chromium` on the PATH.
"""

import argparse
import io
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lxml import etree
from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from scipy.ndimage import binary_dilation, maximum_filter, minimum_filter

import penbot
from penbot.ink.drawing import Drawing, Sheet
from penbot.ink.raster import darkness_of
from penbot.svg.reading import read_svg

SIDE_PX, LINE_PX, REACH_PX = 1400, 1.5, 2
LEAST_AGREEMENT = 0.995
CSS_PX_PER_MM = 96 / 25.4
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Returns the size that the file itself states, in CSS pixels, or null.
ENLARGE = """([width, height, ownWidth, ownHeight]) => {
  const root = document.documentElement, sides = [root.width.baseVal, root.height.baseVal];
  const stated = sides.every(side => side.unitType != side.SVG_LENGTHTYPE_PERCENTAGE) ? sides.map(s => s.value) : null;
  if (!root.hasAttribute("viewBox")) root.setAttribute("viewBox", `0 0 ${ownWidth} ${ownHeight}`);
  Object.assign(root.style, {width: width + "px", height: height + "px", background: "white"});
  return stated;
}"""
CENTRE_LINES = """([width, height, line]) => {
  const root = document.documentElement;
  const links = [...document.querySelectorAll("use")].map(use => document.getElementById(use.href.baseVal.slice(1)));
  const shapes = [...document.querySelectorAll("path, line, rect, circle, ellipse, polyline, polygon")]
    .filter(shape => shape.getScreenCTM && !shape.closest("clipPath, mask, pattern")).map(shape => {
      const style = getComputedStyle(shape), box = shape.getBoundingClientRect(), m = shape.getScreenCTM();
      const stroked = style.stroke != "none" && +style.strokeOpacity > 0 && parseFloat(style.strokeWidth) > 0;
      const filled = style.fill != "none" && +style.fillOpacity > 0 && shape.tagName != "line";
      const paper = style.fill == "rgb(255, 255, 255)" || (box.width > 0.99 * width && box.height > 0.99 * height);
      const reused = links.some(target => target?.contains(shape));
      return {
        shape, shown: reused || stroked || (filled && !paper),
        dashed: stroked && style.strokeDasharray != "none",
        marked: [style.markerStart, style.markerMid, style.markerEnd].some(marker => marker != "none"),
        scale: m ? Math.sqrt(Math.abs(m.a * m.d - m.b * m.c)) : 1,
      };
    });
  const force = (shape, rules) => Object.entries(rules).forEach(rule => shape.style.setProperty(...rule, "important"));
  for (const {shape, shown, dashed, marked, scale} of shapes) {
    if (marked) {  // Markers grow with the stroke's width, so a bare twin carries them.
      const twin = shape.cloneNode();
      force(twin, {fill: "none", "stroke-opacity": 0});
      shape.after(twin);
    }
    force(shape, {
      fill: "none", marker: "none", filter: "none", stroke: shown ? "black" : "none", "stroke-opacity": 1,
      "stroke-linecap": "round", "stroke-linejoin": "round", "shape-rendering": "geometricPrecision",
      // Dashes are measured in the shape's own units, which a non-scaling stroke would leave.
      "stroke-width": line / (dashed ? scale : 1) + "px", ...(dashed ? {} : {"vector-effect": "non-scaling-stroke"}),
    });
  }
  for (const element of root.querySelectorAll("*")) {
    if (element.style && +getComputedStyle(element).opacity > 0) force(element, {opacity: 1});
    if (["image", "foreignObject"].includes(element.tagName)) force(element, {visibility: "hidden"});
  }
}"""


class Rendering(NamedTuple):
    centre_lines: np.ndarray  # Bright on 0.
    edges: np.ndarray  # Where the colour changes in the picture of the file as it is.
    stated_px: list[float] | None


def without_text(path: Path, copy: Path) -> Path:
    tree = etree.parse(path, etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True))
    etree.strip_elements(tree, "{*}text", "{*}flowRoot", with_tail=False)
    tree.write(copy)
    return copy


def rendered(browser: Browser, path: Path, sheet: Sheet, px_per_mm: float) -> Rendering:
    size_mm = np.array([sheet.width_mm, sheet.height_mm])
    size_px = np.round(size_mm * px_per_mm).astype(int).tolist()
    with browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        page.set_viewport_size({"width": size_px[0], "height": size_px[1]})
        page.goto(path.as_uri())
        stated_px = page.evaluate(ENLARGE, [*size_px, *(size_mm * CSS_PX_PER_MM).tolist()])
        as_it_is = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        page.evaluate(CENTRE_LINES, [*size_px, LINE_PX])
        lines = 255 - np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    steps = maximum_filter(as_it_is, (2, 2, 1)) - minimum_filter(as_it_is, (2, 2, 1))
    return Rendering(lines, steps.max(axis=2), stated_px)


def plotted(ink: Drawing, px_per_mm: float) -> np.ndarray:
    samples = ink.sample(0.1 / px_per_mm)
    return darkness_of(samples.trace, samples.pressure, ink.sheet, LINE_PX / px_per_mm, px_per_mm)


def apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pixels of one that have no ink of the other nearby."""
    return (one > 100) & ~binary_dilation(other > 30, np.ones((2 * REACH_PX + 1,) * 2, np.bool_))


def share_right(wrong: np.ndarray, ink: np.ndarray) -> float:
    return float(1 - wrong.sum() / max((ink > 100).sum(), 1))


def compare(browser: Browser, path: Path, copy: Path, pictures: Path | None) -> tuple[str, list[float]]:
    """The verdict, and the three shares."""
    artwork = read_svg(without_text(path, copy))
    sheet = Sheet(artwork.width_mm, artwork.height_mm)
    px_per_mm = SIDE_PX / max(sheet.width_mm, sheet.height_mm)
    theirs, edges, stated_px = rendered(browser, copy, sheet, px_per_mm)
    ours = plotted(penbot.plot(copy).pages[0], px_per_mm) if len(artwork.curves) else np.zeros_like(theirs)
    missing, off_line, stray = apart(theirs, ours), apart(ours, theirs), apart(ours, np.maximum(theirs, edges))
    shares = found, on_line, on_either = [
        share_right(missing, theirs),
        share_right(off_line, ours),
        share_right(stray, ours),
    ]
    if pictures:
        picture = np.repeat(255 - np.maximum(ours, theirs)[..., None] // 2, 3, axis=2)
        picture[missing], picture[off_line], picture[stray] = (255, 0, 0), (0, 160, 0), (0, 0, 255)
        Image.fromarray(picture).save(pictures / f"{path.stem}.png")
    if stated_px and not np.allclose(np.array(stated_px) / CSS_PX_PER_MM, [sheet.width_mm, sheet.height_mm], 1e-3):
        return "wrong size", shares
    if min(found, on_either) < LEAST_AGREEMENT:
        return "differs", shares
    return ("adds edges" if on_line < LEAST_AGREEMENT else "same" if ours.any() else "blank"), shares


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a pattern of names")
    parser.add_argument("--pictures", type=Path, help="a folder for overlays: red is missing, green edges, blue stray")
    given = parser.parse_args()
    if given.pictures:
        given.pictures.mkdir(parents=True, exist_ok=True)
    verdicts: Counter[str] = Counter()
    print("   found  on line  or edge")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for path in sorted(given.folder.glob(f"{given.only}.svg")):
            try:
                verdict, shares = compare(browser, path, Path(folder, path.name), given.pictures)
                print(*(f"{share:8.2%}" for share in shares), f" {verdict:10}", path.name, flush=True)
            except penbot.BadInput as refusal:
                verdict = "refused"
                print(refusal)
            verdicts[verdict] += 1
    print(", ".join(f"{verdict}: {count}" for verdict, count in verdicts.most_common()))
    return int(bool(verdicts.keys() - {"same", "blank", "adds edges"}))


if __name__ == "__main__":
    sys.exit(main())
