"""Templates and layouts as jobs."""
