"""A firmware, for a made-up board that has a servo pen and no queue.

    M x y     go there at the profile's feed      Z x y   take the pen to be there now
    P level   turn the servo, and wait for it     ?       nothing

Each line is sent after a number n. Once it has been carried out the board answers "n ok x y", or else "error".
"""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, Fix
from penbot.firmware.family import Family
from penbot.firmware.program import NO_STROKE, Program
from penbot.firmware.program_files import read_program
from penbot.firmware.replies import Replies
from penbot.ink.arrays import Floats
from penbot.machine.firmware import Firmware
from penbot.machine.profile import Profile
from penbot.motion.plan import Plan
from penbot.sim.board import Pose

_NUMBER = r"-?\d{1,5}(?:\.\d{1,3})?"
_COMMAND = re.compile(rf"[MZ] {_NUMBER} {_NUMBER}|P {_NUMBER}|\?", re.ASCII)
_OK = re.compile(rf"(\d+) ok ({_NUMBER}) ({_NUMBER})", re.ASCII)
_SWING_S, _PATIENCE_S = 0.15, 30


class Acme(Firmware):
    """The profile's [firmware] table."""

    kind: Literal["acme"]

    def check(self, profile: Profile) -> None:
        if profile.pen.kind != "servo" or profile.homes:
            raise ValueError("an Acme board has a servo pen, and no switches")


def _at(letter: str, board_mm: complex) -> str:
    return f"{letter} {board_mm.real:.3f} {board_mm.imag:.3f}"


def _pen(level: float) -> str:
    return f"P {level:.0f}"


def _place(line: str) -> complex:
    return complex(*map(float, line.split()[1:]))


def _program(strokes: list[list[complex]], profile: Profile, first: int = 0) -> Program:
    up, down = map(_pen, profile.pen.levels)
    rows = [(up, NO_STROKE)]
    for number, (start_mm, *rest_mm) in enumerate(strokes[first:], first):
        rows += [(line, number) for line in (_at("M", start_mm), down, *(_at("M", at) for at in rest_mm), up)]
    lines, stroke = zip(*rows, (_at("M", 0j), NO_STROKE), strict=True)
    way_mm = np.abs(np.diff([0, *(_place(line) for line in lines if line[0] == "M")])).sum()
    swings = sum(line[0] == "P" for line in lines)
    return Program(lines, np.array(stroke), float(60 * way_mm / profile.feed_mm_min + _SWING_S * swings))


def _strokes(lines: tuple[str, ...], profile: Profile) -> list[list[complex]]:
    """What the lines draw. Raises BadInput for any that is unsafe."""
    up, down = map(_pen, profile.pen.levels)
    strokes, at_mm, drawing = list[list[complex]](), 0j, False
    for line in lines:
        if line in (up, down):
            if drawing := line == down:
                strokes.append([at_mm])
        elif line[0] == "M" and _COMMAND.fullmatch(line):
            at_mm = _place(line)
            if profile.within_travel(np.array(at_mm)) != at_mm:
                raise BadInput(f"{line!a} leaves the travel of {profile.name}. Move the drawing.")
            if drawing:
                strokes[-1].append(at_mm)
        else:
            raise BadInput(f"{line[:40]!a} is neither a move nor one of the pen's two levels. Remove it.")
    return strokes


def encode(plan: Plan, profile: Profile) -> Program:
    return _program([stroke.tolist() for stroke in plan.ink.sample(profile.tolerance_mm).trace.strokes()], profile)


def load(path: Path, profile: Profile) -> Program:
    return _program(_strokes(tuple(filter(None, read_program(path).splitlines())), profile), profile)


def vet(program: Program, profile: Profile) -> None:
    if program.lines != remainder(program, profile, 0).lines:
        raise BadInput("The program doesn't lift the pen where it should. Write the job again.")


def remainder(program: Program, profile: Profile, stroke: int) -> Program:
    return _program(_strokes(program.lines, profile), profile, stroke)


