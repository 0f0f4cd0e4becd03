from penbot.firmware.ebb.driver import EbbDriver
from penbot.firmware.ebb.encoder import encode, remainder
from penbot.firmware.ebb.files import load_ebb
from penbot.firmware.ebb.guard import vet
from penbot.firmware.family import Family

FAMILY = Family(".ebb", encode, load_ebb, vet, remainder, EbbDriver)
