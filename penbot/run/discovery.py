"""Ports that may have a machine on them. None is opened: opening one can restart a printer that is at work."""

from dataclasses import dataclass
from pathlib import Path

from serial.tools.list_ports import comports

from penbot.machine.calibration import Machine
from penbot.phrases import printable

_GCODE = ("grbl", "marlin")
_ADAPTER = "a USB serial adapter", (*_GCODE, "hpgl", "feetech", "dobot")
# By USB vendor and product, or by vendor alone: what it is, and the kinds of firmware that may be behind it.
_DEVICES: dict[tuple[int, int | None], tuple[str, tuple[str, ...]]] = {
    (0x04D8, 0xFD92): ("an EiBotBoard (AxiDraw, NextDraw)", ("ebb",)),
    (0x1A86, 0x7523): ("a CH340 (iDraw 2, Ender-3, many GRBL boards)", _ADAPTER[1]),
    (0x1A86, 0x8040): ("an iDraw 2", ("grbl",)),
    (0x2341, None): ("an Arduino", _GCODE),
    (0x2A03, None): ("an Arduino", _GCODE),
    (0x303A, None): ("an ESP32", ("grbl",)),
    (0x2E8A, None): ("a Raspberry Pi Pico", ("grbl",)),
    (0x0483, 0x5740): ("an STM32 board", (*_GCODE, "dexarm")),
    (0x1D50, 0x6029): ("a Marlin board", ("marlin",)),
    (0x1D50, 0x614E): ("a Klipper board, which only Klipper's host program may use", ()),
    **dict.fromkeys([(0x0403, None), (0x067B, None), (0x10C4, None), (0x1A86, None)], _ADAPTER),
}
_KLIPPER_TERMINALS = ("/tmp/printer", "~/printer_data/comms/klippy.serial")


@dataclass(frozen=True)
class SeenPort:
    device: str
    description: str
    firmware: tuple[str, ...]  # The kinds that are likely there.


def list_ports(profile: Machine | None = None) -> list[SeenPort]:
    """Every USB serial port and Klipper terminal, or those that are likely for one machine."""
    seen = []
    for port in sorted(comports(), key=lambda port: port.device):
        if port.vid is not None:
            known = _DEVICES.get((port.vid, port.pid)) or _DEVICES.get((port.vid, None))
            name = printable(port.description)
            seen.append(SeenPort(port.device, *(known or (f"an unknown USB device, {name}", ()))))
    for path in (Path(name).expanduser() for name in _KLIPPER_TERMINALS):
        if path.is_char_device():
            seen.append(SeenPort(str(path), "Klipper's host program", ("klipper",)))
    return [port for port in seen if profile is None or profile.firmware.kind in port.firmware]
