"""Checking a job while it runs."""
