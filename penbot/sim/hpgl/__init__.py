"""An emulated HP 7475A."""
