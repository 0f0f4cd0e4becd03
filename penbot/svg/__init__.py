"""SVG files, as a browser would show them, turned into curves."""
