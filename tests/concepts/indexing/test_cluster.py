from ray_cluster import Saboteur, loopback_cluster
from real_encoders import new_drawings

import sightlore
from sightlore.concepts.features.index import Index


def test_ray_gives_the_same_index_though_a_worker_is_lost(real_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("sightlore.concepts.indexing.cluster.TASK_PHOTOS", 4)
    (photos := tmp_path / "photos").mkdir()
    (photos / "empty.jpg").touch()
    for k, drawing in enumerate(new_drawings(32)):
        drawing.image.save(photos / f"{k}.png")
    here = sightlore.index(photos, out=tmp_path / "here", fast=True)
    with loopback_cluster() as cluster:
        options = {"fast": True, "ray": cluster.address, "reporter": Saboteur(cluster)}
        there = sightlore.index(photos, out=tmp_path / "there", **options)
        assert len(cluster.worker_nodes) == 1
    assert (there.photos, there.encoded, there.unreadable) == (32, 32, 1)
    for photo in photos.glob("*.png"):
        assert Index(there.path).get(photo) == Index(here.path).get(photo) is not None
