import itertools
import pickle

import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_validate

import svmforms as sf
from experiments import label_noise

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 6))
TARGETS = X[:, 0] + RANDOM.normal(size=60) / 3


@pytest.mark.parametrize(
    ("kind", "formulation", "y"),
    [
        (sf.SVMClassifier, sf.L1(0.2), TARGETS > 0),
        (sf.SVMClassifier, sf.L1(0.4), np.digitize(TARGETS, [-0.5, 0.5])),
        (sf.SVMRegressor, sf.EpsilonSVR(epsilon=0.3), TARGETS),
    ],
)
def test_the_sizes_are_the_means_of_plain_fits(kind, formulation, y):
    row = sf.select(X, y, formulation, sf.Linear(), cv=KFold(3)).table.iloc[0]
    models = cross_validate(kind(formulation, sf.Linear()), X, y, cv=KFold(3), return_estimator=True)["estimator"]
    assert row.support_vectors == pytest.approx(np.mean([len(model.support_) for model in models]))
    assert row.nonzero_weights == pytest.approx(np.mean([model.coef_.any(axis=0).sum() for model in models]))
    assert (row.nonzero_weights < 6) == isinstance(formulation, sf.L1)


def test_the_time_is_that_of_one_fit_and_what_is_unknown_is_empty(monkeypatch):
    clock = type("Clock", (), {"perf_counter": itertools.count(step=2).__next__})
    for module in ("trials", "batched"):
        monkeypatch.setattr(f"svmforms.learning.selection.{module}.time", clock)
    result = sf.select(X, TARGETS > 0, [sf.Penalised(), sf.L1(), sf.PenalisedBias()], sf.RBF(), cv=3, n_jobs=1)
    assert result.table.seconds[[0, 2]].tolist() == [2, 2]
    assert result.table.nonzero_weights.isna().all()
    assert result.table.loc[1, ["support_vectors", "seconds"]].isna().all()  # L1 takes no kernel
    assert "support_vectors" in repr(result)
    assert pickle.loads(pickle.dumps(result)).table.equals(result.table)


def test_the_experiment_flips_only_training_labels():
    wine = sf.datasets.load("wine")
    clean, noisy = (label_noise.drawn(wine, noise, 0) for noise in (0, 0.2))
    assert [np.count_nonzero(one != other) for one, other in zip(clean, noisy, strict=True)] == [0, 13, 0, 0]
    assert label_noise.trial(sf.Penalised, *clean)["accuracy"] > 90
