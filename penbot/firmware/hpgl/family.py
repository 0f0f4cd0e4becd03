from penbot.firmware.family import Family
from penbot.firmware.hpgl.driver import HpglDriver
from penbot.firmware.hpgl.encoder import encode
from penbot.firmware.hpgl.guard import load, remainder, vet

FAMILY = Family(".hpgl", encode, load, vet, remainder, HpglDriver)
