"""The compiled loops of inverse kinematics: each point starts from the last, so they can't be batched.

Each step is Gauss-Newton on six residuals, three of the tip's place and three of the pen's direction. The direction
weighs so little that it takes only the freedom which the place leaves over: all it needs on a 5-joint arm, the pitch
on a 4-joint one, and none on a parallelogram.
"""

import math

import numpy as np

from penbot.ink.arrays import Floats
from penbot.ink.compiled import compiler
from penbot.machine.arm.chain import Chain

_TILT_MM = 0.01  # The miss of the tip that weighs as much as a radian of tilt.
_DAMPING_MM2 = 1e-12
_LONGEST_STEP_RAD, _MOST_STEPS = 0.2, 40
_compiled = compiler("the arms' kinematics", fastmath={"contract", "reassoc", "arcp", "nsz"})


def poses(chain: Chain, joints_rad: Floats) -> tuple[Floats, Floats]:
    """The tip's place and the pen's direction, (n, 6), and their derivatives by the joints, (n, 6, joints).

    `Chain.rates` is the same mathematics for callers that must not wait for Numba, such as loading a profile.
    """
    found, by_turn = np.empty((len(joints_rad), 6)), np.empty((len(joints_rad), len(chain.origins), 6))
    _poses(chain.origins, _tool(chain), joints_rad @ chain.drives.T, found, by_turn)
    return found, by_turn.transpose(0, 2, 1) @ chain.drives


def tips_mm(chain: Chain, joints_rad: Floats) -> Floats:
    """As `Chain.tip_mm`, for the millions of rows of a page."""
    found = np.empty((len(joints_rad), 6))
    _poses(chain.origins, _tool(chain), joints_rad @ chain.drives.T, found, np.empty((1, len(chain.origins), 6)))
    return found[:, :3]


def solve(
    chain: Chain, freedoms: Floats, seeds_rad: Floats, places_mm: Floats, directions: Floats, within_rad: float
) -> Floats:
    """Joints for each place, which differ from the seed only along the columns of `freedoms`.

    There is one seed, from which the places are followed in turn, or one for each place; and likewise directions.
    Where a place is out of reach the answer is wrong, so the caller must check it.
    """
    moved = np.empty((len(places_mm), freedoms.shape[1]))
    arrays = chain.drives @ freedoms, seeds_rad @ chain.drives.T, places_mm, directions
    drives, seeds, places, pointing = (np.array(each, float, order="C") for each in arrays)
    _follow(chain.origins, _tool(chain), drives, seeds, places, pointing, within_rad, moved)
    return seeds_rad + moved @ freedoms.T


def _tool(chain: Chain) -> Floats:
    return np.concatenate([chain.tool_mm, chain.tool_direction])


@_compiled
def _pose(origins: Floats, tool: Floats, turns: Floats, pose: Floats, by_turn: Floats) -> None:
    """The frame is kept in scalars, which stay in registers: its axes are x, y and z, and its origin is p."""
    x0 = y1 = z2 = 1.0
    x1 = x2 = y0 = y2 = z0 = z1 = p0 = p1 = p2 = 0.0
    for s in range(len(turns)):
        a, b, c = origins[s, 0, 3], origins[s, 1, 3], origins[s, 2, 3]
        p0, p1, p2 = p0 + x0 * a + y0 * b + z0 * c, p1 + x1 * a + y1 * b + z1 * c, p2 + x2 * a + y2 * b + z2 * c
        cos, sin = math.cos(turns[s]), math.sin(turns[s])
        a = origins[s, 0, 0] * cos + origins[s, 0, 1] * sin
        b = origins[s, 1, 0] * cos + origins[s, 1, 1] * sin
        c = origins[s, 2, 0] * cos + origins[s, 2, 1] * sin
        u0, u1, u2 = x0 * a + y0 * b + z0 * c, x1 * a + y1 * b + z1 * c, x2 * a + y2 * b + z2 * c
        a, b, c = origins[s, 0, 2], origins[s, 1, 2], origins[s, 2, 2]
        z0, z1, z2 = x0 * a + y0 * b + z0 * c, x1 * a + y1 * b + z1 * c, x2 * a + y2 * b + z2 * c
        x0, x1, x2 = u0, u1, u2
        y0, y1, y2 = z1 * x2 - z2 * x1, z2 * x0 - z0 * x2, z0 * x1 - z1 * x0
        by_turn[s, 0], by_turn[s, 1], by_turn[s, 2] = p0, p1, p2
        by_turn[s, 3], by_turn[s, 4], by_turn[s, 5] = z0, z1, z2
    a, b, c = tool[0], tool[1], tool[2]
    p0, p1, p2 = p0 + x0 * a + y0 * b + z0 * c, p1 + x1 * a + y1 * b + z1 * c, p2 + x2 * a + y2 * b + z2 * c
    a, b, c = tool[3], tool[4], tool[5]
    u0, u1, u2 = x0 * a + y0 * b + z0 * c, x1 * a + y1 * b + z1 * c, x2 * a + y2 * b + z2 * c
    pose[0], pose[1], pose[2], pose[3], pose[4], pose[5] = p0, p1, p2, u0, u1, u2
    for s in range(len(turns)):
        a, b, c = p0 - by_turn[s, 0], p1 - by_turn[s, 1], p2 - by_turn[s, 2]
        z0, z1, z2 = by_turn[s, 3], by_turn[s, 4], by_turn[s, 5]
        by_turn[s, 0], by_turn[s, 1], by_turn[s, 2] = z1 * c - z2 * b, z2 * a - z0 * c, z0 * b - z1 * a
        by_turn[s, 3], by_turn[s, 4], by_turn[s, 5] = z1 * u2 - z2 * u1, z2 * u0 - z0 * u2, z0 * u1 - z1 * u0


