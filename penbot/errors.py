"""Errors that a user can act on. Each message is a sentence with the cause and the remedy."""


class PenbotError(Exception):
    """Base of every error that penbot raises on purpose."""


class BadInput(PenbotError):
    """The text, a file or an option is wrong. Nothing has moved."""


class MachineFault(PenbotError):
    """The machine or the link to it failed."""
