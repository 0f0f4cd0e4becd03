from penbot.firmware.klipper.dialect import dialect_of
from penbot.firmware.klipper.driver import KlipperDriver
from penbot.firmware.printer.family import printer_family

FAMILY = printer_family(dialect_of, KlipperDriver)
