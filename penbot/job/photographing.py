"""Photos of the simulator's paper."""

from typing import Any

from penbot.errors import BadInput
from penbot.job.capture import Capture, Photo
from penbot.sim import camera


def photograph(capture: Capture, seed: int | None = None, **conditions: Any) -> Capture:
    """A photo of each sheet, to check or to save. The seed is the job's unless given.

    The conditions are `megapixels`, `kind` ("phone" or "scanner") and the fields of `penbot.sim.scene.Conditions`.
    """
    if capture.sheet is None or any(trace.sees != "ink" for trace in capture.traces):
        raise BadInput("Only the simulator's paper can be photographed. Save this capture as .jsonl or .inkml.")
    seed = capture.seed if seed is None else seed
    settings: dict[str, Any] = {"pen_width_mm": capture.pen_width_mm} | conditions
    shots = (camera.photograph(trace, capture.sheet, seed + at, **settings) for at, trace in enumerate(capture.traces))
    return Capture.of_photos(Photo(f"The photo of page {at}", pixels) for at, pixels in enumerate(shots, 1))
