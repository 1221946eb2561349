import pytest
import torch
from drawings import class_folders

from sightlore import Reporter, SightloreError, fewshot
from sightlore.shapes.fewshot.methods import METHODS
from sightlore.shapes.networks.registry import build

QUIET = Reporter(quiet=True)


@pytest.mark.parametrize("method", METHODS)
def test_a_query_does_not_depend_on_the_other_queries(method):
    torch.manual_seed(0)
    learner, episodes = METHODS[method](build("conv4"), 3).eval(), torch.rand(1, 3, 3, 1, 28, 28)
    changed = torch.cat([episodes[:, :2], 5 * episodes[:, 2:]], dim=1)
    assert torch.allclose(learner(episodes, 1)[:, :3], learner(changed, 1)[:, :3], atol=1e-3)


@pytest.mark.parametrize("method", ["proto", "maml", "anil", "classify"])
def test_each_method_trains_an_encoder_that_fit_takes(tmp_path, method):
    classes = class_folders(tmp_path / "classes", each=4)
    settings = {"method": method, "way": 2, "tasks": 2, "steps": 40, "reporter": QUIET}
    result = fewshot.train(classes, out=tmp_path / "weights", **settings)
    assert result.left_out == ["wave", "zed"]
    assert result.tuned.mean > 0.8
    assert fewshot.fit(classes, start=result.path).report.accuracy > 0.7


def test_a_shortage_for_episodes_is_named(tmp_path):
    classes = class_folders(tmp_path / "classes", each=2)
    with pytest.raises(SightloreError, match="needs 20 classes, and there are only 6"):
        fewshot.train(classes, out=tmp_path / "w", way=20)
    with pytest.raises(
        SightloreError, match="needs 6 examples of each class, and cross has only 2"
    ):
        fewshot.train(classes, out=tmp_path / "w", shot=5)
