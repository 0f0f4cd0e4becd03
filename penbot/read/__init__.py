"""Readers: from ink to the characters that it shows."""
