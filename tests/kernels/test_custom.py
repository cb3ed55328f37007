import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

import svmforms as sf
from svmforms.kernels import custom
from tests.kernels.definitions import samples

X, y = samples("dense", 30), np.arange(30) % 2


def solved(kernel, X=X, **options):
    return sf.solve(sf.KernelDual(), X, y[: len(X)], kernel=kernel, **options)


def test_a_plain_function_is_a_kernel():
    assert_allclose(solved(rbf_kernel).decision_function(X), solved(sf.RBF(1 / 7)).decision_function(X), atol=1e-9)


def test_a_function_of_strings():
    kernel = sf.Custom(lambda x, z: len(set(x) & set(z)), pairwise=True)
    assert solved(kernel, ["ab", "xy", "bc", "yz"]).predict(["a", "z"]).tolist() == [0, 1]


@pytest.mark.parametrize("width", range(1, 7))
@pytest.mark.parametrize("function", [np.dot, lambda x, z: (x * z).sum(), lambda x, z: np.exp(-np.sum((x - z) ** 2))])
def test_a_function_of_one_pair_is_recognised(function, width):
    with pytest.raises(sf.InputError, match="pairwise=True"):
        solved(function, X[: max(width, 2), :width])


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: np.tanh(A @ B.T - 1), "not positive semi-definite"),
        (lambda A, B: A @ B.T + A[:, :1], "not symmetric"),
        (lambda A, B: A @ B.T * np.nan, "result holds NaN"),
        (sf.Nystroem(lambda A, B: -A @ B.T), "not positive semi-definite"),
        (sf.Custom(lambda A, B: -A @ B.T).normalised().on([0, 1]), "not positive semi-definite"),
        (sf.RBF, "kernel object"),
    ],
)
def test_what_is_not_a_kernel(kernel, message):
    with pytest.raises(sf.InputError, match=message):
        solved(kernel)


def test_the_check_is_never_skipped_unasked(monkeypatch):
    held = solved(rbf_kernel)
    monkeypatch.setattr(custom, "MOST_HELD", 20)
    monkeypatch.setattr(custom, "SPOT_CHECK", 10)
    with pytest.raises(sf.InputError, match="assume_definite=True"):
        solved(rbf_kernel)
    trusted = solved(sf.Custom(rbf_kernel, assume_definite=True))
    assert "assume_definite=True" in repr(trusted)
    assert_allclose(trusted.decision_function(X), held.decision_function(X), atol=1e-9)
    with pytest.raises(sf.InputError, match="not positive semi-definite"):
        solved(sf.Custom(lambda A, B: -A @ B.T, assume_definite=True))
