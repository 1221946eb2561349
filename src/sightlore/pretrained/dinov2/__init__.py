"""DINOv2: features of every patch, learned with no label or word."""
