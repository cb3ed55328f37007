import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import svmforms as sf
from svmforms.solvers.hill_climbing import nearest_feasible
from tests.support import SEVEN, blobs, line


def climb(formulation, X, y, solver="hill-climbing", **options):
    return sf.solve(formulation, X, y, solver=solver, finish=False, **options)


def test_the_known_answer():
    solution = climb(sf.Penalised(C=1), *SEVEN, tol=1e-10)
    assert solution.solver == "hill-climbing"
    assert_allclose([*solution.w, solution.b], np.array([-8, 14, -11]) / 13, atol=1e-5)


@pytest.mark.parametrize(
    "formulation",
    [
        sf.Penalised(1),
        sf.Penalised(1e-6),
        sf.HardMargin(),
        sf.Budget(5),
        sf.Nu(0.5),
        sf.SquaredHinge(1),
        sf.LeastSquares(1),
        sf.PenalisedBias(1),
    ],
    ids=repr,
)
def test_it_agrees_with_smo_without_the_polish(formulation):
    X, y = blobs(20)
    options = {"kernel": sf.RBF(gamma=1), "sample_weight": np.arange(20) % 4}
    expected = sf.solve(formulation, X, y, solver="smo", finish=False, tol=1e-9, **options).objective
    assert climb(formulation, X, y, **options).objective == pytest.approx(expected, rel=2e-6)


def test_coincident_points_have_no_curvature():
    assert_allclose(climb(sf.Penalised(C=3), *line([0.1, 0.1, 0.1], "-++")).alpha, [3, 1.5, 1.5])


def test_it_stops_and_the_polish_takes_over():
    with pytest.raises(sf.NotCertified, match="hill-climbing reached a gap"):
        climb(sf.Penalised(C=1), *SEVEN, solver=sf.HillClimbing(steps=3))
    assert sf.solve(sf.Penalised(C=1), *SEVEN, solver=sf.HillClimbing(steps=3)).objective == pytest.approx(34 / 13)


def test_every_step_goes_uphill():
    def dual(steps):
        with pytest.raises(sf.NotCertified) as failure:
            climb(sf.Penalised(C=10), *blobs(20), solver=sf.HillClimbing(steps))
        return failure.value.solution.certificate.dual

    assert (np.diff([dual(steps) for steps in range(1, 12)]) > 0).all()


def test_refusals():
    with pytest.raises(sf.Infeasible):
        climb(sf.HardMargin(), *line([0, 1, 2], "+-+"), solver=sf.HillClimbing(steps=500))
    with pytest.raises(sf.Unsupported, match="hill-climbing does not take L1"):
        climb(sf.L1(C=1), *SEVEN)
    with pytest.raises(sf.InputError, match="5,001 rows are too many"):
        climb(sf.Penalised(C=1), *blobs(5001))
    with pytest.raises(sf.InputError, match="steps"):
        sf.HillClimbing(steps=0)


limits = st.sampled_from([0, 0.5, 2, np.inf])


@given(st.lists(st.tuples(st.floats(-10, 10), limits, limits), min_size=2, max_size=8))
def test_the_projection_is_the_nearest_feasible_point(rows):
    point, below, upper = np.array(rows).T
    beta = nearest_feasible(point, -below, upper)
    assert abs(beta.sum()) < 1e-12
    assert ((-below <= beta) & (beta <= upper)).all()
    pull = point - beta  # no exchange between two entries would bring β nearer
    assert pull[beta < upper].max(initial=-np.inf) <= pull[beta > -below].min(initial=np.inf) + 1e-12
