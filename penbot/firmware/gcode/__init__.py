"""What all G-code firmware shares. They differ in words, which are data."""
