import json

import cv2
import numpy as np
import pytest
from blocks import paint

from sightlore import SightloreError
from sightlore.cli import main


def test_detect_in_a_video(model, tmp_path, capsys):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"FFV1"), 10, (96, 72))
    for k in range(20):
        photo, _ = paint(np.random.default_rng(k), [("dog" if k < 10 else "cat", "black")])
        writer.write(np.ascontiguousarray(np.asarray(photo)[..., ::-1]))
    writer.release()
    assert (
        main(["detect", *map(str, [model.path, tmp_path / "a.avi", "--json", "--draw", tmp_path])])
        == 0
    )
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    summary = [(row["frame"], row["seconds"], len(row["detections"])) for row in rows]
    assert summary == [(0, 0, 1), (5, 0.5, 1), (10, 1, 0), (15, 1.5, 0)]
    assert (tmp_path / "a-boxes.mp4").is_file()

    (tmp_path / "b.mp4").write_text("<html>")
    with pytest.raises(SightloreError, match="not a video"):
        model.detect(tmp_path / "b.mp4")


def test_a_photo_as_bytes_gives_what_its_file_does(model, photos):
    (from_file,), (from_bytes,) = (
        model.detect(p) for p in (photos / "IMG_0001.png", (photos / "IMG_0001.png").read_bytes())
    )
    assert (from_bytes.box, from_bytes.score, from_bytes.file) == (
        from_file.box,
        from_file.score,
        None,
    )
