"""OWL-ViT and DINOv2 as encoders, each rebuilt as an ONNX graph from its published weights."""
