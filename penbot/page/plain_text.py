"""What texts and templates share as files."""

from penbot.errors import BadInput


def plain_text(text: str, name: str) -> str:
    """The text of a file, unless it is a word processor's, whose markup would be written out too."""
    if "\0" in text:
        raise BadInput(f"{name} holds NUL bytes, so it is not plain text. Save it as UTF-8.")
    if text.startswith("{\\rtf"):
        raise BadInput(f"{name} is rich text (RTF). Save it as plain text; in TextEdit, choose Make Plain Text.")
    return text.rstrip("\x1a")  # Windows' `copy` marks the end of the files that it joins.
