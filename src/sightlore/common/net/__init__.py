"""A polite HTTP client, for services that people share."""
