"""Text from an argument, a file or stdin."""

import sys
from pathlib import Path

from penbot.errors import BadInput
from penbot.files import decode_text, read_text
from penbot.page.plain_text import plain_text

_LIMIT_BYTES = 4_000_000
_DOCUMENTS = (".doc", ".docx", ".odt", ".pages", ".pdf", ".xlsx")


def given_text(text: str | None, file: Path | None) -> str:
    if file is None:
        if text is None:
            raise BadInput('There is no text: give it in quotes, as in "Hello", or name a file with -f.')
        return text
    if text is not None:
        raise BadInput("There is both a text and a file of text: give only one.")
    if file.suffix.lower() == ".svg":
        raise BadInput(f"{file} is a drawing, not a text. Use penbot plot.")
    if file.suffix.lower() in _DOCUMENTS:
        raise BadInput(f"{file} is not plain text. Save its text as a .txt file in UTF-8.")
    if str(file) != "-":
        return plain_text(read_text(file, _LIMIT_BYTES, or_utf16=True), str(file))
    content = sys.stdin.buffer.read(_LIMIT_BYTES + 1) if sys.stdin else b""
    if len(content) > _LIMIT_BYTES:
        raise BadInput(f"The text on stdin is over the limit of {_LIMIT_BYTES / 1e6:g} MB. Split it up.")
    return plain_text(decode_text(content, "The text on stdin", or_utf16=True), "The text on stdin")
