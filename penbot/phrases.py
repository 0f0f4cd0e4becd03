"""Small pieces of the sentences that users read."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Text from a file or a device, as one line that is safe on a terminal and in XML."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
