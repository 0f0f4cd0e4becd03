"""Text from an argument, a file or stdin."""

import sys
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import read_text

_LIMIT_BYTES = 4_000_000


def given_text(text: str | None, file: Path | None) -> str:
    if file is None:
        if text is None:
            raise BadInput('There is no text: give it in quotes, as in "Hello", or name a file with -f.')
        return text
    if text is not None:
        raise BadInput("There is both a text and a file of text: give only one.")
    if str(file) != "-":
        return read_text(file, _LIMIT_BYTES)
    content = sys.stdin.buffer.read(_LIMIT_BYTES + 1) if sys.stdin else b""
    if len(content) > _LIMIT_BYTES:
        raise BadInput(f"The text on stdin is over the limit of {_LIMIT_BYTES / 1e6:g} MB. Split it up.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"The text on stdin is not UTF-8 (at byte {error.start}). Convert it to UTF-8.") from error
