"""The web app and its JSON API. It parses, calls the library and answers."""
