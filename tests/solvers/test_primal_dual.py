import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import svmforms as sf
from svmforms.solvers.declarative import Cvxpy
from svmforms.solvers.linear import primal_dual


def words(n, p):
    """Sparse rows of about twenty words each, of which the first few tell the class."""
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(n), 20), (p ** rng.random(20 * n)).astype(int) - 1
    X = sparse.csr_array((rng.random(20 * n), places), (n, p))
    return X, X[:, :40] @ np.resize([1.0, -1.0], 40) + rng.normal(size=n) > 0


@settings(max_examples=40, deadline=None)
@given(
    seed=st.integers(0, 2**32 - 1),
    shape=st.tuples(st.integers(2, 80), st.integers(1, 300)),
    density=st.sampled_from([0.0, 0.05, 1.0]),
    C=st.sampled_from([0.01, 1.0, 100.0]),
    intercept=st.booleans(),
    weighted=st.booleans(),
    rounded=st.booleans(),
)
def test_unaided_it_agrees_with_clarabel(seed, shape, density, C, intercept, weighted, rounded):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, shape) * (rng.random(shape) < density) * 10 ** rng.uniform(-1, 1, shape[1])
    X = X.round() if rounded else X  # which makes ties, and empty rows and columns
    y = np.append([0, 1], rng.integers(2, size=shape[0] - 2))
    weights = np.append([1, 1], rng.choice([0, 0.1, 1, 7], shape[0] - 2)) if weighted else None
    ours, theirs = (
        sf.solve(sf.L1(C, intercept=intercept), X, y, solver=solver, sample_weight=weights, finish=False)
        for solver in ("primal-dual", "clarabel")
    )
    assert ours.objective == pytest.approx(theirs.objective, rel=2e-6)
    assert intercept or ours.b == 0


@pytest.mark.parametrize("intercept", [True, False])
def test_sparse_rows_give_the_support_of_the_simplex_method(intercept):
    X, y = words(300, 1000)
    weights = 1 + np.arange(300) % 3
    ours, vertex = (
        sf.solve(sf.L1(0.2, intercept=intercept), X, y, solver=solver, sample_weight=weights, finish=False)
        for solver in ("primal-dual", "highs")
    )
    assert ours.objective == pytest.approx(vertex.objective, rel=2e-6)
    assert np.flatnonzero(ours.w).tolist() == np.flatnonzero(vertex.w).tolist() != []


def test_auto_solves_what_could_not_be_held_dense():
    solution = sf.solve(sf.L1(0.3), *words(6000, 200_000))
    assert (solution.solver, solution.unaided) == ("primal-dual", True)
    assert 0 < np.count_nonzero(solution.w) < 1000


def test_a_tolerance_below_rounding_ends_with_the_best_answer():
    with pytest.raises(sf.NotCertified) as failure:
        sf.solve(sf.L1(1), *words(40, 50), solver="primal-dual", tol=1e-18, finish=False)
    assert failure.value.solution.certificate.gap < 1e-10


def test_a_time_limit_ends_it():
    with pytest.raises(sf.NotCertified, match="time limit"):
        sf.solve(sf.L1(10), *words(6000, 200_000), time_limit=0.05)


def test_ctrl_c_is_looked_for_within_a_round(monkeypatch):
    taken = []

    def checkpoint():
        if taken:
            raise KeyboardInterrupt

    monkeypatch.setattr(primal_dual, "ENTRIES_A_CALL", 0)
    monkeypatch.setattr(primal_dual, "checkpoint", checkpoint)
    monkeypatch.setattr(primal_dual, "_steps", lambda *arguments: taken.append(arguments[-2:]))
    with pytest.raises(KeyboardInterrupt):
        sf.solve(sf.L1(1), *words(300, 1000))
    assert taken == [(0, 1)]


def test_a_vertex_is_not_solved_for_twice(monkeypatch):
    calls = []
    solve = Cvxpy.solve
    monkeypatch.setattr(Cvxpy, "solve", lambda solver, task: calls.append(solver.name) or solve(solver, task))
    sf.solve(sf.L1(1), *words(30, 50))
    assert calls == ["highs"]


def test_auto_goes_on_to_the_simplex_method_where_the_steps_stall():
    rng = np.random.default_rng(0)
    X = 1000 + rng.normal(size=(60, 200))  # with no b to take up the offset, the columns are nearly parallel
    assert sf.solve(sf.L1(100, intercept=False), X, np.arange(60) % 2).certificate.optimal


def test_the_steps_allow_for_the_intercepts_direction_though_the_power_method_misses_it():
    solution = sf.solve(sf.L1(100), [[-3.0], [22.0]], [0, 1], solver="primal-dual", finish=False)
    assert solution.w == pytest.approx([2 / 25], rel=1e-6)
