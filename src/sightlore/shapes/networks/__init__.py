"""The encoders. Each maps images (n, channels, side, side) to features (n, width)."""
