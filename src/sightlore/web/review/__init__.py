"""Reviewing a model's collection: what is shown, what a person edits, and learning from it."""
