"""An emulated board of the GRBL family."""
