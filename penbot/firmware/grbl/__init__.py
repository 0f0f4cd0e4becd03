"""GRBL and its relatives."""
