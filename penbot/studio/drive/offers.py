"""The machines, ports and rigs that a request may choose from. Each of them could otherwise be a path."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import BaseModel

import penbot

SIMULATOR = "sim"


class Choice(BaseModel):
    machine: str
    port: str = SIMULATOR
    rig: str = "ideal"
    check: Literal["none", "finish", "pause", "repair"] = "finish"

    def hookup(self, named_ports: Sequence[str]) -> penbot.Hookup:
        machine, rig = offered(self.machine, machine_names(), "machine"), offered(self.rig, penbot.rig_names(), "fault")
        if self.port == SIMULATOR:
            return penbot.Hookup(machine, SIMULATOR, rig)
        return penbot.Hookup(machine, offered(self.port, ports(named_ports), "port"))

    def live_check(self) -> penbot.LiveCheck | None:
        if self.check == "none":
            return None
        return penbot.LiveCheck("pause" if self.check == "pause" else "finish", repair=self.check == "repair")


def offered(name: str, names: Collection[str], what: str) -> str:
    if name not in names:
        raise penbot.BadInput(f"That {what} is not on the list. Choose another.")
    return name


def ports(named: Sequence[str]) -> dict[str, str]:
    seen = {port.device: port.description for port in penbot.list_ports()}
    return {name: "named when the studio was started" for name in named if name != SIMULATOR} | seen


def machine_names() -> list[str]:
    return [*penbot.profile_names(), *penbot.arm_names()]


def machines() -> list[dict[str, Any]]:
    arms = penbot.arm_names()
    return [{"name": name, "arm": name in arms, "description": _describe(name)} for name in machine_names()]


def _describe(name: str) -> str:
    try:
        return penbot.load_machine(name).description
    except penbot.BadInput as error:  # One machine's damaged settings must not hide the others.
        return str(error)
