"""Puts the stages together. `penbot` exports the public names."""
