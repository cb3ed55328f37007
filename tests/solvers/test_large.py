"""Problems large enough for blocks, shrinking, float32, the cache, merging and sleep, checked the naive way."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from threadpoolctl import threadpool_info, threadpool_limits

import svmforms as sf
from svmforms._util import machine
from tests.support import blobs


def naive_gap(solution, K, y, C):
    alpha, scores = solution.alpha, K @ (solution.alpha * y)
    assert 0 <= alpha.min() < alpha.max() <= C * (1 + 1e-14)
    assert abs(alpha @ y) < 1e-9 * alpha.sum()
    half = (alpha * y) @ scores / 2
    slack = np.maximum(0, 1 - y * (solution.stretch * scores + solution.b))
    primal = solution.stretch**2 * half + C * slack.sum()
    return 1 - (alpha.sum() - half) / primal


def data(kind):
    X, y = blobs(2500, {"narrow": 4, "wide": 150}.get(kind, 40))
    if kind == "sparse":
        X = sparse.csr_array(X * (np.abs(X) > 1.5))
    if kind == "duplicates":
        X = np.sign(X[:, :7]) * (np.abs(X[:, :7]) > 0.7)
    return X, y


@pytest.mark.parametrize("C", [1e-3, 1, 300])
@pytest.mark.parametrize("kind", ["narrow", "wide", "sparse", "duplicates"])
def test_smo_alone_reaches_the_gap(kind, C):
    X, y = data(kind)
    gamma = 1 / X.shape[1]
    solution = sf.solve(sf.Penalised(C), X, y, kernel=sf.RBF(gamma), solver="smo", finish=False)
    assert -1e-12 < naive_gap(solution, rbf_kernel(X, gamma=gamma), y, C) <= 1e-6


@pytest.mark.parametrize("cache_mb", [0, 10, 1000])
def test_any_size_of_cache(cache_mb):
    X, y = data("wide")
    solution = sf.solve(sf.Penalised(1), X, y, kernel=sf.Polynomial(3, 0.01), solver=sf.SMO(cache_mb), finish=False)
    assert naive_gap(solution, polynomial_kernel(X, degree=3, gamma=0.01), y, 1) <= 1e-6


def test_tiny_C_still_gets_w_right():
    X, y = data("narrow")
    rough, exact = (sf.solve(sf.Penalised(1e-6), X, y, kernel=sf.RBF(1), tol=tol) for tol in (1e-6, 1e-14))
    assert np.ptp(rough.decision_function(X) - exact.decision_function(X)) < 1e-2 * np.ptp(exact.decision_function(X))


@pytest.mark.parametrize("to", [sf.Budget, sf.Nu, sf.InverseMargin, sf.NearestPoints])
def test_the_search_alone_finds_the_penalised_fit(to):
    (X, y), kernel = data("narrow"), sf.RBF(0.5)
    match = sf.convert(sf.Penalised(5), X, y, to=to, kernel=kernel)
    solution = sf.solve(match.formulation, X, y, kernel=kernel, solver="smo", finish=False)
    assert solution.alpha.max() == pytest.approx(5, rel=1e-2)


@pytest.mark.parametrize("kind", [sf.SquaredHinge, sf.LeastSquares, sf.PenalisedBias])
def test_the_other_box_duals(kind):
    X, y = data("narrow")
    assert sf.solve(kind(1), X, y, kernel=sf.RBF(1), solver="smo", finish=False).certificate.gap <= 1e-6
    pair = [sf.solve(kind(0.1), X + 3, y, solver=name, finish=False).objective for name in ("smo", "interior")]
    assert pair[0] == pytest.approx(pair[1], rel=2e-6)


@pytest.mark.parametrize("formulation", [sf.Penalised(1e-4), sf.Penalised(100), sf.Nu(0.5)], ids=repr)
@pytest.mark.parametrize("finish", [True, False])
def test_newtons_method_with_rows_set_aside(formulation, finish):
    X, y = blobs(20_000, 5)
    solution = sf.solve(formulation, X * [1, 10, 100, 0.1, 1] + 1e3, y, finish=finish)
    assert solution.solver == "newton"
    assert not solution.alpha[solution.margins > 1.001].any()
    assert (solution.alpha[solution.margins < 0.999] > 0.999 * solution.alpha.max()).all()


def test_a_million_sparse_columns_stay_sparse():
    rng = np.random.default_rng(0)
    X = sparse.random_array((300, 10**6), density=3e-5, rng=rng, format="csr")
    y = np.arange(300) % 2 * 2 - 1
    K = (X @ X.T).toarray()
    assert naive_gap(sf.solve(sf.Penalised(1), X, y), K, y, 1) <= 1e-6
    assert naive_gap(sf.solve(sf.Penalised(1), X, y, kernel=sf.RBF(0.1)), rbf_kernel(X, gamma=0.1), y, 1) <= 1e-6


def fit(_=None):
    return sf.solve(sf.Penalised(1), *data("narrow"), kernel=sf.RBF(1)).objective


def test_threads_and_forks_give_the_same_answer_and_leave_blas_as_it_was():
    before = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    with ThreadPoolExecutor(4) as pool:
        objectives = list(pool.map(fit, range(8)))
    with threadpool_limits(1), machine.own_threads() as threads:
        assert threads == 1
        objectives.append(fit())
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as children:
            objectives.append(children.apply_async(fit).get(60))
    assert objectives == pytest.approx([fit()] * len(objectives), rel=1e-6)
    assert before == [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.mark.parametrize(
    "formulation", [sf.PenalisedBias(1), sf.Penalised(1, intercept=False), sf.EpsilonSVR()], ids=repr
)
@pytest.mark.parametrize("solver", ["newton", "interior"])
def test_many_rows_in_every_kind_of_box(formulation, solver):
    X, y = blobs(30_000)
    assert sf.solve(formulation, X, y, solver=solver, finish=False).certificate
