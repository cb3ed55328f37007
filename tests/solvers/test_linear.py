"""Coordinate descent and Newton's method, each unaided, and how "auto" chooses among the solvers."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse

import svmforms as sf
from svmforms.solvers.linear import Coordinate, smoothed
from svmforms.verification.strategies import datasets, penalties
from tests.support import blobs

CLASSIFIERS = [
    sf.Penalised(0.1),
    sf.Penalised(0.1, intercept=False),
    sf.PenalisedBias(0.1),
    sf.SquaredHinge(0.1),
    sf.LeastSquares(0.1),
    sf.Nu(0.5),
    sf.Budget(150),
]
OTHERS = [sf.EpsilonSVR(0.1), sf.NuSVR(0.01, 0.4), sf.OneClass(0.3), sf.SVDD(0.02)]


def text(n, p=5000, seed=0):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, p), density=20 / p, rng=rng, format="csr") / 3
    return X, X @ rng.normal(size=p) > 0


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("solver", ["coordinate", "newton"])
@pytest.mark.parametrize("formulation", CLASSIFIERS + OTHERS, ids=repr)
def test_each_solves_every_standard_form_as_the_active_set_method_does(formulation, solver, layout):
    X, y = blobs(300, 6)
    X = (X + 1) * (np.abs(X) > 0.3)
    y = {"classification": y, "regression": X[:, 0] + y}.get(formulation.learns)
    weights = np.arange(300) % 5 / 2
    alone = sf.solve(formulation, layout(X), y, sample_weight=weights, solver=solver, finish=False)
    exact = sf.solve(formulation, X, y, sample_weight=weights, solver="smo", tol=1e-9)
    assert alone.solver == solver
    assert alone.objective == pytest.approx(exact.objective, rel=1.001e-6)


@pytest.mark.parametrize("kind", [sf.Penalised, sf.SquaredHinge, sf.PenalisedBias])
@settings(max_examples=settings().max_examples * 2)
@given(datasets(max_rows=30, max_features=6, scales=False, offsets=False), penalties(0.01, 100))
def test_newton_and_smo_agree(kind, data, C):
    newton, smo = (sf.solve(kind(C), *data, solver=name, finish=False) for name in ("newton", "smo"))
    assert newton.objective == pytest.approx(smo.objective, rel=2e-6)


def test_newton_recovers_when_a_piece_that_it_set_aside_was_needed(monkeypatch):
    missed = []
    restore = smoothed.SmoothedPrimal.restore
    monkeypatch.setattr(smoothed.SmoothedPrimal, "restore", lambda self: missed.append(restore(self)) or missed[-1])
    monkeypatch.setattr("svmforms.solvers.linear.newton.KEPT_WITHIN", 0.01)
    assert sf.solve(sf.Penalised(1), *blobs(3000, 20), solver="newton", finish=False).certificate
    assert missed[0] > 0


def test_auto_takes_coordinate_descent_for_text_and_newton_for_a_tall_table():
    assert sf.solve(sf.Penalised(1), *text(3000), finish=False).solver == "coordinate"
    assert sf.solve(sf.Penalised(1), *blobs(3000, 10), finish=False).solver == "newton"
    assert sf.solve(sf.Penalised(1), *blobs(100, 10), finish=False).solver == "smo"


def test_auto_leaves_coordinate_descent_where_it_converges_slowly(monkeypatch):
    tried = []
    descend = Coordinate.descend
    monkeypatch.setattr(Coordinate, "descend", lambda self, task: tried.append(self.patience) or descend(self, task))
    X, y = blobs(1500, 300, apart=0.1)
    solution = sf.solve(sf.Penalised(100), X, y, finish=False)
    assert len(tried) == 1
    assert solution.solver == "newton"


@pytest.mark.parametrize("solver", ["coordinate", "newton"])
def test_a_time_limit_ends_them(solver):
    with pytest.raises(sf.NotCertified, match="time limit"):
        sf.solve(sf.Penalised(100), *blobs(3000, 20), solver=solver, time_limit=1e-9)


def test_read_only_data_are_taken():
    X, y = text(300)
    X.data.flags.writeable = False
    assert sf.solve(sf.Penalised(1), X, y, solver="coordinate", finish=False).certificate


@pytest.mark.parametrize("seed", range(8))
def test_newtons_w_is_the_sum_of_its_support_vectors(seed):
    X, y = blobs(5000, 20, seed=seed)
    solution = sf.solve(sf.SquaredHinge(0.01), X, y, solver="newton", finish=False)
    assert np.linalg.norm(X.T @ solution.coef - solution.w) <= 5e-6 * np.linalg.norm(solution.w)
