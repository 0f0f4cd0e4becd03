"""Files of commands for a firmware, from any program."""

from pathlib import Path

from penbot.files import read_bytes

_LIMIT_BYTES = 20_000_000
NOT_UTF_8 = "\ufffd"


def read_program(path: Path) -> str:
    """Comments come in any encoding, so a byte that is not UTF-8 is left as NOT_UTF_8, for the parser to refuse."""
    return read_bytes(path, _LIMIT_BYTES).decode("utf-8-sig", errors="replace")
