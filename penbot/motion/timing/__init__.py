"""Timing for machines that leave it to the host: the quickest way along a path, under a list of limits."""
