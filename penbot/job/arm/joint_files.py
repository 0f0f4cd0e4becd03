"""A Trajectory as a file for another program: a table, or a ROS 2 JointTrajectory.

Angles have 12 decimals, since a second difference at 1,000 rows a second multiplies their rounding by millions.
"""

import csv
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penbot.machine.arm.profile import ArmProfile
from penbot.motion.arm.trajectory import Trajectory

_BATCH_ROWS = 10_000


def joints_csv(trajectory: Trajectory, profile: ArmProfile) -> bytes:
    # A spreadsheet would take "=A1" for a formula and "1-2" for a date, but not after an apostrophe.
    names = [joint.name if joint.name[:1].isalpha() else f"'{joint.name}" for joint in profile.joints]
    header = io.StringIO()
    csv.writer(header).writerow(["time_s", *names, "pen_down"])
    time_s = np.arange(len(trajectory)) * trajectory.period_s
    head, line = header.getvalue().rstrip().encode() + b"\n", b"%.15g," + b"%.12f," * len(names) + b"%d\n"
    return _fill(head, line, time_s, trajectory.joints_rad, trajectory.pen_down)


def joint_trajectory_yaml(trajectory: Trajectory, profile: ArmProfile) -> bytes:
    """A trajectory_msgs/msg/JointTrajectory. Its stamp of zero means "start now"."""
    joints_rad, count = trajectory.joints_rad, len(profile.joints)
    speeds_rad_s = np.zeros_like(joints_rad)
    speeds_rad_s[1:-1] = (joints_rad[2:] - joints_rad[:-2]) / (2 * trajectory.period_s)
    seconds, nanoseconds = np.divmod(np.rint(np.arange(len(trajectory)) * trajectory.period_s * 1e9), 1e9)
    point = b"- {positions: [%b], velocities: [%b], time_from_start: {sec: %%d, nanosec: %%d}}\n" % (
        b", ".join([b"%.12f"] * count),
        b", ".join([b"%.9f"] * count),
    )
    # Python's escapes are all YAML's too.
    names = (b'"%b"' % joint.name.encode("unicode_escape").replace(b'"', rb"\"") for joint in profile.joints)
    head = b'header: {stamp: {sec: 0, nanosec: 0}, frame_id: ""}\njoint_names: [%b]\n' % b", ".join(names)
    head += b"points:\n" if len(trajectory) else b"points: []\n"
    return _fill(head, point, joints_rad, speeds_rad_s, seconds, nanoseconds)


def _fill(head: bytes, line: bytes, *columns: NDArray[Any]) -> bytes:
    """A page can make hundreds of megabytes, so they are never held twice."""
    file = io.BytesIO()
    file.write(head)
    for first in range(0, len(columns[0]), _BATCH_ROWS):
        batch = np.column_stack([column[first : first + _BATCH_ROWS] for column in columns])
        file.write(line * len(batch) % tuple(batch.ravel().tolist()))
    return file.getvalue()
