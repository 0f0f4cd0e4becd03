"""Text on sheets: what the characters are, where lines break, and how a page of writing drifts."""
