"""What Marlin and Klipper share: a 3D printer that holds a pen."""
