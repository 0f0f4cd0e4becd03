"""The Plan: a drawing's strokes in the order that one machine draws them, with the travels between."""

from dataclasses import dataclass, replace

import numpy as np

from penbot.errors import BadInput
from penbot.ink.arrays import in_batches
from penbot.ink.drawing import Drawing
from penbot.machine.profile import Profile
from penbot.motion.placement import Placement, overreach


@dataclass(frozen=True, eq=False)
class Plan:
    """The pen starts at the board's zero, is up between strokes, and goes back to zero.

    It goes back because most boards take the place where they stand as zero when their port is next opened.
    """

    ink: Drawing  # Still curves, but in board coordinates: each firmware approximates them in its own way.
    placement: Placement

    @property
    def pen_lifts(self) -> int:
        return self.ink.stroke_count

    @property
    def travel_mm(self) -> float:
        controls_mm = self.ink.controls_mm
        return self.ink.travel_mm + float(np.abs(controls_mm[:1, 0]).sum() + np.abs(controls_mm[-1:, 3]).sum())


def plan_motion(drawing: Drawing, profile: Profile, placement: Placement) -> Plan:
    """Writing keeps its own order and direction."""
    if complaint := overreach(drawing, profile, placement):
        raise BadInput(complaint)
    controls_mm = in_batches(lambda page_mm: profile.to_board(placement.to_machine(page_mm)), drawing.controls_mm)
    return Plan(replace(drawing, controls_mm=controls_mm), placement)
