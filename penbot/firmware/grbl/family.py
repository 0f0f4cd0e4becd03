from penbot.firmware.family import Family
from penbot.firmware.grbl.driver import GrblDriver
from penbot.firmware.grbl.encoder import encode
from penbot.firmware.grbl.guard import vet
from penbot.firmware.grbl.programs import load_gcode, remainder

FAMILY = Family(".gcode", encode, load_gcode, vet, remainder, GrblDriver)
