"""Klipper, through its host program's pseudo-terminal."""
