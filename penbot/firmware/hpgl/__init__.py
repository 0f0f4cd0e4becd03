"""HP-GL plotters on a serial line."""
