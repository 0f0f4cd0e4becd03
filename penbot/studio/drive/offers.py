"""The machines, ports and rigs that a request may choose from. Each of them could otherwise be a path."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

import penbot
from penbot.studio.sentences import for_the_page

_SIMULATOR = penbot.Hookup.port


class Choice(BaseModel):
    machine: str
    port: str = _SIMULATOR
    rig: str = "ideal"
    check: Literal["none", "finish", "pause", "repair"] = "finish"

    def live_check(self) -> penbot.LiveCheck | None:
        if self.check == "none":
            return None
        return penbot.LiveCheck("pause" if self.check == "pause" else "finish", repair=self.check == "repair")


@dataclass(frozen=True)
class Offers:
    """Besides the shipped machines and the ports that are found, those that were named when the studio started."""

    named_machines: tuple[str, ...] = ()
    named_ports: tuple[str, ...] = ()

    def machine(self, name: str) -> str:
        return _offered(name, self._machine_names(), "machine")

    def hookup(self, choice: Choice) -> penbot.Hookup:
        machine = self.machine(choice.machine)
        if choice.port == _SIMULATOR:
            return penbot.Hookup(machine, rig=_offered(choice.rig, penbot.rig_names(), "fault"))
        return penbot.Hookup(machine, _offered(choice.port, self.ports(), "port"))

    def ports(self) -> dict[str, str]:
        named = {name: "named when the studio was started" for name in self.named_ports if name != _SIMULATOR}
        return named | {port.device: port.description for port in penbot.list_ports()}

    def machines(self) -> list[dict[str, Any]]:
        return [{"name": name, **_describe(name)} for name in self._machine_names()]

    def _machine_names(self) -> list[str]:
        return list(dict.fromkeys([*self.named_machines, *penbot.profile_names(), *penbot.arm_names()]))


def _offered(name: str, names: Collection[str], what: str) -> str:
    if name not in names:
        raise penbot.BadInput(f"That {what} is not on the list. Choose another.")
    return name


def _describe(name: str) -> dict[str, Any]:
    try:
        profile = penbot.load_machine(name)
        told = profile.model_dump(include={"description", "sheet_corner"})
        return told | {"profile": profile.name, "arm": penbot.Hookup(name).is_arm}
    except penbot.BadInput as error:  # One machine's damaged settings must not hide the others.
        return {"description": for_the_page(str(error)), "arm": False}
