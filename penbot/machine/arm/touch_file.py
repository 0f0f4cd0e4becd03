"""Touches from a CSV file, as a pendant or ROS gave them: a `point` column, and a column for each joint."""

import csv
from io import StringIO
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.files import read_text
from penbot.machine.arm.fitting import Touches
from penbot.machine.arm.profile import ArmProfile, Joint

_POINTS = ("tip", "corner", "edge", "sheet")
_UNITS_RAD = {"": 1.0, "_rad": 1.0, "_deg": np.pi / 180}
_LIMIT_BYTES, _PAST_RANGE_RAD = 100_000, 0.05


def read_touches(path: Path, profile: ArmProfile) -> Touches:
    text = read_text(path, _LIMIT_BYTES, or_utf16=True)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip().lower() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise BadInput(f"{path} is not valid CSV at line {reader.line_num}: {error}. Save it again.") from error
    header = rows[0][1] if rows else []
    units = [
        [unit for unit in _UNITS_RAD for cell in header if cell == joint.name.lower() + unit]
        for joint in profile.joints
    ]
    if header.count("point") != 1 or any(len(found) != 1 for found in units):
        raise BadInput(
            f"The first row of {path} must name each of these columns once: "
            f"point,{','.join(joint.name for joint in profile.joints)}. Add _deg to a name for degrees."
        )
    touched: dict[str, list[list[float]]] = {point: [] for point in _POINTS}
    for line, row in rows[1:]:
        cells, where = dict(zip(header, row, strict=False)), f"Line {line} of {path}"
        if any(row[len(header) :]):
            raise BadInput(f"{where} has more cells than the first row. Write decimals with a point.")
        if (point := cells.get("point", "")) not in touched:
            raise BadInput(f"{where} has the point {point[:40]!r}: write {', '.join(_POINTS[:-1])} or {_POINTS[-1]}.")
        angles = zip(profile.joints, units, strict=True)
        touched[point].append([_angle_rad(cells, joint, unit, where) for joint, (unit,) in angles])
    if len(touched["corner"]) != 1 or len(touched["edge"]) != 1:
        raise BadInput(f"{path} must have one row for the point corner, and one for edge. Call the others sheet.")
    sheet_rad = touched["corner"] + touched["edge"] + touched["sheet"]
    return Touches(np.array(touched["tip"]).reshape(-1, len(profile.joints)), np.array(sheet_rad))


def _angle_rad(cells: dict[str, str], joint: Joint, unit: str, where: str) -> float:
    text = cells.get(joint.name.lower() + unit, "")
    try:  # No angle runs to thousands, so a comma within a cell is a decimal one.
        angle_rad = float(text.replace(",", ".").replace("\u2212", "-")) * _UNITS_RAD[unit]
    except ValueError as error:
        raise BadInput(f"{where} has {text[:40]!r} for {joint.name}. Write a number, such as -1.57.") from error
    if not joint.range_rad[0] - _PAST_RANGE_RAD <= angle_rad <= joint.range_rad[1] + _PAST_RANGE_RAD:
        raise BadInput(
            f"{where} puts {joint.name} at {text[:40]}, out of its range. Angles are radians, unless the column's "
            "name ends in _deg."
        )
    return angle_rad
