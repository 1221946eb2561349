"""The routes, by subject. docs/web-api.md describes them."""
