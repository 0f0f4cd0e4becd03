"""Drawings as jobs."""