class AcmeDriver:
    def __init__(self, profile: Profile) -> None:
        self._up, self._replies, self._number = profile.pen.levels[0], Replies(), 0
        self._at_mm, self._count_is_set = 0j, False

    def _ask(self, line: str) -> Dialogue[None]:
        self._number += 1
        heard, asked_s = yield f"{self._number} {line}\n".encode()
        while True:
            for reply in self._replies.feed(heard):
                if not (ok := _OK.fullmatch(reply)):
                    raise MachineFault(f"The board said {reply[:40]!a}. Check the cable, and the profile.")
                if ok[1] == str(self._number):  # Or else it answers a dialogue that was abandoned.
                    self._at_mm = complex(float(ok[2]), float(ok[3]))
                    return
            heard, now_s = yield b""
            if now_s > asked_s + _PATIENCE_S:
                raise MachineFault("The board does not answer. Check the cable.")

    def connect(self) -> Dialogue[None]:
        yield from self._ask("?")

    def admit(self, program: Program) -> Dialogue[None]:
        yield from ()  # The board has no limits of its own.

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        while advance.sent < advance.limit:
            advance.sent += 1
            yield from self._ask(program.lines[advance.sent - 1])
            advance.accepted = advance.executed = advance.sent

    def stop(self) -> Dialogue[None]:
        yield from self.lift(None)

    def locate(self) -> Dialogue[Fix]:
        yield from self._ask("?")
        return Fix(self._at_mm, None, "kept" if self._count_is_set else "unsure")

    def lift(self, level_now: float | None) -> Dialogue[None]:
        yield from self.set_pen(self._up)

    def set_pen(self, level: float) -> Dialogue[None]:
        yield from self._ask(_pen(level))

    def travel(self, board_mm: complex) -> Dialogue[None]:
        yield from self._ask(_at("M", board_mm))

    def home(self) -> Dialogue[None]:
        raise AssertionError("No Acme profile homes.")

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        yield from self._ask(_at("Z", board_mm))
        self._count_is_set = True


FAMILY = Family(".acme", encode, load, vet, remainder, AcmeDriver)


class AcmeBoard:
    """The emulator, for `--port sim`."""

    restarts_on_open = False

    def __init__(self, profile: Profile, pose: Pose) -> None:
        self.now_s, self._mm_s, self._halted = 0.0, profile.feed_mm_min / 60, False
        self._zero_mm, self._lines = pose.board_mm, Replies()
        self._rows = [(0.0, pose.board_mm, pose.level)]  # Those still to come too.
        self._answers: list[tuple[float, str]] = []

    def write(self, data: bytes, delay_s: float = 0.0) -> None:
        for numbered in self._lines.feed(data):
            number, _, line = numbered.partition(" ")
            free_s, at_mm, level = self._rows[-1]
            start_s = end_s = max(free_s, self.now_s + delay_s)
            self._rows.append((start_s, at_mm, level))
            letter = line[0] if _COMMAND.fullmatch(line) and not self._halted else None
            if letter == "M":
                to_mm = self._zero_mm + _place(line)
                end_s, at_mm = start_s + abs(to_mm - at_mm) / self._mm_s, to_mm
            elif letter == "P":
                end_s, level = start_s + _SWING_S, float(line[2:])
            elif letter == "Z":
                self._zero_mm = at_mm - _place(line)
            self._rows.append((end_s, at_mm, level))
            self._answers.append((end_s, _at(f"{number} ok", at_mm - self._zero_mm) if letter else "error"))

    def run(self, until_s: float) -> bytes:
        if self._answers and self._answers[0][0] <= until_s:
            self.now_s, answer = self._answers.pop(0)
            return f"{answer}\n".encode()
        self.now_s = max(self.now_s, until_s)
        return b""

    def motion(self) -> Floats:
        rows = np.array([(time_s, at_mm.real, at_mm.imag, level) for time_s, at_mm, level in self._rows])
        now = [np.interp(self.now_s, rows[:, 0], column) for column in rows.T[1:]]
        return np.vstack([rows[rows[:, 0] <= self.now_s], [self.now_s, *now]])

    def trip_alarm(self) -> None:
        self._halted = True


def power_up(profile: Profile, pose: Pose) -> AcmeBoard:
    return AcmeBoard(profile, pose)
