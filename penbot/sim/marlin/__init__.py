"""An emulated Marlin board."""
