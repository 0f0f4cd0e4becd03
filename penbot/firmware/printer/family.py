"""A printer's Family, from its dialect and its driver."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from penbot.errors import BadInput
from penbot.firmware.dialogue import Driver
from penbot.firmware.family import Family
from penbot.firmware.gcode import encoder, strokes
from penbot.firmware.printer.dialect import MODES, Dialect
from penbot.firmware.printer.guard import duration_s, first_beyond_belts, rehearse
from penbot.firmware.printer.translate import translate
from penbot.firmware.program import NO_STROKE, Program
from penbot.machine.profile import Profile
from penbot.motion.fitting import fit
from penbot.motion.plan import Plan


def printer_family(dialect_of: Callable[[Profile], Dialect], driver: Callable[[Profile], Driver]) -> Family:
    def encode(plan: Plan, profile: Profile) -> Program:
        dialect = dialect_of(profile)
        deviation_mm = dialect.planner.deviation_mm if dialect.step_lines else 0.0
        lines = dialect.adapt(fit(plan.ink, profile, arcs=False, deviation_mm=deviation_mm))
        if beyond := first_beyond_belts(np.append(lines.landing_mm, lines.end_mm), profile):
            raise BadInput(f"The ink is out of reach: {beyond[1]}. Hang the sheet higher, and give its --origin.")
        program = encoder.encode(
            plan,
            profile,
            dialect.words,
            lambda moves, _, text: duration_s(dialect, moves, text),
            profile.feed_mm_min,
            lines,
        )
        opening, plain = dialect.opening(), len(MODES) + len(dialect.words.lift(profile.pen))
        stroke = np.pad(program.stroke[plain:], (len(opening), 0), constant_values=NO_STROKE)
        return Program((*opening, *program.lines[plain:]), stroke, program.duration_s)

    def load(path: Path, profile: Profile) -> Program:
        dialect = dialect_of(profile)
        lines, numbers = zip(*translate(path, dialect), strict=True)
        program = Program(lines, np.full(len(lines), NO_STROKE), 0.0, np.array(numbers))
        try:
            rehearsal = rehearse(program, dialect)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from error
        stroke = strokes.mark_strokes(rehearsal.states(), profile)
        return replace(program, stroke=stroke, duration_s=duration_s(dialect, rehearsal.moves, lines))

    def vet(program: Program, profile: Profile) -> None:
        rehearse(program, dialect_of(profile))

    def remainder(program: Program, profile: Profile, stroke: int) -> Program:
        dialect = dialect_of(profile)
        rest = strokes.remainder(program, stroke, rehearse(program, dialect).states(), profile, dialect.words)
        return replace(rest, duration_s=duration_s(dialect, rehearse(rest, dialect).moves, rest.lines))

    return Family(".gcode", encode, load, vet, remainder, driver)
