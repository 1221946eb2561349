"""What people read and see of a model: the atlas, drawings, JSON and similarity."""
