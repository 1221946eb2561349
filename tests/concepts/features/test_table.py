import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sightlore.concepts.features.regions import EncodedPhoto, Features, Regions
from sightlore.concepts.features.table import RegionTable

COUNTS = st.lists(st.integers(1, 9), min_size=1, max_size=6)


def random_regions(rng, count):
    features = Features.of(
        embeddings=rng.normal(size=(count, 5)),
        offsets=rng.normal(size=count),
        objectness=rng.integers(0, 4, count).astype(float),  # with ties
    )
    return Regions(rng.random((count, 4)), features, rng.normal(size=3))


@given(COUNTS, st.integers(0, 1000))
def test_a_table_answers_as_its_photos_would_one_by_one(counts, seed):
    rng = np.random.default_rng(seed)
    photos = [random_regions(rng, count) for count in counts]
    table = RegionTable.concatenate(photos)
    values = table.features.objectness
    best, top = table.argmax_by_photo(values), table.top_by_photo(values, 4)
    for k, photo in enumerate(photos):
        own = photo.features.objectness
        assert np.allclose(table.of_photo(k).features.matrix, photo.features.matrix)
        assert table.max_by_photo(values)[k] == own.max()
        assert best[k] - table.starts[k] == own.argmax()
        assert (top[k] - table.starts[k] == np.resize(np.argsort(-own, kind="stable"), 4)).all()

    chosen = rng.integers(0, len(photos), 5)
    assert np.allclose(table.select(chosen).boxes, np.vstack([photos[k].boxes for k in chosen]))
    firsts = np.vstack([photos[k].boxes[:2] for k in chosen])
    assert np.allclose(table.boxes[table.rows_of(chosen, 2)], firsts)


@given(st.integers(1, 700))
def test_stored_regions_keep_their_fields(count):
    regions = random_regions(np.random.default_rng(count), count)
    stored = EncodedPhoto.from_bytes(EncodedPhoto(regions, 640, 480).to_bytes())
    before, after = regions.features, stored.regions.features
    assert (stored.width, stored.height) == (640, 480)
    assert np.allclose(after.embeddings, before.embeddings, atol=0.03)
    assert np.allclose([after.offsets, after.objectness], [before.offsets, before.objectness])
