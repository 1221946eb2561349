"""From a photo's regions to named boxes."""
