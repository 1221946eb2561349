"""Time `detect` beside OWL-ViT through transformers, and `learn` on photos already seen."""

import gzip
import itertools
import os
import shutil
import time
from pathlib import Path

from common import linked, parser, scratch, timed_command

import sightlore
from sightlore.cache import cache_root
from sightlore.concepts.truth import VOC_SPELLINGS, read_truth

CANDIDATES = 5000


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--photos", type=int, default=40, help="how many to detect in")
    options = arguments.parse_args()
    data = options.data
    truth = read_truth(data / "photos/voc-test")
    classes = sorted({VOC_SPELLINGS.get(b.label, b.label) for bs in truth.values() for b in bs})
    tagged, model = data / "photos/tagged", scratch()

    further_concepts(data)
    show("20 classes", timed_command("learn", *classes, "--from", tagged, "--out", model))
    show("--help", timed_command("--help"))

    cache = scratch()
    show("demo, with an empty cache", timed_command("demo", "--out", scratch(), cache=cache))
    photos = list(truth)[: options.photos]
    show("detect, one photo", timed_command("detect", model, photos[0], "--no-cache", cache=cache))
    seconds, _ = timed_command("detect", model, linked(photos), "--no-cache", cache=cache)
    os.environ["SIGHTLORE_CACHE"] = str(cache)
    rates = {"command": len(photos) / seconds, "Python": python_rate(model, photos)}
    peer = peer_rate(classes, photos)
    print(f"peer: {peer:.2f} photos a second")
    for interface, rate in rates.items():
        print(f"detect, {interface}: {rate:.2f} photos a second, {rate / peer:.1f}x the peer")


def further_concepts(data: Path) -> None:
    source = "--from", data / "photos/captioned"
    timed_command("learn", "dog", *source, "--out", scratch())  # sees every photo
    for label, arguments in {
        "a further concept": ["boy"],
        f"with {CANDIDATES} candidate phrases": ["girl", "--ngrams", many_ngrams(data, "girl")],
    }.items():
        for embedded in cache_root().glob("texts-*"):  # or a rerun would know the word already
            shutil.rmtree(embedded)
        show(label, timed_command("learn", *arguments, *source, "--out", scratch()))


def show(label: str, measured: tuple[float, float]) -> None:
    print(f"{label}: {measured[0]:.1f} s, {measured[1]:.2f} GB", flush=True)


def many_ngrams(data: Path, concept: str) -> Path:
    """Real words from the ngram file, each put before the concept."""
    with gzip.open(data / "ngrams/bigrams.csv.gz", "rt", encoding="utf-8") as lines:
        words = {w.split("_")[0].lower() for line in lines for w in line.rsplit(",", 1)[0].split()}
    real = sorted(word for word in words if word.isalpha() and len(word) > 2)
    patterns = (f"{{}}_ADJ {concept}_NOUN,1000\n", f"{concept}_NOUN {{}}_NOUN,900\n")
    file = scratch() / "ngrams.csv"
    file.write_text("".join(p.format(word) for p, word in itertools.product(patterns, real)))
    return file


def python_rate(model_path: Path, photos: list[Path]) -> float:
    model = sightlore.load(model_path)
    list(model.detect_each(photos[:8], cache=False))
    start = time.perf_counter()
    list(model.detect_each(photos, cache=False))
    return len(photos) / (time.perf_counter() - start)


def peer_rate(classes: list[str], photos: list[Path]) -> float:
    """Loading, a first photo and encoding the prompts are not counted against it."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from PIL import Image
    from transformers import OwlViTForObjectDetection, OwlViTProcessor

    name = "google/owlvit-base-patch32"
    processor = OwlViTProcessor.from_pretrained(name)
    model = OwlViTForObjectDetection.from_pretrained(name, dtype=torch.float32).eval()
    prompts = processor(text=[f"a photo of a {c}" for c in classes], return_tensors="pt")

    @torch.inference_mode()
    def detect(photo: Path) -> None:
        pixels = processor(images=Image.open(photo), return_tensors="pt")["pixel_values"]
        grid, _ = model.image_embedder(pixels)
        model.box_predictor(grid.flatten(1, 2), grid)
        model.class_predictor(grid.flatten(1, 2), queries[None])

    with torch.inference_mode():
        queries = model.owlvit.text_projection(model.owlvit.text_model(**prompts).pooler_output)
    detect(photos[0])
    start = time.perf_counter()
    for photo in photos:
        detect(photo)
    return len(photos) / (time.perf_counter() - start)


if __name__ == "__main__":
    main()
