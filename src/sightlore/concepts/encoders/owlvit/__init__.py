"""OWL-ViT (Minderer et al. 2022), which was trained on boxes and knows words."""
