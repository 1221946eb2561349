"""Taking a model elsewhere: its boxed photos as a dataset, or its detector as one ONNX file."""
