"""An emulated EiBotBoard, after its command reference and the source of firmware 2.8 and 3.0."""
