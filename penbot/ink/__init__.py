"""Ink as data: what is meant (Drawing), what was seen (Trace), their geometry and their files."""
