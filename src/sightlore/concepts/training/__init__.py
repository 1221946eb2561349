"""The steps of learning, each a plain function on regions. `pipeline` puts them in order."""
