from penbot.firmware.marlin.dialect import dialect_of
from penbot.firmware.marlin.driver import MarlinDriver
from penbot.firmware.printer.family import printer_family

FAMILY = printer_family(dialect_of, MarlinDriver)
