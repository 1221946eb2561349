"""LEVAN: from a word and photos with no boxes, to visual variants and a detector."""
