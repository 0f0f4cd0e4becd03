"""Teaching a character by its control lines."""