@_compiled
def _poses(origins: Floats, tool: Floats, turns: Floats, found: Floats, by_turn: Floats) -> None:
    for row in range(len(turns)):
        _pose(origins, tool, turns[row], found[row], by_turn[row % len(by_turn)])


@_compiled
def _follow(
    origins: Floats,
    tool: Floats,
    drives: Floats,
    seeds: Floats,
    places: Floats,
    directions: Floats,
    within_rad: float,
    moved: Floats,
) -> None:
    segments, free = drives.shape
    turns, pose, step = np.empty(segments), np.empty(6), np.empty(free)
    by_turn, columns, normal = np.empty((segments, 6)), np.empty((free + 1, 6)), np.empty((free, free + 1))
    for row in range(len(places)):
        seed, direction = (row if len(seeds) > 1 else 0), (row if len(directions) > 1 else 0)
        follows = row > 0 and len(seeds) == 1
        onward = 0.0  # How much of the last move this one repeats.
        if follows and row > 1:
            along, last = 0.0, 1e-18
            for k in range(3):
                along += (places[row, k] - places[row - 1, k]) * (places[row - 1, k] - places[row - 2, k])
                last += (places[row - 1, k] - places[row - 2, k]) ** 2
            onward = along / last if abs(along) < 3 * last else 0.0
        for i in range(free):
            moved[row, i] = moved[row - 1, i] if follows else 0.0
            if onward:
                moved[row, i] += onward * (moved[row - 1, i] - moved[row - 2, i])

        for _ in range(_MOST_STEPS):
            for s in range(segments):
                turn = seeds[seed, s]
                for i in range(free):
                    turn += drives[s, i] * moved[row, i]
                turns[s] = turn
            _pose(origins, tool, turns, pose, by_turn)
            for i in range(free):
                a = b = c = d = e = f = 0.0
                for s in range(segments):
                    by = drives[s, i]
                    a, b, c = a + by * by_turn[s, 0], b + by * by_turn[s, 1], c + by * by_turn[s, 2]
                    d, e, f = d + by * by_turn[s, 3], e + by * by_turn[s, 4], f + by * by_turn[s, 5]
                columns[i, 0], columns[i, 1], columns[i, 2] = a, b, c
                columns[i, 3], columns[i, 4], columns[i, 5] = d * _TILT_MM, e * _TILT_MM, f * _TILT_MM
            tilt = 0.0
            for k in range(3):
                columns[free, k] = places[row, k] - pose[k]
                columns[free, k + 3] = (directions[direction, k] - pose[k + 3]) * _TILT_MM
                tilt += abs(directions[direction, k] - pose[k + 3])

            for i in range(free):  # The upper half of the normal equations, eliminated as it is made.
                for j in range(i, free + 1):
                    total = _DAMPING_MM2 if i == j else 0.0
                    for k in range(6):
                        total += columns[i, k] * columns[j, k]
                    for k in range(i):
                        total -= normal[k, i] * normal[k, j] * step[k]
                    normal[i, j] = total
                step[i] = 1 / (normal[i, i] if normal[i, i] > _DAMPING_MM2 else _DAMPING_MM2)
            size = 0.0
            for i in range(free - 1, -1, -1):
                total = normal[i, free]
                for j in range(i + 1, free):
                    total -= normal[i, j] * step[j]
                step[i] *= total
                size += step[i] * step[i]
            size = math.sqrt(size)
            share = _LONGEST_STEP_RAD / size if size > _LONGEST_STEP_RAD else 1.0
            for i in range(free):
                moved[row, i] += share * step[i]
            if size * (size + tilt) < within_rad:  # About what the next step would be.
                break
