from penbot.firmware.dialogue import Driver
from penbot.firmware.family import Family
from penbot.firmware.grbl.encoder import encode, encode_pages
from penbot.firmware.grbl.guard import vet
from penbot.firmware.grbl.programs import load_gcode, remainder
from penbot.machine.profile import Profile


def _driver(profile: Profile) -> Driver:
    from penbot.firmware.grbl.driver import GrblDriver  # Writing a file needs none of it.

    return GrblDriver(profile)


FAMILY = Family(".gcode", encode, load_gcode, vet, remainder, _driver, encode_pages)
