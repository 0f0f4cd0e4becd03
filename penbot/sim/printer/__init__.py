"""What the emulators of Marlin and Klipper share."""
