"""Emulated boards that see only bytes, the mechanics that they move, and the paper under the pen."""
