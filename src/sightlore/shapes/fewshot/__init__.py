"""Recognising symbols, glyphs and icons from a few examples."""
