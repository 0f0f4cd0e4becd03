"""What only arms need."""
