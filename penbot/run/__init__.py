"""Transports, and the streamer that runs a protocol over one."""
