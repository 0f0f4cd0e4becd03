"""GRBL 1.1's replies, as version 0.9 puts them."""

import re

_ERRORS = {
    1: "Expected command letter",
    2: "Bad number format",
    3: "Invalid statement",
    4: "Value < 0",
    5: "Setting disabled",
    6: "Value < 3 usec",
    8: "Not idle",
    9: "Alarm lock",
    10: "Homing not enabled",
    11: "Line overflow",
    20: "Unsupported command",
    21: "Modal group violation",
    22: "Undefined feed rate",
}
_ALARMS = {1: "Hard limit", 2: "Soft limit", 3: "Abort during cycle"}


def in_old_words(line: str) -> str:
    kind, _, code = line.partition(":")
    if kind == "error":
        return f"error: {_ERRORS.get(int(code), f'Invalid gcode ID:{code}')}"
    if kind == "ALARM":
        return f"ALARM: {_ALARMS[int(code)]}"
    if kind in ("[MSG", "[GC"):
        return "[" + re.sub(r" ([FS]\d+)", r" \1.", re.sub(r"G94", "G94 M0", code))
    return f"{line} (a description)" if re.fullmatch(r"\$\d+=.*", line) else line
