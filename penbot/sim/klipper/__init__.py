"""An emulated Klipper host with its printer."""
