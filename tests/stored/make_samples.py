"""How the samples beside this file were made, by the release that brought each format.

A sample is never made again: a new version of a format gets a new folder. To add one, follow this
script, and run it in an empty folder with a neutral path, since some formats store absolute paths:

    cd /samples && PYTHONPATH=RELEASE/src:RELEASE/tests:tests/support python make_samples.py

Then copy the new folder here. `inputs.zip` holds what the samples were made from and tried on.
"""

import io
import json
import shlex
import shutil
import time
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
from blocks import KINDS, STYLES, BlockEncoder, make_folder, paint
from drawings import SHIRT_FOLDS, class_folders, disc, shirt
from PIL import Image

import sightlore
from sightlore.cli import main

ACTIONS = {"cat": "dog chasing a cat", "car": "dog driving a car"}
ENCODER = BlockEncoder()


def run(command):
    with redirect_stdout(io.StringIO()) as out:
        assert main([*shlex.split(command), "--json"]) == 0, command
    return [json.loads(line) for line in out.getvalue().splitlines()]


def record(sample, *commands):
    expect(sample, {command: run(command) for command in commands})


def expect(sample, answers):
    Path(sample, "expected.json").write_text(json.dumps(answers) + "\n")


def action_scene(rng, other):
    photo, [(x0, _, x1, y1)] = paint(rng, [("dog", rng.choice(STYLES))])
    if other:
        photo.paste((KINDS.index(other) * 60, 0, 255), (x0 + 8, y1 - 10, x1 - 8, y1 + 3))
    return photo


def folded(cloth, axis, line):
    rows = (cloth if axis == "row" else cloth.T).copy()
    lower = rows[:line].sum() <= rows[line + 1 :].sum()
    for row in range(line) if lower else range(line + 1, len(rows)):
        if 0 <= 2 * line - row < len(rows):
            rows[2 * line - row] |= rows[row]
        rows[row] = False
    return rows if axis == "row" else rows.T


def make_inputs():
    def save(image, name):
        Path("inputs", name).parent.mkdir(parents=True, exist_ok=True)
        image.save(Path("inputs", name))

    rng = np.random.default_rng(0)
    make_folder(Path("photos"))
    make_folder(Path("inputs/few"), 40)
    for k, other in enumerate([*ACTIONS, None] * 30):
        save(action_scene(rng, other), f"actions/{ACTIONS.get(other, 'dog')}/{k}.png")
    for k, other in enumerate([*ACTIONS, None]):
        save(action_scene(rng, other), f"new-actions/{k}.png")
    for k, style in enumerate(STYLES):
        save(paint(rng, [("dog", style), ("cat", STYLES[k - 1])])[0], f"new/{k}.png")
    save(paint(np.random.default_rng(40), [("cow", "black")])[0], "cow.png")
    class_folders(Path("inputs/symbols"), each=4)
    class_folders(Path("inputs/known"), ["zed", "cross", "hook"], 3)
    class_folders(Path("inputs/more"), ["wave"], 2)
    class_folders(Path("inputs/queries"), ["zed", "cross", "hook", "wave"], seed=20)
    save(disc(0.5), "queries/disc/0.png")
    for seed in range(2):
        save(Image.fromarray(~(cloth := shirt(seed))), f"folds/{seed}/0.png")
        for step, fold in enumerate(SHIRT_FOLDS, 1):
            save(Image.fromarray(~(cloth := folded(cloth, *fold))), f"folds/{seed}/{step}.png")
    save(Image.fromarray(~shirt(50)), "shirt.png")
    shutil.make_archive("inputs", "zip", "inputs")


def make_concepts():
    box = paint(np.random.default_rng(0), [("dog", "black")])[1][0]
    example = sightlore.Example("photos/IMG_0000.png", box, "dog")
    sightlore.learn(["dog", "cat"], source="photos", out="concepts-2/animals")
    sightlore.revise(
        "concepts-2/animals", examples=[example], exclude="white dog", exclude_photos="IMG_0003.png"
    )
    sightlore.learn(list(ACTIONS.values()), source="inputs/actions", out="concepts-2/actions")
    record(
        "concepts-2",
        "show concepts-2/animals",
        "detect concepts-2/animals inputs/new",
        "similar concepts-2/animals 'black dog' 'spotted dog'",
        "similar concepts-2/animals 'black dog'",
        "show concepts-2/actions",
        "detect concepts-2/actions inputs/new-actions",
    )


def make_index():
    run("index inputs/few --out index-1")
    run("learn dog --from index-1 --out learned")
    record("index-1", "show learned", "detect learned inputs/new")


