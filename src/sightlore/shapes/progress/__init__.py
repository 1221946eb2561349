"""How finished something is, learned from a few demonstrations."""
