"""`distill`: a small detector, trained on a model's boxes."""
