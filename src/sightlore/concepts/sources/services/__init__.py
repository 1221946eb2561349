"""Image search services. Each turns words into pages of hits."""
