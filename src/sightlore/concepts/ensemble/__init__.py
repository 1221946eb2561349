"""What boxes tune: a head on OWL-ViT's tokens and a dense network, fused over tiles."""
