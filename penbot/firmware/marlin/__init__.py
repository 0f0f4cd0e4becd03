"""Marlin, on printers and polargraphs."""
