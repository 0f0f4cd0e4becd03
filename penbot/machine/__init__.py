"""Machines as data: profiles, and the TOML files that hold them."""
