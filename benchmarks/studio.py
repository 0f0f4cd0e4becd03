"""The time from a keystroke to the painted sheet, in Chromium.

    python -m benchmarks.studio [--chromium PROGRAM]

It starts a studio of its own, in empty folders, and types a card into it one key at a time.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import Page, sync_playwright

CARD = (
    "Dear Ann,\nThank you for the lovely parcel, which came just before the weekend. We opened it at the kitchen "
    "table, and everybody was amazed by the six little jars.\nWith love, Sam"
)
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
# Each painting sets the canvas's size. A task that is queued in the next frame runs once that frame has been drawn.
_STOPWATCH = """() => {
  const canvas = document.querySelector(".write .paper canvas");
  addEventListener("keydown", (key) => {
    window.paintedMs = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
      });
      observer.observe(canvas, { attributes: true });
    });
  });
}"""


def type_card(page: Page) -> list[float]:
    page.locator(".write .hands label canvas").nth(7).wait_for()
    page.get_by_label("Text", exact=True).fill("")
    page.get_by_text("Type something").wait_for()
    page.evaluate(_STOPWATCH)
    times_ms = []
    for key in CARD:
        page.keyboard.type(key)
        times_ms.append(page.evaluate("() => window.paintedMs"))
    page.get_by_role("button", name="Write “Sam” again").wait_for()
    return times_ms


def environment_in(home: str) -> dict[str, str]:
    names = ["HOME", *(f"XDG_{kind}_HOME" for kind in ("STATE", "DATA", "CONFIG"))]
    names += ["WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"]
    return os.environ | dict.fromkeys(names, home)


@contextmanager
def own_studio(home: str, *options: str) -> Iterator[str]:
    """Yields its address."""
    command = [sys.executable, "-u", "-m", "penbot", "studio", "--no-browser", "--http-port", "0", *options]
    with subprocess.Popen(command, env=environment_in(home), stdout=subprocess.PIPE, text=True) as studio:
        try:
            yield next(found[0] for line in studio.stdout or () if (found := re.search(r"http://\S+", line)))
        finally:
            studio.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    program = parser.parse_args().chromium
    with tempfile.TemporaryDirectory() as home, own_studio(home) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.goto(address)
        times_ms = type_card(page)
    for name, part_ms in ("All keys", times_ms), ("The last 30", times_ms[-30:]):
        median_ms, high_ms, most_ms = np.percentile(part_ms, [50, 95, 100])
        print(f"{name}: median {median_ms:.0f} ms, 95th percentile {high_ms:.0f} ms, most {most_ms:.0f} ms")
    print(f"{len(CARD)} keys; the first took {times_ms[0]:.0f} ms")


if __name__ == "__main__":
    main()
