import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sightlore.concepts.features.regions import Features, Regions
from sightlore.concepts.features.strips import regions_in_pieces
from sightlore.media.images import Picture


def white_blobs(piece):
    """And first a speck, since a photo always has a region."""
    blobs = ndimage.find_objects(ndimage.label(np.asarray(piece.pixels))[0])
    boxes = [(0, 0, 1, 1), *((x.start, y.start, x.stop, y.stop) for y, x in blobs)]
    objectness = np.minimum(np.arange(len(boxes)), 1.0)
    features = Features.of(
        embeddings=np.ones((len(boxes), 2)), offsets=objectness, objectness=objectness
    )
    return Regions(np.divide(boxes, piece.pixels.size * 2), features, np.zeros(2))


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("length", [250, 1030, 6000])
def test_each_object_of_a_strip_is_found_once_and_whole(length, upright):
    pixels, true = np.zeros((100, length), np.uint8), []
    for x in range(7, length - 40, 83):
        pixels[20:60, x : x + 40] = 255
        true.append((20, x, 60, x + 40) if upright else (x, 20, x + 40, 60))
    image = Image.fromarray(pixels.T if upright else pixels)
    regions = regions_in_pieces(Picture(image, *image.size), white_blobs)
    found = regions.boxes[regions.features.objectness > 0] * (image.size * 2)
    assert np.array(sorted(found.round().tolist())) == pytest.approx(np.array(true), abs=1)
