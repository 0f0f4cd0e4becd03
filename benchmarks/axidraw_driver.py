"""Plan SVG files with the AxiDraw's own driver at its defaults, and measure what it asks of each motor.

    python -m benchmarks.axidraw_driver FILE.svg...

Run it with a Python that has the maker's software (`axidrawinternal`) and NumPy. No machine is needed.
The driver's moves have constant speeds, so an acceleration is a change of speed over a span of time. Each is
given along the motor's own diagonal: 762 mm/s² is what a straight stroke in that direction asks.
"""

import sys

import numpy as np
from axidrawinternal import axidraw, dripfeed

STEPS_PER_MM = 80 * 2**0.5  # Along a motor's diagonal.
SPANS_MS = 10, 25, 50  # The driver's own slices last 25 ms.


def plan(svg):
    """The driver's estimate in seconds, its lifts, and the steps that each motor makes in each pen-down millisecond."""
    rates, feed = [], dripfeed.feed

    def record(driver, moves):
        if moves and moves[0][0] == "lower":
            made = np.array([move[1] for move in moves if move[0] == "SM"]).reshape(-1, 3)
            rates.extend([np.repeat(made[:, :2] / made[:, 2:], made[:, 2], axis=0), np.zeros((max(SPANS_MS), 2))])
        feed(driver, moves)

    driver, dripfeed.feed = axidraw.AxiDraw(), record
    driver.getoptions([])
    driver.options.preview, driver.options.rendering, driver.options.reordering = True, 0, 2
    driver.parse(svg)
    driver.effect()
    dripfeed.feed = feed
    return driver.plot_status.stats.pt_estimate / 1000, len(rates) // 2, np.concatenate(rates)


def main():
    for svg in sys.argv[1:]:
        estimate_s, lifts, rates = plan(svg)
        speeds_mm_s = 1000 * rates / STEPS_PER_MM
        pen_mm_s = np.hypot(*speeds_mm_s.T)
        jump_mm_s = np.abs(np.diff(speeds_mm_s, axis=0)).max()
        print(f"{svg}: {estimate_s:.1f} s, {lifts} lifts; a motor's speed jumps by up to {jump_mm_s:.0f} mm/s")
        for span_ms in SPANS_MS:
            asked = np.abs(speeds_mm_s[span_ms:] - speeds_mm_s[:-span_ms]).max(axis=1) * 1000 / span_ms
            asked = asked[rates[span_ms:].any(axis=1)]
            along = np.abs(pen_mm_s[span_ms:] - pen_mm_s[:-span_ms]).max() * 1000 / span_ms
            print(
                f"  over {span_ms} ms: up to {asked.max():.0f} mm/s²; over 762 for {(asked > 762).mean():.0%} "
                f"of the drawing time, and over 1143 for {(asked > 1143).mean():.0%}; along the stroke {along:.0f}"
            )


if __name__ == "__main__":
    main()
