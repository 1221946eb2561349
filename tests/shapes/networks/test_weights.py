from sightlore.shapes.networks.weights import SHIPPED


def test_the_shipped_weights_are_small():
    assert 1e6 < sum(file.stat().st_size for file in SHIPPED.rglob("*.*")) < 10e6
