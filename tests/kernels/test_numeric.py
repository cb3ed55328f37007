import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import svmforms as sf
from tests.kernels.definitions import polynomial, samples, table_of
from tests.support import solve_both_ways

X, y = samples("dense", 30), np.arange(30) % 2


@pytest.mark.parametrize(("degree", "gamma", "coef0"), [(1, 1, 0), (2, 1, 0), (3, 0.5, 2), (4, 2, 1)])
@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.csr_array])
def test_polynomial_features_give_the_kernel(degree, gamma, coef0, form):
    features = sf.Polynomial(degree, gamma, coef0).features(form(X))
    assert features.shape == (30, math.comb(7 + bool(coef0) + degree - 1, degree))
    assert_allclose(features @ features.T, table_of(polynomial(degree, gamma, coef0), X, X), atol=1e-10)


def test_the_textbook_feature_map():
    assert_allclose(sf.Polynomial(2, coef0=0).features([[2, 3]]), [[4, 6 * math.sqrt(2), 9]])


def test_the_kernel_trick_gives_the_classifier_of_the_explicit_map():
    kernel = sf.Polynomial(3)
    implicit, explicit = sf.solve(sf.Penalised(), X, y, kernel=kernel), sf.solve(sf.Penalised(), kernel.features(X), y)
    assert implicit.objective == pytest.approx(explicit.objective, rel=1e-9)


def test_a_huge_feature_map_is_refused():
    with pytest.raises(sf.InputError, match="use the kernel"):
        sf.Polynomial(5).features(np.ones((1, 100)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_gamma_comes_from_the_weighted_rows(form):
    weights = np.arange(30) % 3
    solution = sf.solve(sf.Penalised(), form(X), y, kernel=sf.RBF(), sample_weight=weights)
    assert solution.kernel.gamma == pytest.approx(1 / (7 * np.repeat(X, weights, axis=0).var()))


@pytest.mark.parametrize("solver", ["smo", "osqp"])
def test_a_precomputed_kernel_is_the_kernel(solver):
    kernel, new, weights = sf.RBF(0.3), samples("dense", 4, seed=1), np.arange(30) % 3
    direct = sf.solve(
        sf.KernelDual(), X[weights > 0], y[weights > 0], kernel=kernel, sample_weight=weights[weights > 0]
    )
    stored = solve_both_ways(
        sf.KernelDual(), kernel(X), y, kernel=sf.Precomputed(), sample_weight=weights, solver=solver
    )
    scores = pickle.loads(pickle.dumps(stored)).decision_function(kernel(new, X))
    assert_allclose(scores, direct.decision_function(new), atol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_precomputed_gram_picks_out_its_rows(dtype):
    K, kept, rows, columns = X @ X.T, np.arange(1, 30, 2), np.array([4, 0, 9]), np.array([7, 2])
    gram, part = sf.Precomputed().gram(K, kept), K[np.ix_(kept[rows], kept[columns])]
    assert np.array_equal(gram.block(rows, columns, dtype), part.astype(dtype))
    assert_allclose(gram.product(rows, columns, np.array([1.0, -2]), dtype), part @ [1, -2])
    assert_allclose(gram.times(np.ones(15)), K[np.ix_(kept, kept)].sum(axis=1))


@pytest.mark.parametrize(
    ("K", "message"), [([[1, 2], [2, 1]], "eigenvalue -1"), ([[1, 0.5], [0, 1]], "symmetric"), ([[1], [1]], "square")]
)
def test_a_precomputed_matrix_must_be_a_kernel(K, message):
    with pytest.raises(sf.InputError, match=message):
        sf.solve(sf.KernelDual(), K, [0, 1], kernel=sf.Precomputed())


@pytest.mark.parametrize("kernel", [sf.Polynomial(2), sf.Polynomial(7), sf.Polynomial(7) + sf.RBF(1)], ids=repr)
def test_scores_that_overflow_are_refused(kernel):
    solution = sf.solve(sf.Penalised(), X, y, kernel=kernel)
    with pytest.raises(sf.InputError, match=r"row 1 .* overflows"):
        solution.decision_function([X[0], np.full(7, 1e200)])


@pytest.mark.parametrize("rows", [1, 20])
def test_a_sample_beyond_all_others_scores_the_intercept(rows):
    solution = sf.solve(sf.Penalised(), X, y, kernel=sf.RBF(5))
    assert_allclose(solution.decision_function(np.full((rows, 7), 1e308)), solution.b)


def test_a_sparse_matrix_whose_indices_are_strided_is_the_same_matrix():
    X = sparse.random_array((300, 400), density=0.1, rng=0, format="csr")
    strided = sparse.csr_array((X.data, np.repeat(X.indices, 2)[::2], X.indptr), X.shape)
    assert not strided.indices.flags.c_contiguous
    assert np.array_equal(sf.RBF(0.5).matrix(strided, strided), sf.RBF(0.5).matrix(X, X))
