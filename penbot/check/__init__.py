"""What was written against what was meant."""
