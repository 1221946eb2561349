"""`sightlore demo`: the concept pipeline, on pictures of tangram figures."""
