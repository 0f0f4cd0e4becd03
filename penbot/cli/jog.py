from typing import Annotated

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results, tell
from penbot.cli.running import find_port
from penbot.cli.terminal import Terminal, open_terminal

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_STEPS_MM = {"1": 0.1, "2": 1.0, "3": 10.0, "4": 50.0}
_KEYS = """\
Arrows move; 1, 2, 3 and 4 choose steps of 0.1, 1, 10 and 50 mm. u lifts the pen and d lowers it.
h homes. o stores this place as the sheet's corner. z takes it as the board's zero. q or Enter ends."""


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
    from penbot.run.position import require_reach

    profile, results = penbot.load_machine(machine), Results(as_json)
    to_mm, by_mm = options.point_mm(to, "place"), options.point_mm(by, "move")
    if to_mm:
        require_reach(to_mm, profile)
    scripted = home or to_mm or by_mm or set_zero or set_origin or down is not None
    with open_terminal() as terminal:
        if not scripted and terminal.operator is None:
            raise penbot.BadInput("Jogging by keys needs a terminal. In a script, give --to, --by, --home or --up.")
        port = find_port(port, profile, terminal)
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
            if (origin_mm := penbot.load_machine(machine).origin_mm) != profile.origin_mm or set_origin:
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
