"""Whether an arm's play and encoder steps leave letters of a size readable, worked out before anything moves."""

import math
from collections.abc import Sequence

import numpy as np

from penbot.ink.drawing import Drawing
from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.posture import facing, settle
from penbot.motion.placement import Placement

# X-heights, in wobbles. Under the first, benchmarks/arm_play.py finds letters misread. The second has a margin.
_SPOILT, _ADVISED = 3.6, 4.8


def wobble_mm(profile: ArmProfile, placement: Placement, pages: Sequence[Drawing]) -> float:
    """How far the tip strays on the paper, as a root mean square, at the middle of the ink.

    Each joint lies at one end of its play or the other, and anywhere within a step.
    """
    variances = np.array([joint.play_rad**2 / 4 + joint.step_rad**2 / 12 for joint in profile.joints])
    if not (variances.any() and (count := sum(page.controls_mm.size for page in pages))):
        return 0.0
    mean_mm = np.array([sum(page.controls_mm.sum() for page in pages) / count])
    middle_mm = profile.desk.to_base(placement.to_machine(mean_mm), 0.0)
    joints_rad = settle(profile, facing(profile, middle_mm), middle_mm)[0]
    levers_mm = profile.desk.axes[:2] @ profile.chain.rates(joints_rad)[0]
    return math.sqrt((levers_mm**2 @ variances).sum())


def legibility_warning(
    profile: ArmProfile, placement: Placement, pages: Sequence[Drawing], remedy: str = "Use --size"
) -> str | None:
    sizes_mm = np.concatenate([page.lettering.x_height_mm for page in pages])
    if not len(sizes_mm):
        return None
    size_mm, stray_mm = float(np.median(sizes_mm)), wobble_mm(profile, placement, pages)
    if size_mm >= _SPOILT * stray_mm:
        return None
    return (
        f"The play and steps in the joints of {profile.name} move its pen by about {stray_mm:.1f} mm, "
        f"which spoils {size_mm:.2g} mm letters. {remedy} {math.ceil(_ADVISED * stray_mm)}mm or more."
    )
