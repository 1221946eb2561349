"""The steps of learning, each a plain function on regions. `concepts.pipeline` has their order."""
