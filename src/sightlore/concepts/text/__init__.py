"""Phrases about a concept: from captions, from Google Books Ngrams and from a built-in list."""