def make_weights_and_fewshot():
    run("tangram pretrain --generated 60 --steps 25 --out weights-1/tangram")
    run("fewshot train inputs/symbols --way 2 --tasks 2 --steps 40 --out weights-1/fewshot")
    record(
        "weights-1",
        *(
            command
            for start in ("tangram", "fewshot")
            for command in (
                f"fewshot fit inputs/known --start weights-1/{start} --out from-{start}",
                f"fewshot predict from-{start} inputs/queries --reject",
            )
        ),
    )
    run("fewshot fit inputs/known --network conv4 --steps 40 --any-way-up --out fewshot-1")
    record(
        "fewshot-1",
        "fewshot predict fewshot-1 inputs/queries",
        "fewshot predict fewshot-1 inputs/queries --reject",
        "fewshot evaluate fewshot-1 inputs/queries --reject",
        "fewshot add fewshot-1 inputs/more --out larger",
        "fewshot predict larger inputs/queries",
    )


def make_progress():
    run("progress fit inputs/folds --out progress-1")
    record(
        "progress-1",
        "progress score progress-1 inputs/folds/0 inputs/shirt.png",
        "progress fold progress-1 inputs/shirt.png",
        "progress fold progress-1 inputs/shirt.png --policy greedy",
    )


def make_second_shapes():
    """Version 2 of the three formats. Two of the samples are that release's shipped files."""
    shipped = Path(sightlore.__file__).parent / "shapes/weights"
    shutil.copytree(shipped / "folding", "progress-2")
    record(
        "progress-2",
        "progress score progress-2 inputs/folds/0 inputs/queries/zed",
        "progress fold progress-2 inputs/shirt.png",
    )
    Path("weights-2").mkdir()
    shutil.copy(shipped / "tangram.safetensors", "weights-2/weights.safetensors")
    record(
        "weights-2",
        "fewshot fit inputs/known --start weights-2 --out from-weights",
        "fewshot predict from-weights inputs/queries --reject",
    )
    run("fewshot fit inputs/known --start weights-2 --out fewshot-2")
    record("fewshot-2", "fewshot predict fewshot-2 inputs/queries --keep 0.8")


def make_tangram():
    run("tangram generate --count 1 --out figures")
    Path("tangram-1").mkdir()
    shutil.copy("figures/1/recording.json", "tangram-1")


def make_workspace():
    def finish(client, **order):
        number = client.post("/api/jobs", json=order).json["id"]
        while client.get(f"/api/jobs/{number}").json["state"] in ("queued", "running"):
            time.sleep(0.05)

    def visit(app, **_):
        client, few = app.test_client(), str(Path("inputs/few").resolve())
        finish(client, kind="learn", concepts=["dog"], source=few)
        finish(client, kind="export", model="dog", format="voc")
        finish(client, kind="revise", model="dog", exclude=["green dog"])
        key = client.post("/api/tangram/recordings", json={"puzzle": 0}).json["id"]
        recording = json.loads(Path("tangram-1/recording.json").read_text())
        other = client.post("/api/tangram/recordings", json={"puzzle": None}).json["id"]
        client.post(f"/api/tangram/recordings/{other}", json=recording | {"name": "kite"})
        pages = ["models", "models/dog", "jobs/1", "jobs/2", "jobs/3", "tangram"]
        pages += [f"tangram/recordings/{each}" for each in (key, other)]
        expect("workspace", {f"/api/{page}": client.get(f"/api/{page}").json for page in pages})

        upload = client.post("/api/uploads", data=Path("inputs/cow.png").read_bytes()).json
        box = paint(np.random.default_rng(40), [("cow", "black")])[1][0]
        examples = [{"upload": upload["upload"], "box": box}]
        encode = ENCODER.encode  # slowed, so that the server stops with two jobs undone
        ENCODER.encode = lambda *given, **options: time.sleep(3) or encode(*given, **options)
        for order in (
            {"kind": "learn", "concepts": ["Daisy"], "examples": examples},
            {"kind": "revise", "model": "dog", "exclude": ["white dog"]},
        ):
            client.post("/api/jobs", json=order)

    with patch("waitress.serve", visit):
        sightlore.serve("workspace", folders=["inputs/few"], port=0)


if __name__ == "__main__":
    with patch("sightlore.concepts.encoders.owlvit.OwlVit", lambda *_: ENCODER):
        make_inputs()
        make_concepts()
        make_index()
        make_tangram()
        make_workspace()
        make_weights_and_fewshot()
        make_progress()
