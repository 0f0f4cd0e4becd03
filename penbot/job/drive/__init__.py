"""A machine in a process of its own."""
