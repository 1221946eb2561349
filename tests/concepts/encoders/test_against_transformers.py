"""The graphs are built by hand from published weights, so their publishers' code is the judge."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from real_encoders import QUIET, real_encoder
from skimage import data

from sightlore.common.arrays import unit
from sightlore.common.boxes import iou
from sightlore.concepts.encoders.owlvit.text_tower import MAX_TOKENS
from sightlore.concepts.encoders.owlvit.tokenizer import clip_tokenizer
from sightlore.concepts.features.extraction import encode_photo
from sightlore.media.images import open_picture
from sightlore.media.resizing import cut_patches
from sightlore.pretrained.checkpoint import find_checkpoint
from sightlore.pretrained.runtime import CPU_FLOAT, open_session

pytestmark = pytest.mark.usefixtures("real_cache")
PHOTO = Image.fromarray(data.astronaut())
NOUNS = ["person", "flag", "helmet", "toy rocket"]
TEXTS = [
    "a photo of a dog",
    "A  Photo of THE fire-truck's 1920s ladder!",
    "café crème, naïve 猫 🐈",
    "it'll be a very long sentence " * 5,
]


@pytest.fixture(scope="module")
def owlvit():
    folder = find_checkpoint("owlvit", QUIET).folder
    model = transformers.OwlViTForObjectDetection.from_pretrained(folder).eval()
    return folder, model, transformers.CLIPTokenizer.from_pretrained(folder)


def standardised(image, mean, std):
    return torch.tensor((np.asarray(image) / 255 - mean) / std).float().permute(2, 0, 1)[None]


@pytest.fixture(scope="module")
def published(owlvit):
    _, model, tokenizer = owlvit
    image = PHOTO.resize((768, 768), Image.Resampling.BICUBIC)
    constants = transformers.image_utils
    pixels = standardised(image, constants.OPENAI_CLIP_MEAN, constants.OPENAI_CLIP_STD)
    prompts = tokenizer([f"a {noun}" for noun in NOUNS], padding=True, return_tensors="pt")
    with torch.inference_mode():
        out = model(pixel_values=pixels, **prompts)
    return out.pred_boxes[0].numpy(), out.logits[0].numpy(), out.text_embeds[0].numpy()


@pytest.mark.parametrize("text", TEXTS)
def test_the_tokenizer(owlvit, text):
    folder, _, tokenizer = owlvit
    theirs = tokenizer(text, truncation=True, max_length=MAX_TOKENS)["input_ids"]
    assert clip_tokenizer(folder, MAX_TOKENS).encode(text).ids == theirs


def test_owlvits_text_tower(published):
    ours = real_encoder().queries(NOUNS, quick=True).weight[: published[2].shape[1]].T
    assert ours == pytest.approx(unit(published[2]), abs=1e-4)


def test_owlvits_vision_graph_with_no_short_cut(published, monkeypatch):
    monkeypatch.setattr("sightlore.concepts.encoders.owlvit.graphs.LATE_TOKENS", 576)
    session = open_session(real_encoder()._graph(False, QUIET), CPU_FLOAT, 2)
    inputs = {"patches": cut_patches(PHOTO, np.array([24, 24]), 32), "cells": np.arange(576)}
    boxes, embeddings, shift, scale = session.run(["boxes", "embeddings", "shift", "scale"], inputs)
    their_boxes, their_logits, texts = published
    order = abs(their_boxes[:, None] - boxes).sum(axis=2).argmin(axis=1)  # ours go by attention
    assert boxes[order] == pytest.approx(their_boxes, abs=2e-3)
    assert ((embeddings @ unit(texts).T + shift) * scale)[order] == pytest.approx(
        their_logits, abs=0.02
    )


def test_owlvit_as_shipped_finds_the_same_things(published):
    """With fewer patches, fewer late tokens and 8-bit products."""
    their_boxes, their_logits, _ = published
    encoder = real_encoder()
    regions = encode_photo(PHOTO, encoder, 1).regions
    logits = regions.logits(encoder.queries(NOUNS, quick=True))
    for k in range(len(NOUNS)):
        centre, size = their_boxes[their_logits[:, k].argmax()].reshape(2, 2)
        theirs = np.append(centre - size / 2, centre + size / 2).clip(0, 1)
        assert iou(theirs[None], regions.boxes)[0, logits[:, k].argmax()] > 0.7, NOUNS[k]


@pytest.mark.parametrize(("runtime", "least_cosine"), [("cpu-float", 0.999), ("cpu", 0.95)])
def test_dinov2(monkeypatch, runtime, least_cosine):
    monkeypatch.setenv("SIGHTLORE_RUNTIME", runtime)
    checkpoint = find_checkpoint("dinov2", QUIET)
    encoder = type(real_encoder("dinov2"))(
        checkpoint, real_encoder("dinov2").network._runtime, False
    )
    encoder._patches = 37 * 37  # the published grid, whose positions need no resizing
    image = PHOTO.resize((518, 518), Image.Resampling.BICUBIC)
    ours = encoder.encode(open_picture(image), streams=1)
    model, constants = (
        transformers.AutoModel.from_pretrained(checkpoint.folder),
        transformers.image_utils,
    )
    with torch.inference_mode():
        pixels = standardised(
            image, constants.IMAGENET_DEFAULT_MEAN, constants.IMAGENET_DEFAULT_STD
        )
        theirs = unit(model(pixels).last_hidden_state[0].numpy())
    assert (unit(ours.tokens) * theirs[-37 * 37 :]).sum(axis=1).mean() > least_cosine
    assert unit(ours.scene) @ theirs[0] > least_cosine
