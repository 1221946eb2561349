"""Published transformers as ONNX graphs, for both subjects: their files, runtime and SigLIP."""
