import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold

import svmforms as sf


def two_gaussians(n, share, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < share
    return rng.normal(size=(n, 1)) + y[:, None], y


@pytest.mark.parametrize(("class_weight", "prior_odds"), [(None, 0.25), ("balanced", 1)])
def test_probabilities_are_near_the_true_ones(class_weight, prior_odds):
    X, y = two_gaussians(1500, 0.2, 0)
    model = sf.SVMClassifier(sf.LeastSquares(), sf.Linear(), probability=True, class_weight=class_weight).fit(X, y)
    x = np.linspace(-2, 3, 11)
    assert_allclose(model.predict_proba(x[:, None])[:, 1], expit(x - 0.5 + np.log(prior_odds)), atol=0.06)


def test_labels_follow_the_probabilities():
    X, y = two_gaussians(200, 0.3, 1)
    model = sf.SVMClassifier(probability=True).fit(X, y)
    new = np.linspace(-3, 4, 2000)[:, None]
    assert_array_equal(model.predict(new), model.predict_proba(new)[:, 1] > 0.5)
    assert_array_equal(model.predict(new), model.decision_function(new) > 0)
    assert (model.predict(new) != sf.SVMClassifier().fit(X, y).predict(new)).any()


def test_one_against_one_gives_probabilities_near_the_true_ones():
    rng, y = np.random.default_rng(0), np.arange(1500) % 3
    X = rng.normal(size=(1500, 3)) + 1.5 * np.eye(3)[y]
    model = sf.SVMClassifier(kernel=sf.Linear(), probability=True).fit(X, y)
    assert np.abs(model.predict_proba(X) - softmax(1.5 * X, axis=1)).mean() < 0.025
    assert_array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


def test_one_against_the_rest_matches_scikit_learns_calibration():
    X, y = load_iris(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    theirs = CalibratedClassifierCV(sf.SVMClassifier(None, sf.RBF(0.5), "ovr"), cv=folds, ensemble=False).fit(X, y)
    for kernel, A in (sf.RBF(0.5), X), (sf.Precomputed(), sf.RBF(0.5)(X)):
        ours = sf.SVMClassifier(None, kernel, "ovr", probability=True).fit(A, y)
        assert_allclose(ours.predict_proba(A), theirs.predict_proba(X), atol=1e-6)
        assert_array_equal(ours.predict(A), theirs.predict(X))


def test_a_class_too_small_to_calibrate():
    assert not hasattr(sf.SVMClassifier(), "predict_proba")
    with pytest.raises(sf.InputError, match="'b' has 1 sample"):
        sf.SVMClassifier(probability=True).fit([[0], [1], [2], [3]], list("aabb"), [1, 1, 1, 0])


def test_p_values_hold_their_level_on_noise():
    """At a level of 0.2, 150 trials have a standard error of 0.033, and each bound is three of those."""
    rng, y = np.random.default_rng(0), np.arange(16) < 6
    tables = [
        sf.permutation_test(sf.Penalised(), rng.normal(size=(16, 30)), y, permutations=9, seed=seed)
        for seed in range(150)
    ]
    assert np.mean([table.p_value <= 0.2 for table in tables]) == pytest.approx(0.2, abs=0.02)
    assert np.mean([table.family_wise.min() <= 0.2 for table in tables]) == pytest.approx(0.2, abs=0.1)
    assert np.mean([table.false_discovery.min() <= 0.2 for table in tables]) <= 0.3
    assert np.mean([table.p_value.min() <= 0.2 for table in tables]) > 0.9


def test_p_values_find_the_features_that_matter_in_any_units():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = pd.DataFrame(rng.normal(size=(60, 200)) * 100).add_prefix("gene")
    X["gene3"], X["gene7"], X["gene9"] = X.gene3 + 400 * y, (X.gene7 - 400 * y) / 1e6, 5.0
    table = sf.permutation_test(sf.Penalised(), X, y, permutations=399)
    assert table.index[table.family_wise <= 0.05].tolist() == ["gene3", "gene7"]
    assert table.weight.gene3 > 0 > table.weight.gene7
    assert table.p_value.gene3 == 1 / 400
    assert table.false_discovery.gene3 == pytest.approx(200 / 400 / (table.p_value == 1 / 400).sum())
    assert table.p_value.gene9 == 1
