"""From a Drawing to a Plan: where the sheet lies, the strokes and travels, and arcs that follow the curves."""
