from contextlib import suppress
from typing import Annotated

from typer import Option

import penbot
from penbot.cli.messages import tell


def studio(
    *,
    http_port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help="Unless given, 8420, or any port if that is taken.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. For a tablet, this computer's address on your network.")
    ] = "127.0.0.1",
    machine: Annotated[
        list[str] | None, Option("--machine", metavar="FILE.toml", help="Also offer this machine to drive. Repeatable.")
    ] = None,
    port: Annotated[
        list[str] | None,
        Option("--port", metavar="PORT", help="Also offer this machine port, such as a network address. Repeatable."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Write, teach and drive from a browser, until Ctrl-C."""
    from penbot.studio.drive.offers import Offers
    from penbot.studio.server import Studio

    for name in machine or ():
        penbot.load_machine(name)
    served = Studio(host, http_port, Offers(tuple(machine or ()), tuple(port or ())))
    print(served.address, flush=True)
    tell("The studio is at that address. Ctrl-C ends it.")
    if not served.loopback_only:
        tell("Anyone on this network who has the address can move your machines, and nothing is encrypted.")
    with suppress(KeyboardInterrupt):
        served.serve(browser=not no_browser)
