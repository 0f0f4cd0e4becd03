from typing import Annotated, Literal

from typer import Option

import penbot
from penbot.cli import options
from penbot.cli.running import find_port
from penbot.cli.terminal import open_terminal


def calibrate(
    *,
    machine: Annotated[str, Option(metavar="NAME|FILE", help="The machine's profile.")],
    port: Annotated[str | None, Option("--port", metavar="PORT", help=options.PORT_HELP)] = None,
    only: Annotated[Literal["heights", "axes"] | None, Option(help="Do one part alone.")] = None,
    carriage: options.CarriageOption = None,
    forget: Annotated[bool, Option("--forget", help="Drop all that is stored for the machine.")] = False,
) -> None:
    """Find the pen's heights, and correct mirrored or swapped axes. Both are stored."""
    from penbot.machine.calibration import heights

    if forget:
        penbot.forget_calibration(machine)
        print(f"Nothing is now stored for {machine}.")
        return
    with open_terminal() as terminal:
        if port is None or terminal.operator is None:
            raise penbot.BadInput(
                "Calibrating needs --port, and a terminal to ask at. A script can state pen heights and axes "
                "in a profile of its own."
            )
        profile = penbot.calibrate(
            find_port(port, penbot.load_machine(machine), terminal),
            machine=machine,
            operator=terminal,
            heights=only != "axes",
            axes=only != "heights",
            carriage=options.given_answers(carriage=carriage)["carriage"],
        )
    print(f"{profile.name} now uses {heights(profile)}, and axes {profile.axes}.")
