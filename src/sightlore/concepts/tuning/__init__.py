"""Training the ensemble on a person's boxes and on unboxed photos. `run.py` has the outline."""
