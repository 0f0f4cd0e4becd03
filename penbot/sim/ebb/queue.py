"""The motion FIFO, and the motion that comes of it. A command's times are settled when it enters."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from penbot.ink.arrays import Floats
from penbot.sim.ebb.motor import CARRY, Run

TICK_S = 40e-6
Pair = tuple[int, int]
_BOW_STEPS = 0.3  # A move is recorded in enough straight pieces to stay this close.


@dataclass(slots=True)
class Entry:
    start: int  # In ticks.
    end: int
    counts: Pair  # The step counters at its start.
    runs: tuple[Run, Run]
    sixteenths: int  # In one step.
    servo: tuple[int, float] | None = None  # The level to go to, and how far it goes in a second.

    def made(self, tick: int) -> Pair:
        return self.runs[0].steps(tick - self.start), self.runs[1].steps(tick - self.start)


class Queue:
    def __init__(self) -> None:
        self.depth = 1
        self.entries = [Entry(0, 0, (0, 0), (Run(0), Run(0)), 1)]
        self.outages_s: list[tuple[float, float]] = []  # The motors miss their steps.
        self.jumps: list[tuple[int, int, float]] = []  # Servo commands that passed the FIFO by: tick, level, speed.
        self.gaps_s: list[float] = []  # Each time that a move had to wait for the host, right after another.
        self._rows = [0, 0, 0]  # Tick and sixteenths of each motor, row after row, for the entries that are over.
        self._recorded = 0
        self._starts = [0]  # Of the entries.
        self.accumulators: Pair = (0, 0)  # Once the last entry is over.
        self._last_steps: Pair = (0, 0)  # That it makes.

    @property
    def room_tick(self) -> int:
        """From when the FIFO has room."""
        return self.entries[-self.depth].start if len(self.entries) >= self.depth else 0

    def index_at(self, tick: int) -> int:
        """Of the latest command to have started."""
        return bisect_right(self._starts, tick) - 1

    def counts(self, tick: int) -> Pair:
        entry = self.entries[self.index_at(tick)]
        one, two = entry.made(tick)
        return entry.counts[0] + one, entry.counts[1] + two

    def add(
        self, tick: int, ticks: int, runs: tuple[Run, Run] | None = None, servo: tuple[int, float] | None = None
    ) -> Entry:
        last = self.entries[-1]
        if runs and tick > last.end and (last.runs[0].ticks or last.runs[1].ticks):
            self.gaps_s.append((tick - last.end) * TICK_S)
        if runs is None:
            runs = Run(self.accumulators[0]), Run(self.accumulators[1])
        start, (one, two) = tick if tick > last.end else last.end, self._last_steps
        counts = last.counts[0] + one, last.counts[1] + two
        entry = Entry(start, start + (ticks if ticks > 1 else 1), counts, runs, last.sixteenths, servo)
        self.entries.append(entry)
        self._starts.append(start)
        self._end_with(*runs)
        return entry

    def _end_with(self, one: Run, two: Run) -> None:
        left, right = one.total(one.ticks), two.total(two.ticks)
        self.accumulators = left % CARRY, right % CARRY
        self._last_steps = one.way * (left // CARRY), two.way * (right // CARRY)

    def halt(self, tick: int, spare_pen: bool) -> bool:
        """Stop dead. Firmware 2 spares everything but moves. Returns whether there was anything to stop."""
        index = self.index_at(tick)
        running, dropped = self.entries[index], self.entries[index + 1 :]
        busy = running.end > tick
        del self.entries[index + 1 :], self._starts[index + 1 :]
        if busy and not (spare_pen and running.servo):
            one, two = (run._replace(ticks=min(run.ticks, tick - running.start)) for run in running.runs)
            running.end, running.runs = tick, (one, two)
        self._end_with(*running.runs)
        for entry in dropped:
            if spare_pen and entry.servo:
                self.add(tick, entry.end - entry.start, servo=entry.servo)
        return busy

    def zero(self, tick: int) -> None:
        one, two = self.counts(tick)
        for entry in self.entries[self.index_at(tick) :]:
            entry.counts = entry.counts[0] - one, entry.counts[1] - two
        if self.entries[-1].end <= tick:
            self.add(tick, 1, (Run(0), Run(0))).end = tick

    def motor_path(self, tick: int) -> Floats:
        """(rows, 3): seconds, and the sixteenths that each motor has really turned."""
        index = self.index_at(tick)
        for entry in self.entries[self._recorded : index]:
            self._rows += self._trace(entry, entry.end)
        self._recorded = index
        rows = self._rows + self._trace(self.entries[index], tick)
        told = np.array([*rows, tick, *rows[-2:]]).reshape(-1, 3) * [TICK_S, 1, 1]
        edges_s = np.minimum(np.ravel(self.outages_s), told[-1, 0])
        times_s = np.union1d(told[:, 0], edges_s)
        turns = np.diff([np.interp(times_s, told[:, 0], motor) for motor in told.T[1:]], prepend=0)
        for first_s, last_s in self.outages_s:
            turns[:, (times_s > first_s) & (times_s <= last_s)] = 0
        return np.column_stack([times_s, *np.cumsum(turns, axis=1)])

    def servo_path(self, tick: int, level: float) -> Floats:
        """(rows, 2): seconds and level, from this level at power-up."""
        orders = sorted([*self.jumps, *((entry.start, *entry.servo) for entry in self.entries if entry.servo)])
        orders = [order for order in orders if order[0] <= tick]
        rows = [(0.0, level)]
        for (start, target, speed), end in zip(orders, [*(order[0] for order in orders[1:]), tick], strict=False):
            lasts_s = min(abs(target - level) / speed, (end - start) * TICK_S)
            rows.append((start * TICK_S, level))
            level = (
                target
                if lasts_s == abs(target - level) / speed
                else level + math.copysign(speed * lasts_s, target - level)
            )
            rows.append((start * TICK_S + lasts_s, level))
        return np.array(rows)

    def _trace(self, entry: Entry, until: int) -> list[int]:
        (last, one, two), (left, right), start, size = self._rows[-3:], entry.runs, entry.start, entry.sixteenths
        if (span := left.ticks if left.ticks > right.ticks else right.ticks) > until - start:
            span = until - start
        if span <= 0:
            return []
        if bend := max(abs(left.accel) + abs(left.jerk) * span, abs(right.accel) + abs(right.jerk) * span):
            pieces = min(int(math.sqrt(bend * span**2 / 8 / CARRY / _BOW_STEPS)) + 1, 200)
            within = {span * piece // pieces for piece in range(1, pieces)} if pieces > 1 else set()
        else:  # A motor that finishes early bends the line.
            within = {run.ticks for run in entry.runs if 0 < run.ticks < span}
        if start != last:
            within.add(0)
        rows: list[int] = []
        for at in (*sorted(within), span):
            rows += start + at, one + size * left.steps(at), two + size * right.steps(at)
        return rows
