"""PyTorch parts that both subjects use: devices, layers, ResNet-18, training and export."""
