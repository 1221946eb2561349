"""Folding cloth: a simulator, a policy learned by imitation, and a search for plans."""
