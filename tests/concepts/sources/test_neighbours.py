import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from sightlore.concepts.sources.duplicates import find_originals, related_groups
from sightlore.media.thumbnails import Thumbnail


def thumbnail(grid):
    return Thumbnail(99, 99, None, ((grid - grid.mean()) / grid.std()).ravel().astype(np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_copies_and_mirror_images_are_found_however_far_apart_they_are_listed(seed):
    rng = np.random.default_rng(seed)
    grids = gaussian_filter(rng.normal(size=(3000, 16, 16, 3)), (0, 1.5, 1.5, 0))
    expected = np.arange(3000)
    copies = rng.choice(np.arange(1500, 2900), 400, replace=False)
    expected[copies] = np.append(rng.integers(1500, size=100), [7] * 300)
    grids = grids[expected] + 0.05 * grids.std() * rng.normal(size=grids.shape)
    grids[2900:] = grids[100:200, :, ::-1]
    thumbnails = list(map(thumbnail, grids))
    assert find_originals(thumbnails, lambda *_: True) == expected.tolist()
    groups = np.array(related_groups(thumbnails))
    assert (groups == groups[expected]).all() and (groups[2900:] == groups[100:200]).all()
    assert len(set(groups)) == 3000 - 400 - 100
