from typing import TYPE_CHECKING, Annotated

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results, tell
from penbot.cli.running import find_port
from penbot.cli.terminal import Terminal, open_terminal

if TYPE_CHECKING:
    from penbot.job.arm.jogging import ArmJogger

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_STEPS_MM = {"1": 0.1, "2": 1.0, "3": 10.0, "4": 50.0}
_KEYS = """\
Arrows move; 1, 2, 3 and 4 choose steps of 0.1, 1, 10 and 50 mm. u lifts the pen and d lowers it.
h homes. o stores this place as the sheet's corner. z takes it as the board's zero. q or Enter ends."""
_ARM_KEYS = """\
Arrows move over the sheet; 1, 2, 3 and 4 choose steps of 0.1, 1, 10 and 50 mm. u lifts the pen and d brings it close.
h goes to the ready pose. o stores this place as the sheet's corner. q or Enter ends."""


def jog(
    *,
    port: Annotated[str, Option("--port", metavar="PORT", help=options.PORT_HELP)],
    machine: options.Machine = None,
    home: Annotated[bool, Option("--home", help="First home or, with no switches, go back to zero.")] = False,
    to: Annotated[str | None, Option(metavar="X,Y", help="Go to this place.")] = None,
    by: Annotated[str | None, Option(metavar="X,Y", help="Then move this far: right, and away from you.")] = None,
    set_zero: Annotated[bool, Option("--set-zero", help="Take the place reached as the board's zero.")] = False,
    set_origin: Annotated[bool, Option("--set-origin", help="Store the place reached as the sheet's corner.")] = False,
    down: Annotated[bool | None, Option("--down/--up", help="Leave the pen lowered, or lifted.")] = None,
    given: Annotated[options.Given, options.Group(options.given_answers)],
    as_json: options.Json = False,
) -> None:
    """Move the pen, home, and set the origin: by keys, or by these options in this order."""
    from penbot.machine.arm.profile import ArmProfile
    from penbot.machine.calibration import load_plotter
    from penbot.run.position import require_reach

    profile, results = penbot.load_machine(machine), Results(as_json)
    to_mm, by_mm = options.point_mm(to, "place"), options.point_mm(by, "move")
    if not isinstance(profile, ArmProfile):
        if to_mm:
            require_reach(to_mm, profile)
    elif set_zero or given["carriage"]:
        raise penbot.BadInput("An arm's encoders know where it is. Drop --set-zero and --carriage.")
    scripted = home or to_mm or by_mm or set_zero or set_origin or down is not None
    with open_terminal() as terminal:
        if not scripted and terminal.operator is None:
            raise penbot.BadInput("Jogging by keys needs a terminal. In a script, give --to, --by, --home or --up.")
        port = find_port(port, profile, terminal)
        if isinstance(profile, ArmProfile):
            from penbot.job.arm.jogging import jog_arm

            assert machine is not None
            with jog_arm(port, machine=machine, operator=terminal.operator, yes=given["yes"]) as arm:
                if not scripted:
                    _arm_by_keys(arm, terminal)
                if home:
                    arm.home()
                if to_mm:
                    arm.move_to(*to_mm)
                if by_mm:
                    arm.move_by(*by_mm)
                if set_origin:
                    arm.set_origin()
                    results.say("Stored this place as the sheet's bottom left corner.")
                if down is not None:
                    (arm.lower if down else arm.lift)()
                x_mm, y_mm, height_mm = arm.position_mm
            results.figures |= {"position_mm": [x_mm, y_mm], "height_mm": height_mm, "pen_down": False}
            results.say(f"At X{x_mm:g} Y{y_mm:g}, with the pen {height_mm:g} mm over the paper.")
            results.finish()
            return
        with penbot.jog(port, machine=machine, operator=terminal.operator, **given) as jogger:
            if not scripted:
                _by_keys(jogger, terminal)
            if home:
                jogger.home()
            if to_mm:
                jogger.move_to(*to_mm)
            if by_mm:
                jogger.move_by(*by_mm)
            if set_zero:
                jogger.set_zero()
            if set_origin:
                jogger.set_origin()
            if (origin_mm := load_plotter(machine).origin_mm) != profile.origin_mm or set_origin:
                corner = profile.sheet_corner.replace("-", " ")
                results.say(f"Stored X{origin_mm[0]:g} Y{origin_mm[1]:g} as the sheet's {corner} corner.")
                if not profile.homes and not down:
                    jogger.home()  # A board that restarts when its port next opens then takes the right zero.
            if down:
                jogger.lower()
    x_mm, y_mm = jogger.position_mm
    results.figures |= {"position_mm": [x_mm, y_mm], "pen_down": jogger.pen_down, "origin_mm": origin_mm}
    results.say(f"At X{x_mm:g} Y{y_mm:g}, with the pen {'down' if jogger.pen_down else 'up'}.")
    results.finish()


def _by_keys(jogger: "penbot.Jogger", terminal: Terminal) -> None:
    actions = {"u": jogger.lift, "d": jogger.lower, "h": jogger.home, "o": jogger.set_origin, "z": jogger.set_zero}
    step_mm, travel_mm = 1.0, (jogger.profile.x.travel_mm, jogger.profile.y.travel_mm)
    tell(_KEYS)
    while True:
        x_mm, y_mm = jogger.position_mm
        key = terminal.key(f"X{x_mm:g} Y{y_mm:g}, pen {'down' if jogger.pen_down else 'up'}, step {step_mm:g} mm")
        step_mm = _STEPS_MM.get(key, step_mm)
        try:
            if key in _WAYS:
                axes = zip(jogger.position_mm, _WAYS[key], travel_mm, strict=True)
                jogger.move_to(*(round(min(max(at + way * step_mm, 0), most), 6) for at, way, most in axes))
            elif key in actions:
                actions[key]()
        except penbot.BadInput as error:
            tell(f"\n{error}")
        if key in ("q", "enter"):
            terminal.settle()
            jogger.lift()
            return


def _arm_by_keys(arm: "ArmJogger", terminal: Terminal) -> None:
    actions, step_mm, key = {"u": arm.lift, "d": arm.lower, "h": arm.home, "o": arm.set_origin}, 1.0, ""
    tell(_ARM_KEYS)
    while key not in ("q", "enter"):
        x_mm, y_mm, height_mm = arm.position_mm
        key = terminal.key(f"X{x_mm:z.1f} Y{y_mm:z.1f}, height {height_mm:z.1f}, step {step_mm:g} mm")
        step_mm = _STEPS_MM.get(key, step_mm)
        try:
            if key in _WAYS:
                arm.move_by(*(way * step_mm for way in _WAYS[key]))
            elif key in actions:
                actions[key]()
        except penbot.BadInput as error:
            tell(f"\n{error}")
    terminal.settle()
