import sys

import numpy as np
import osqp
import pytest

import svmforms as sf
from experiments import hard_panel
from svmforms.solvers import declarative
from tests.support import SEVEN, blobs


@pytest.mark.parametrize("solver", ["clarabel", "SCS", "highs"])
@pytest.mark.parametrize("formulation", [sf.Penalised(1), sf.Budget(24 / 13), sf.KernelDual(1)], ids=repr)
def test_any_installed_solver_by_name(solver, formulation):
    solution = sf.solve(formulation, *SEVEN, solver=solver, finish=False)
    assert solution.solver == solver.lower()
    assert solution.w == pytest.approx([-8 / 13, 14 / 13], abs=1e-5)
    assert solution.support.tolist() == [1, 2, 4, 5]


def test_osqp_does_the_solving_and_quietly(monkeypatch, capfd):
    calls, real = [], osqp.OSQP.solve
    monkeypatch.setattr(osqp.OSQP, "solve", lambda *args, **more: calls.append(1) or real(*args, **more))
    X, y = blobs(80)
    assert sf.solve(sf.Penalised(1), X * 1e3 + 1e6, y, solver="osqp", finish=False, tol=1e-3).certificate.optimal
    sf.solve(sf.LeastSquares(1), X, y, solver="osqp")
    assert calls
    assert capfd.readouterr() == ("", "")


def test_too_many_rows_for_the_dense_path():
    with pytest.raises(sf.InputError, match=r"too many.*smo"):
        sf.solve(sf.Penalised(1), *blobs(5001), kernel=sf.RBF(1), solver="osqp")


@pytest.mark.parametrize("solver", ["osqp", "smo"])
def test_the_hard_panel(solver):
    """Unaided for the most part, and all of it with the polish."""
    name = f"svmforms, {solver.upper()}"
    results = hard_panel.score([f"{name} unaided", name])
    right = results.groupby("solver").right.sum()
    assert len(results) == 320
    assert right[f"{name} unaided"] >= 152
    assert right[name] == 160


def test_l1_chooses_few_features():
    X, y = blobs(60, 1, apart=2)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(60, 20))])
    assert np.flatnonzero(sf.solve(sf.L1(0.1), X, y).w).tolist() == [0]


def test_other_threads_keep_their_standard_output_while_osqp_runs(monkeypatch):
    seen, real, mine = [], osqp.OSQP.solve, sys.stdout
    monkeypatch.setattr(osqp.OSQP, "solve", lambda *args, **more: seen.append(sys.stdout) or real(*args, **more))
    sf.solve(sf.Penalised(1), *SEVEN, solver="osqp", finish=False)
    assert {id(stream) for stream in seen} == {id(mine)}


def osqp_settings(monkeypatch):
    """A list that gains each solver's number of variables, and its ρ if that is fixed."""
    seen, real = [], osqp.OSQP.solve

    def solve(solver, **more):
        seen.append((solver.n, None if solver.settings.adaptive_rho else solver.settings.rho))
        return real(solver, **more)

    monkeypatch.setattr(osqp.OSQP, "solve", solve)
    return seen


def test_a_fixed_step_size_reaches_osqp(monkeypatch):
    seen = osqp_settings(monkeypatch)
    sf.solve(sf.Penalised(1), *SEVEN, solver="osqp")
    assert seen[0][1] == 1.0


@pytest.mark.parametrize(
    "formulation",
    [sf.Penalised(1), sf.Penalised(1, intercept=False), sf.KernelDual(1), sf.Budget(150), sf.Nu(0.3)],
    ids=repr,
)
def test_osqp_solves_many_rows_with_a_kernel_through_smaller_problems(monkeypatch, formulation):
    seen = osqp_settings(monkeypatch)
    X, y = blobs(600, 5, apart=1.5)
    settings = {"kernel": sf.RBF(0.2), "sample_weight": 1 + np.arange(600) % 2}
    solution = sf.solve(formulation, X, y, solver="osqp", finish=False, **settings)
    assert solution.objective == pytest.approx(sf.solve(formulation, X, y, **settings).objective, rel=2e-6)
    assert 0 < max(variables for variables, _ in seen) < 600


def test_the_whole_problem_follows_if_pooling_does_not_settle(monkeypatch):
    monkeypatch.setattr(declarative, "POOL_FROM", 100)
    monkeypatch.setattr(declarative, "MOST_ROUNDS", 1)
    seen = osqp_settings(monkeypatch)
    assert sf.solve(sf.KernelDual(1), *blobs(100), kernel=sf.RBF(1), solver="osqp", finish=False).certificate
    assert seen[0][0] < 100 < seen[-1][0]
