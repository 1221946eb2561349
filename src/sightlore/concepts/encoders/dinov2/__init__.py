"""DINOv2 with registers (Darcet et al. 2024), which has never seen a box, a label or a word."""
