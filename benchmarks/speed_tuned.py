"""A tuned model's and a small one's features, timed through each interface."""

import shutil
from functools import partial
from pathlib import Path

import cv2
from common import parser, scratch, seconds, served, timed_command
from domains import QUIET, Domain
from PIL import Image

import sightlore
from sightlore.common.parallel import map_in_order

LARGE_PHOTOS, FRAMES = 6, 100


def detecting(model: Path, inputs: dict[str, list[Path]], request) -> None:
    loaded = sightlore.load(model, reporter=QUIET)

    def in_python(photos):
        return list(loaded.detect_each(photos, cache=False))

    def on_the_web(photos):
        post = partial(request, f"models/{model.name}/detect")
        return list(map_in_order(post, map(Path.read_bytes, photos), 2))

    for title, photos in inputs.items():
        if len(photos) == 1:
            in_python(photos), on_the_web(photos)
        command = timed_command("detect", model, *photos, "--no-cache")[0]
        row(
            f"`detect`, {model.name}, {title}",
            command,
            seconds(in_python, photos),
            seconds(on_the_web, photos),
        )


def tracking(model: Path, clip: Path) -> None:
    loaded = sightlore.load(model, reporter=QUIET)
    row(
        f"`detect --track`, {model.name}, {FRAMES} frames",
        timed_command("detect", model, clip, "--track")[0],
        seconds(lambda: list(loaded.detect_each(clip, track=True))),
    )


def correcting(model: Path, domain: Domain) -> None:
    row("`review`", timed_command("review", model)[0], seconds(sightlore.review, model))
    boxes = domain.boxes_of(sorted(domain.true.keys() - domain.few)[:10])
    options = {"boxes": boxes, "photos": domain.photos, "quick": True, "reporter": QUIET}
    arguments = "--boxes", boxes, "--photos", domain.photos, "--quick", "--out", scratch()
    row(
        "`revise --quick`, 10 more photos",
        timed_command("revise", model, *arguments)[0],
        seconds(sightlore.revise, model, out=scratch(), **options),
    )


def exporting(model: Path) -> None:
    row(
        f"`export` as onnx, {model.name}",
        timed_command("export", model, "--format", "onnx", "--out", scratch() / "m.onnx")[0],
        seconds(sightlore.export, model, "onnx", scratch() / "m.onnx", reporter=QUIET),
    )


def panned(photo: Path) -> Path:
    pixels, clip = cv2.imread(str(photo)), scratch() / "clip.mp4"
    size = pixels.shape[1] - FRAMES, pixels.shape[0]
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"mp4v"), 10, size)
    for k in range(FRAMES):
        writer.write(pixels[:, k : k + size[0]].copy())
    writer.release()
    return clip


def row(title: str, *times: float) -> None:
    print(f"| {title} | {' | '.join(f'{each:.2f}' for each in times)} |", flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "kept", type=Path, help="where `domains.py --only small` kept its models"
    )
    arguments.add_argument("--domain", default="blood-cells")
    options, workspace = arguments.parse_args(), scratch()
    domain = Domain(options.data / "domains" / options.domain, "test")
    models = [
        shutil.copytree(options.kept / f"{kind}-{options.domain}", workspace / "models" / name)
        for kind, name in (("few", "tuned"), ("small", "small"))
    ]
    photos = list(domain.truth)
    large = [scratch() / photo.name for photo in photos[:LARGE_PHOTOS]]
    for photo, enlarged in zip(photos, large, strict=False):
        Image.open(photo).resize((4000, 3000)).save(enlarged, quality=92)
    inputs = {
        "one photo": photos[:1],
        f"{len(photos)} photos": photos,
        f"{len(large)} of 12 MP": large,
    }
    print("| | Command, s | Python, s | Web API, s |")
    with served(workspace) as request:
        for model in models:
            detecting(model, inputs, request)
    for model in models:
        tracking(model, panned(photos[0]))
        exporting(model)
    correcting(models[0], domain)


if __name__ == "__main__":
    main()
