"""One connection to an HP-GL plotter, which finds and keeps its own position."""

import numpy as np

from penbot.errors import BadInput, MachineFault
from penbot.firmware.dialogue import Advance, Dialogue, Fix
from penbot.firmware.hpgl import link as wire
from penbot.firmware.hpgl.encoder import LIFT, go_to, to_mm, to_units
from penbot.firmware.hpgl.guard import strokes_of
from penbot.firmware.hpgl.reader import Reader
from penbot.firmware.hpgl.stream import NEAR_UNITS, Stream
from penbot.firmware.program import Program
from penbot.machine.hpgl import Hpgl
from penbot.machine.profile import Profile


class HpglDriver:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._firmware = profile, profile.firmware_as(Hpgl)
        self._link = wire.HpglLink(self._firmware.baud)
        self._buffer_bytes = 0
        self._limits = [0, 0, 0, 0]
        self._holds_pen = False
        # The longest that one instruction may take: a change of pen, and a line from corner to corner.
        crossing_mm = abs(complex(profile.x.travel_mm, profile.y.travel_mm))
        self._patience_s = wire.SILENCE_S + self._firmware.pen_change_s + 60 * crossing_mm / profile.feed_mm_min

    def connect(self) -> Dialogue[None]:
        link = self._link
        state = yield from link.number(wire.CLEAR + wire.STATE)
        deadline_s = link.now_s + wire.SILENCE_S
        while state & (wire.LEVER_UP | wire.VIEWING):
            if link.now_s > deadline_s:
                raise MachineFault("The plotter is not ready. Load a sheet, lower the paper lever, and leave VIEW off.")
            yield from link.exchange()
            state = yield from link.number(wire.STATE)
        # Asking for the errors clears any that an earlier sender left.
        _, model, _, limits = yield from link.ask(b"OE;OI;OF;OH;", [1, 0, 2, 4], self._patience_s)
        model = model if isinstance(model, str) else ",".join(map(str, model))
        if model != self._firmware.model:
            raise MachineFault(
                f"The plotter says that it is a {model[:20]!a}, but {self._profile.name} is a {self._firmware.model}. "
                "Give its model, units and travel in a profile of your own."
            )
        self._limits = list(map(int, limits))
        yield from link.number(wire.LINE_ERROR)
        self._buffer_bytes = min((yield from link.number(wire.FREE_BYTES)), self._firmware.buffer_bytes)
        if self._buffer_bytes <= 0:
            raise MachineFault("The plotter says that its empty buffer has no room. Check the cable for noise.")

    def admit(self, program: Program) -> Dialogue[None]:
        yield from ()
        left, low, right, high = self._limits
        for stroke in strokes_of(program, self._profile):
            x, y = stroke.units.real, stroke.units.imag
            if x.min() < left or x.max() > right or y.min() < low or y.max() > high:
                size_mm = to_mm(np.array(complex(right - left, high - low)), self._profile)
                raise MachineFault(
                    f"The job leaves the {size_mm.real:.0f} x {size_mm.imag:.0f} mm that the plotter can reach. "
                    "Set its paper switches to the sheet's size, or use wider margins."
                )

    def run(self, program: Program, advance: Advance) -> Dialogue[None]:
        reader, places = Reader(self._profile, "The program"), []
        for line in program.lines:
            reader.read(line)
            places.append(reader.place)
        yield from self._link.exchange()  # It may have been long since the link was last told the time.
        self._holds_pen = True
        yield from Stream(self._link, program, places, advance, self._buffer_bytes, self._to_mm).run()
        self._holds_pen = advance.executed < len(program.lines)

    def stop(self) -> Dialogue[None]:
        yield from self._finish(wire.CLEAR.decode("ascii") + LIFT + "OE;")

    def locate(self) -> Dialogue[Fix]:
        units, down = yield from self._finish("")
        return Fix(self._to_mm(units), down, "kept")

    def lift(self, level_now: float | None) -> Dialogue[None]:
        yield from self._finish(LIFT)

    def set_pen(self, level: float) -> Dialogue[None]:
        yield from self._finish(LIFT if level < 0.5 else "SP1;" * (not self._holds_pen) + "PD;")

    def travel(self, board_mm: complex) -> Dialogue[None]:
        wanted = complex(to_units(np.array(board_mm), self._profile))
        reached, _ = yield from self._finish(go_to(wanted))
        if abs(reached - wanted) > NEAR_UNITS:
            raise MachineFault("The plotter didn't go where it was sent. Check its paper switches and its lever.")

    def home(self) -> Dialogue[None]:
        yield from self._finish("IN;" + go_to(0j))

    def set_position(self, board_mm: complex) -> Dialogue[None]:
        units, _ = yield from self._finish("")
        if abs(units - to_units(np.array(board_mm), self._profile)) > NEAR_UNITS:
            raise BadInput("An HP-GL plotter takes its zero from the loaded sheet. Use --origin to move the writing.")

    def _to_mm(self, units: complex) -> complex:
        return complex(to_mm(np.array(units), self._profile))

    def _finish(self, instructions: str) -> Dialogue[tuple[complex, int]]:
        return self._link.finish(instructions.encode("ascii"), self._patience_s)
