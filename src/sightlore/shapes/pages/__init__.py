"""Finding symbols on a page, by a detector that is trained on made-up pages."""
