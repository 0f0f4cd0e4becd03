import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.messages import Results
from penbot.cli.running import find_port
from penbot.cli.terminal import open_terminal

if TYPE_CHECKING:
    from penbot.job.arm.calibrating import ArmCalibration
    from penbot.machine.profile import Profile


def calibrate(
    *,
    machine: Annotated[str, Option(metavar="NAME|FILE", help="The machine's profile.")],
    port: Annotated[str | None, Option("--port", metavar="PORT", help=options.PORT_HELP)] = None,
    only: Annotated[Literal["heights", "axes", "sheet"] | None, Option(help="Do one part alone.")] = None,
    touches: Annotated[Path | None, Option(metavar="FILE", help="An arm's touched joint angles, as CSV.")] = None,
    carriage: options.CarriageOption = None,
    forget: Annotated[bool, Option("--forget", help="Drop all that is stored for the machine.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find and store a plotter's pen heights and axes, or an arm's pen tip and sheet."""
    from penbot.machine.arm.loading import is_arm
    from penbot.machine.calibration import heights

    results = Results(as_json)
    if forget:
        penbot.forget_calibration(machine)
        results.say(f"Nothing is now stored for {machine}.")
    elif is_arm(machine):
        if only not in (None, "sheet") or carriage:
            raise penbot.BadInput(
                "An arm has no carriage, heights or axes to find. Give --only sheet, or neither option."
            )
        _report(_touch_off(machine, port, touches, tip=only is None), results)
    else:
        if only == "sheet" or touches:
            name = penbot.load_machine(machine).name
            raise penbot.BadInput(f"--touches and --only sheet are for arms, and {name} is a plotter. Drop them.")
        profile = _calibrate_plotter(machine, port, only, carriage)
        results.figures = {"pen_levels": profile.pen.levels, "axes": profile.axes}
        results.say(f"{profile.name} now uses {heights(profile)}, and axes {profile.axes}.")
    results.finish()


def _touch_off(machine: str, port: str | None, touches: Path | None, *, tip: bool) -> "ArmCalibration":
    from penbot.job.arm.calibrating import calibrate_arm, calibrate_arm_from
    from penbot.machine.arm.loading import load_arm

    if touches is not None:
        if port is not None or not tip:
            raise penbot.BadInput(
                "--touches moves nothing, and finds what the file has rows for. Drop --port and --only."
            )
        return calibrate_arm_from(touches, machine=machine)
    with open_terminal() as terminal:
        if port is None or terminal.operator is None:
            raise penbot.BadInput("Calibrating needs --port, and a terminal to ask at. A script can give --touches.")
        port = find_port(port, load_arm(machine), terminal)
        return calibrate_arm(port, machine=machine, operator=terminal, tip=tip)


def _report(found: "ArmCalibration", results: Results) -> None:
    profile, desk = found.profile, found.profile.desk
    tilt_deg = math.degrees(math.acos(max(min(desk.axes[2, 2], 1), -1)))
    results.figures = {"tool": profile.tool.model_dump(), "desk": desk.model_dump(), "tilt_deg": tilt_deg}
    results.figures |= {key: getattr(found, key) for key in ("tip_residual_mm", "sheet_residual_mm", "stored")}
    how = "as the profile has it" if found.tip_residual_mm is None else f"residual {found.tip_residual_mm:.2f} mm"
    results.say(f"Pen tip: {_place(profile.tool.tip_mm)} from the flange; {how}.")
    results.say(
        f"Sheet: corner at {_place(desk.zero_mm)}, tilted {tilt_deg:.1f}°; residual {found.sheet_residual_mm:.2f} mm."
    )
    stored = f"Stored for {profile.name}. Its next job on a real port is first written in the air."
    results.say(stored if found.stored else "Nothing was stored, since no real desk was touched.")


def _place(at_mm: tuple[float, float, float]) -> str:
    return " ".join(f"{axis}{value:z.2f}" for axis, value in zip("XYZ", at_mm, strict=True))


def _calibrate_plotter(machine: str, port: str | None, only: str | None, carriage: str | None) -> "Profile":
    with open_terminal() as terminal:
        if port is None or terminal.operator is None:
            raise penbot.BadInput(
                "Calibrating needs --port, and a terminal to ask at. A script can state pen heights and axes "
                "in a profile of its own."
            )
        return penbot.calibrate(
            find_port(port, penbot.load_machine(machine), terminal),
            machine=machine,
            operator=terminal,
            heights=only != "axes",
            axes=only != "heights",
            carriage=options.given_answers(carriage=carriage)["carriage"],
        )
