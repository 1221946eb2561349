"""OWL-ViT B/32 as people run it today. Loading and encoding the prompts are not counted."""

import os
from collections.abc import Callable
from pathlib import Path

import torch
from common import scratch
from PIL import Image

from sightlore.common.parallel import core_count
from sightlore.pretrained.runtime import CPU_FLOAT, open_session

NAME = "google/owlvit-base-patch32"
PEERS = ("fp32", "bf16", "export")


class Detector(torch.nn.Module):
    def __init__(self, model, prompts):
        super().__init__()
        self.model = model
        text = model.owlvit.text_projection(model.owlvit.text_model(**prompts).pooler_output)
        self.queries = torch.nn.Buffer(text.detach()[None])

    def forward(self, pixels):
        grid, _ = self.model.image_embedder(pixels)
        boxes = self.model.box_predictor(grid.flatten(1, 2), grid)
        return boxes, self.model.class_predictor(grid.flatten(1, 2), self.queries)[0]


def open_peer(kind: str, classes: list[str]) -> Callable[[Path], object]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers import OwlViTForObjectDetection, OwlViTProcessor

    dtype = torch.bfloat16 if kind == "bf16" else torch.float32
    processor = OwlViTProcessor.from_pretrained(NAME)
    prompts = processor(text=[f"a photo of a {c}" for c in classes], return_tensors="pt")
    detector = Detector(OwlViTForObjectDetection.from_pretrained(NAME, dtype=dtype), prompts).eval()

    def pixels(photo):
        return processor(images=Image.open(photo), return_tensors="pt")["pixel_values"].to(dtype)

    if kind != "export":
        return torch.inference_mode()(lambda photo: detector(pixels(photo)))
    file, example = scratch() / "peer.onnx", (torch.zeros(1, 3, 768, 768),)
    torch.onnx.export(detector, example, file, external_data=False, verbose=False)
    session = open_session(file.read_bytes(), CPU_FLOAT, core_count())
    return lambda photo: session.run(None, {"pixels": pixels(photo).numpy()})
