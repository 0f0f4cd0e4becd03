"""From a profile's file to an ArmProfile."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from penbot.errors import BadInput
from penbot.files import DATA
from penbot.ink.arrays import Floats
from penbot.machine.arm.chain import Chain
from penbot.machine.arm.form import ArmForm
from penbot.machine.arm.posture import find_ready
from penbot.machine.arm.profile import ArmProfile, ArmSettings, Joint, SprungPen
from penbot.machine.arm.skeleton import MOST_JOINTS, Skeleton
from penbot.machine.catalogue import Catalogue, complaint, own_keys, read_table

_ARMS = Catalogue(ArmForm, DATA / "firmware_profiles" / "arms", "arm")
_MEASURED_DESK = {"desk.zero_mm", "desk.x_axis", "desk.normal"}
_UNSTATED_SPEED_RAD_S = np.radians(60)
_READY_LEAN_RAD = np.radians(20)


def arm_names() -> list[str]:
    return _ARMS.names()


def is_arm(name_or_path: str | Path) -> bool:
    path = Path(name_or_path)
    if path.suffix.lower() != ".toml":
        return str(name_or_path).lower() in arm_names()
    table = read_table(path, "machine")
    return "arm" in table or "joints" in table or str(table.get("extends")).lower() in arm_names()


def load_arm(name_or_path: str | Path) -> ArmProfile:
    form = _ARMS.load(name_or_path)
    try:
        if form.desk.residual_mm is not None and _MEASURED_DESK - own_keys(name_or_path):
            raise BadInput(
                "A desk with a residual counts as measured, so it must state zero_mm, x_axis and normal too."
            )
        profile = _resolve(form, form.arm.skeleton(Path(name_or_path).parent))
        inherited = form.joints.ready_deg is not None and "joints.ready_deg" not in own_keys(name_or_path)
        return _readied(profile, form) if inherited else profile
    except ValidationError as error:
        raise BadInput(f"The arm file {name_or_path} {complaint(error)}.") from error
    except BadInput as error:
        raise BadInput(f"In the arm file {name_or_path}: {error}") from error


def _resolve(form: ArmForm, skeleton: Skeleton) -> ArmProfile:
    if not 2 <= len(skeleton.axles) <= MOST_JOINTS:
        raise BadInput(f"An arm needs from 2 to {MOST_JOINTS} joints, and this has {len(skeleton.axles)}.")
    segments = skeleton.segments()
    chain = Chain.of(segments, form.tool)
    joints = _joints(form, skeleton, chain)
    desk = _desk(form, chain.tip_mm(np.array([joint.ready_rad for joint in joints])))
    settings = {key: getattr(form, key) for key in ArmSettings.model_fields}
    return ArmProfile.model_validate(settings | {"joints": joints, "segments": segments, "desk": desk})


def _readied(profile: ArmProfile, form: ArmForm) -> ArmProfile:
    """Another desk or pen may leave an inherited ready pose behind the paper, or pointing past it."""
    chain, desk, pen = profile.chain, profile.desk, profile.pen
    ready_rad = np.array([joint.ready_rad for joint in profile.joints])
    height_mm, upright = desk.from_base(chain.tip_mm(ready_rad))[1], -chain.pen_direction(ready_rad) @ desk.axes[2]
    if not isinstance(pen, SprungPen) or (height_mm > pen.lift_mm and upright > np.cos(_READY_LEAN_RAD)):
        return profile
    ranges_rad = np.array([joint.range_rad for joint in profile.joints])
    stated = form.desk.model_copy(update={"zero_mm": desk.zero_mm})
    if (found_rad := find_ready(chain, ranges_rad, stated, planar=False, near_rad=ready_rad)) is None:
        return profile  # The planner says what can't be reached.
    pairs = zip(profile.joints, found_rad.round(6).clip(*ranges_rad.T).tolist(), strict=True)
    return profile.model_copy(update={"joints": tuple(one.model_copy(update={"ready_rad": at}) for one, at in pairs)})


def _joints(form: ArmForm, skeleton: Skeleton, chain: Chain) -> list[Joint]:
    stated, axles = form.joints, skeleton.axles
    for key, value in stated:
        if isinstance(value, tuple) and len(value) != len(axles):
            raise BadInput(f"joints.{key} has {len(value)} entries, but the arm has {len(axles)} joints.")
    names = stated.names or [axle.name for axle in axles]
    if len(set(names)) < len(names) or not all(name.strip() and name.isprintable() for name in names):
        raise BadInput("Each joint needs a printable name of its own: correct joints.names.")
    ranges_rad = np.array([axle.range_rad or (-np.pi, np.pi) for axle in axles])
    speeds_rad_s = np.array([axle.speed_rad_s or _UNSTATED_SPEED_RAD_S for axle in axles])
    if stated.range_deg:
        ranges_rad = np.radians(stated.range_deg)
    if stated.speed_deg_s:
        speeds_rad_s = np.radians(stated.speed_deg_s)
    for name, (low_rad, high_rad), moves in zip(names, ranges_rad, np.abs(chain.drives).max(axis=0), strict=True):
        if low_rad >= high_rad:
            raise BadInput(f"The range of {name} must run from low to high: correct joints.range_deg.")
        if not moves:
            raise BadInput(f"{name} turns nothing: give it a row, or a part in a `drive`.")
    if stated.ready_deg is None:
        ready_rad = find_ready(chain, ranges_rad, form.desk, planar=form.pen.kind == "lifter")
        if ready_rad is None:
            raise BadInput(
                "No posture was found with the pen pointing at the desk. Check tool.direction and desk.zero_mm, "
                "or state joints.ready_deg."
            )
    else:
        ready_rad = np.radians(stated.ready_deg)
    for name, (low_rad, high_rad), angle_rad in zip(names, ranges_rad, ready_rad, strict=True):
        if not low_rad <= angle_rad <= high_rad:
            raise BadInput(f"joints.ready_deg puts {name} at {np.degrees(angle_rad):g}, which is out of its range.")
    columns = {
        "ready_rad": ready_rad,
        "speed_rad_s": speeds_rad_s,
        "acceleration_rad_s2": np.radians(stated.acceleration_deg_s2),
        "step_rad": np.radians(stated.step_deg),
        "play_rad": np.radians(stated.play_deg),
    }
    rows = np.stack(np.broadcast_arrays(*columns.values()), axis=1).tolist()
    return [
        Joint(name=name, range_rad=range_rad, **dict(zip(columns, row, strict=True)))
        for name, range_rad, row in zip(names, ranges_rad.tolist(), rows, strict=True)
    ]


def _desk(form: ArmForm, ready_mm: Floats) -> dict[str, Any]:
    stated = form.desk
    height_mm = float(ready_mm[2]) if form.pen.kind == "lifter" else 0.0  # A planar arm's tip never leaves the paper.
    zero_mm = stated.zero_mm or (*ready_mm[:2].round().tolist(), height_mm)
    # The sheet's top is away from the base on a table, and upwards on a wall.
    normal = np.array(stated.normal or (0, 0, 1))
    top = (*zero_mm[:2], 0) if abs(normal[2]) > np.hypot(*normal[:2]) else (0, 0, 1)
    length = np.linalg.norm(top)
    x_axis = stated.x_axis or np.cross(np.divide(top, length) if length else (1, 0, 0), normal).tolist()
    return {"zero_mm": zero_mm, "x_axis": x_axis, "normal": normal.tolist(), "residual_mm": stated.residual_mm}
