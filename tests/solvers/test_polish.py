"""The polish alone, from α = 0, and the faults that it has been prone to."""

import numpy as np
import pytest
from hypothesis import given

import svmforms as sf
from svmforms.core.candidate import Candidate
from svmforms.core.samples import Samples
from svmforms.solvers.active_set.precise import polish_precisely
from svmforms.solvers.base import Task
from svmforms.solving import data_for
from svmforms.verification.strategies import datasets, penalties
from tests.support import SOLVERS, blobs, line, solve_both_ways


class Idle(sf.Solver):
    def solve(self, task):
        return Candidate(np.zeros(len(task.samples.signs)))


@given(datasets(max_rows=30, scales=True, offsets=True), penalties(1e-4, 1e6))
def test_it_is_a_complete_solver(data, C):
    assert sf.solve(sf.Penalised(C), *data, solver=Idle(), tol=1e-9).gap_before_finish == 1


def test_a_thousand_small_grids_at_every_scale():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        n, p = rng.integers(3, 30), rng.integers(1, 4)
        X, y = rng.integers(-2, 3, (n, p)) * 10.0 ** rng.integers(-4, 5, p), np.r_[0, 1, rng.random(n - 2) < 0.25]
        assert sf.solve(sf.Penalised(10 ** rng.uniform(-4, 6)), X, y, solver=Idle(), tol=1e-9).certificate.optimal


def test_refinement_stops_before_it_underflows():
    X, y = line([200, 200, 100, 100, 100, 200, -200], "++++++-")
    for start in [*SOLVERS, Idle()]:
        assert sf.solve(sf.Penalised(2e4), X, y, solver=start).w == pytest.approx([2 / 300])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("C", [1, 5e5])
def test_a_w_of_zero_is_exactly_zero(solver, C):
    solution = solve_both_ways(
        sf.Penalised(C), [[0.1, 0], [1.1, 1], [0.1, 1], [1.1, 0], [0.3, 0.4]], [0, 0, 1, 1, 0], solver=solver
    )
    assert (solution.margin, solution.b, *solution.w) == (np.inf, -1, 0, 0)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("formulation", [sf.NearestPoints(2), sf.Nu(0.5)], ids=repr)
def test_hulls_that_meet_have_no_nearest_points(solver, formulation):
    with pytest.raises(sf.InputError, match="useful range"):
        sf.solve(formulation, [[1e5]] * 3, [0, 1, 0], solver=solver)


def test_the_precise_polish_declines_a_start_with_too_many_free_rows():
    X, y = blobs(1200, 1)
    samples = Samples.of(data_for(sf.Penalised(), X, y, None, None))
    start = Candidate(0.5 / np.where(y > 0, np.sum(y > 0), np.sum(y <= 0)))
    assert polish_precisely(Task.of(sf.Penalised(), samples, 1e-6), start) is None
