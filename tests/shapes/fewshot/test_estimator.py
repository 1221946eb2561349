import numpy as np
from drawings import STROKES, symbol
from sklearn.model_selection import cross_val_score

from sightlore import fewshot


def test_the_estimator_works_with_scikit_learn():
    images = np.array([np.array(symbol(name, k, mode="L")) for name in STROKES for k in range(3)])
    labels = np.repeat([2, 10, 11, 30, 4, 5], 3)
    assert cross_val_score(fewshot.FewShotClassifier(), images, labels, cv=3).mean() == 1
    model = fewshot.FewShotClassifier().fit(images[:6], labels[:6]).partial_fit(images[6:7], [11])
    assert model.classes_.tolist() == [2, 10, 11]
    assert model.predict_proba(images[[0, 3, 8]]).argmax(axis=1).tolist() == [0, 1, 2]
    assert model.set_params(reject=True).predict(images[[0, -1]]).tolist() == [2, None]
