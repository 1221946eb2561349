"""A collection, encoded once."""
