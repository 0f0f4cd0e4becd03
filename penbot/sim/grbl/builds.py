"""What each of GRBL's relatives says and does differently, from its source or from its owners' reports."""

from dataclasses import dataclass

from penbot.machine.grbl import Variant


@dataclass(frozen=True)
class Build:
    banner: str
    info: tuple[str, ...]  # The reply to `$I`. `{}` stands for the C of a CoreXY build.
    receive_bytes: int = 128
    line_characters: int = 79
    restarts_on_open: bool = True
    listed: frozenset[int] | None = None  # The settings that `$$` shows, if not all.
    old_words: bool = False  # Errors, alarms and reports as in GRBL 0.9, and no real-time bytes above 127.
    servo_levels: int = 0  # Of an output that is a servo's pulse, which goes on through a reset.
    sticky_errors: bool = False
    report_s: float = 0.0  # Between the reports that it sends unasked while it moves.
    version: str = ""  # The reply to `v`.
    starts_locked: bool = True  # If homing is on.
    zero_at_home: bool = False


_AXES = [first + axis for first in (100, 110, 120, 130) for axis in range(3)]
BUILDS: dict[Variant, Build] = {
    "1.1": Build("Grbl 1.1h ['$' for help]", ("[VER:1.1h.20190830:]", "[OPT:V{},15,128]")),
    "0.9-servo": Build(
        "Grbl 0.9i ['$' for help]",
        ("[0.9i.20150620:]",),
        listed=frozenset([*range(28), *_AXES]),
        old_words=True,
        servo_levels=18,
    ),
    "grblhal": Build(
        "GrblHAL 1.1f ['$' or '$HELP' for help]",
        ("[VER:1.1f.20240402:]", "[OPT:VN{}S,100,1024,3,0]", "[AXS:3:XYZ]", "[NEWOPT:ENUMS,RT+]", "[FIRMWARE:grblHAL]"),
        receive_bytes=1024,
        line_characters=255,
        restarts_on_open=False,
        sticky_errors=True,
    ),
    "fluidnc": Build(
        "Grbl 3.9 [FluidNC v3.9.1 (wifi) '$' for help]",
        ("[VER:3.9 FluidNC v3.9.1:]", "[OPT:PHS]", "[MSG:Machine: Plotter]"),
        receive_bytes=256,
        line_characters=255,
        listed=frozenset([10, 13, 20, 21, 22, 23, 30, 32, *_AXES]),
        report_s=0.25,
    ),
    "drawcore": Build(
        "Grbl 1.1h DrawCore V2.09 ['$' for help]",
        ("[VER:1.1h.20190825:]", "[OPT:VZHDL,15,128]"),
        version="DrawCore V2.09.20230318",
        starts_locked=False,
        zero_at_home=True,
    ),
}
