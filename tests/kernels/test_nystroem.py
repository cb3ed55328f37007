import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import svmforms as sf
from tests.kernels.definitions import samples

X, y = samples("dense", 40), np.arange(40) % 2


def solved(kernel, X=X):
    return sf.solve(sf.Penalised(), X, y, kernel=kernel)


@pytest.mark.parametrize("kernel", [sf.RBF(), sf.Linear(), sf.Polynomial(2).normalised()])
def test_with_every_row_as_a_landmark_it_is_exact(kernel):
    approximate, exact, new = solved(sf.Nystroem(kernel, 1000)), solved(kernel), samples("dense", 5, seed=1)
    assert_allclose(approximate.decision_function(new), exact.decision_function(new), atol=1e-7)


def test_landmarks_that_add_nothing_are_dropped():
    assert len(solved(sf.Nystroem(sf.Linear(), 20)).w) == 7
    assert solved(sf.Nystroem(sf.Linear()), 0 * X).w.tolist() == [0]


@pytest.mark.parametrize("kernel", [sf.Nystroem(sf.RBF(), 5), sf.Nystroem(sf.RBF(), 5).on([0, 1]) + sf.RBF()])
def test_the_solution_says_what_it_certifies(kernel):
    assert "the certificate is for this approximate problem" in repr(solved(kernel))


def test_a_refit_or_a_new_setting_draws_new_landmarks():
    kernel, other = sf.Nystroem(sf.RBF(1.0), 5), samples("dense", 40, seed=1)
    fitted = solved(kernel).kernel
    assert kernel.landmarks is None
    assert solved(fitted, other).kernel == solved(kernel, other).kernel != fitted
    assert not np.array_equal(solved(sf.Nystroem(sf.RBF(1.0), 5, seed=1)).kernel.landmarks, fitted.landmarks)
    assert fitted.set_params(kernel__gamma=2.0).landmarks is None


def test_many_rows_in_tiles_with_the_features_held_once():
    many = samples("dense", 40_000)
    kernel = sf.Nystroem(sf.RBF(1.0), 300).fitted(many, np.ones(len(many)))
    kernel.features(many[:50])  # so that compiling is not counted
    tracemalloc.start()
    gram = kernel.gram(many, np.arange(len(many)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * gram.features.nbytes
    assert_allclose(gram.X[::997], sf.RBF(1.0)(many[::997], kernel.landmarks) @ kernel.projection, atol=1e-11)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: sf.Nystroem(sf.RBF(), 0), "components"),
        (lambda: sf.Nystroem(sf.RBF(), seed=None), "seed"),
        (lambda: sf.Nystroem(sf.RBF(), landmarks=X), "do not match"),
        (lambda: sf.Nystroem(sf.RBF()).features(X), "until it is fitted"),
        (lambda: solved(sf.Nystroem(sf.RBF())).kernel(X[:, :2]), "2 features"),
        (lambda: solved(sf.Nystroem(sf.Polynomial(9)), 1e40 * X), "overflow"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(sf.InputError, match=message):
        attempt()
