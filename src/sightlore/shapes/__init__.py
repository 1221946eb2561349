"""Learning from a few drawings or demonstrations, after pre-training on tangrams."""
