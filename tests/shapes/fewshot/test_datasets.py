import gzip
import io
import struct
import zipfile

import numpy as np
import pytest
from drawings import symbol
from PIL import Image
from scipy.io import savemat

from sightlore import fewshot


def test_published_layouts_are_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "images_background.zip", "w") as archive:
        for name in ("Greek/character01/1.png", "Greek/character02/1.png"):
            symbol("zed").save(png := io.BytesIO(), "PNG")
            archive.writestr(f"images_background/{name}", png.getvalue())
        archive.writestr("__MACOSX/images_background/._1.png", b"")
    assert fewshot.read_examples(archive.filename).labels == [
        "Greek/character01",
        "Greek/character02",
    ]

    digits = np.zeros((1000, 28, 28), np.uint8)
    digits[:, 5, 2:20] = 255
    for prefix in ("t10k", "emnist-test"):
        (tmp_path / f"{prefix}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(struct.pack(">4I", 2051, 1000, 28, 28) + digits.tobytes())
        )
        (tmp_path / f"{prefix}-labels-idx1-ubyte.gz").write_bytes(
            gzip.compress(struct.pack(">2I", 2049, 1000) + bytes(range(10)) * 100)
        )
    assert (
        fewshot.read_examples(tmp_path / "emnist-test-images-idx3-ubyte.gz").images[0]
        == digits[0].T
    ).all()
    parts = [
        set(part.labels)
        for part in fewshot.double_mnist(tmp_path / "t10k-images-idx3-ubyte.gz", each=2)
    ]
    assert [len(part) for part in parts] == [64, 16, 20] and len(set.union(*parts)) == 100

    savemat(tmp_path / "imagelabels.mat", {"labels": np.arange(7, 107)[None]})
    for file, petal, ground, label in (
        ("trimaps/image_0081.png", (128, 0, 0), "black", "2"),
        ("segmim/segmim_00002.jpg", "gold", (0, 0, 254), "8"),
    ):
        mask = Image.new("RGB", (64, 64), ground)
        mask.paste(petal, (0, 0, 64, 48))
        (tmp_path / file).parent.mkdir()
        mask.save(tmp_path / file)
        read = fewshot.read_examples((tmp_path / file).parent)
        assert read.labels == [label]
        assert read.images[0].mean() == pytest.approx(0.75, abs=0.03)
