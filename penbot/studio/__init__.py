"""The browser page: a thin front to the Python API."""
