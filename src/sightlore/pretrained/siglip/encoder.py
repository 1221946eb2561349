"""Embedding crops of photos, and phrases, with SigLIP. Both are cached."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats
from sightlore.common.cache import Cache, file_digest
from sightlore.common.errors import SightloreError
from sightlore.common.files import read_json
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.media.images import PhotoInput, image_digest, open_picture
from sightlore.media.resizing import cut_patches
from sightlore.pretrained.checkpoint import Checkpoint, find_siglip
from sightlore.pretrained.runtime import OnnxModel, Run, Runtime, choose_runtime
from sightlore.pretrained.siglip import graphs

USUAL, SETTING = "google/siglip-base-patch16-224", "SIGHTLORE_SECOND_OPINION"
RECIPE = 1  # see OWL-ViT's
TEXT_LENGTH = 64  # it was trained with the padding attended to
SIDE = graphs.GRID * graphs.PATCH


class Siglip:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, reporter: Reporter) -> None:
        self._checkpoint, self._reporter = checkpoint, reporter
        self.fingerprint = f"siglip-{file_digest(checkpoint.weights_file)[:16]}"

        def model(tower: str, build: Callable[..., bytes]) -> OnnxModel:
            def graph(quantised: bool, _: Reporter) -> bytes:
                with checkpoint.weights() as weights:
                    return build(weights, quantised)

            return OnnxModel(f"{self.fingerprint}-{RECIPE}-{tower}", graph, runtime)

        self._vision, self._text = model("v", graphs.vision_graph), model("t", graphs.text_graph)

    def crops(
        self,
        photos: Sequence[PhotoInput],
        windows: Floats,
        *,
        keep: bool = True,
        label: str = "Looking again",
    ) -> Floats:
        def patches(k: int) -> dict[str, np.ndarray]:
            window = windows[k].round(2)
            needed = SIDE / max(float((window[2:] - window[:2]).min()), 0.01)
            image = open_picture(photos[k], at_least=int(needed)).pixels
            box = tuple((window * (image.size * 2)).tolist())
            crop = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box)
            return {"patches": cut_patches(crop, np.full(2, graphs.GRID), graphs.PATCH)}

        keys = [
            f"{image_digest(photo)}{window.round(2)}" if keep and isinstance(photo, Path) else None
            for photo, window in zip(photos, windows, strict=True)
        ]
        return self._embed(self._vision, keys, patches, label)

    def phrases(self, texts: Sequence[str]) -> Floats:
        def tokens(k: int) -> dict[str, np.ndarray]:
            ids = self._tokenize(re.sub(r"[^\w\s]", " ", texts[k].lower()))
            table = "text_model.embeddings.token_embedding.weight"
            return {"tokens": self._checkpoint.rows(table, ids)}

        return self._embed(self._text, list(map(ascii, texts)), tokens, "Encoding phrases")

    def _embed(
        self,
        model: OnnxModel,
        keys: Sequence[str | None],
        inputs: Callable[[int], dict[str, np.ndarray]],
        label: str,
    ) -> Floats:
        cache = Cache(f"opinions-{model.key}")
        stored = [cache.get(key) if key else None for key in keys]
        if new := [k for k, each in enumerate(stored) if each is None]:
            model.session(streams := stream_count(len(new)), self._reporter)
            run: Run = model.runner(streams)

            def embed(k: int) -> None:
                stored[k] = value = run(inputs(k))["embedding"].tobytes()
                if key := keys[k]:
                    cache.put(key, value)

            list(self._reporter.track(map_in_order(embed, new, streams), label, len(new)))
        joined = b"".join(each or b"" for each in stored)
        return np.frombuffer(joined, np.float32).reshape(-1, graphs.WIDTH)

    @cached_property
    def _tokenize(self) -> Callable[[str], list[int]]:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._checkpoint.folder / "tokenizer.json"))
        padding = read_json(self._checkpoint.folder / "tokenizer_config.json", 10**7)["pad_token"]
        tokenizer.enable_padding(length=TEXT_LENGTH, pad_id=tokenizer.token_to_id(padding))
        tokenizer.enable_truncation(TEXT_LENGTH)
        return lambda text: list(tokenizer.encode(text).ids)


def open_siglip(reporter: Reporter, loss: str = "") -> Siglip | None:
    """None if it is off, or if the usual one cannot be fetched and that only means a `loss`."""
    if (chosen := os.environ.get(SETTING)) == "off":
        return None
    try:
        checkpoint = find_siglip(chosen or USUAL, reporter)
    except SightloreError:
        if chosen:
            raise
        problem = (
            f"Cannot download {USUAL}{loss and f', so {loss}'}. "
            f"Connect and run again, or name its folder in {SETTING}."
        )
        if not loss:
            raise SightloreError(problem) from None
        reporter.note(problem)
        return None
    return Siglip(checkpoint, choose_runtime(reporter), reporter)
