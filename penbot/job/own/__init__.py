"""What is kept in the user's own folders between runs."""
