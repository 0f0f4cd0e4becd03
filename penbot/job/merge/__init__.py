"""A piece for each row of a table."""
