import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import svmforms as sf
from svmforms.teaching.methods import METHODS, worst_rows
from tests.support import SEVEN, blobs, distance, line

# The last two have gaps that fall only as 1/t.
TOLERANCES = dict.fromkeys(METHODS, 1e-6) | {"subgradient": 1e-3, "frank-wolfe": 3e-3}
PROBLEMS = {
    "penalised": (sf.Penalised(C=1), *SEVEN, None),
    "hard, far from the origin": (sf.HardMargin(), blobs(12, 2, 2.5)[0] + 1e4, blobs(12)[1], None),
    "a kernel": (sf.KernelDual(C=2), *blobs(12), sf.RBF(gamma=1)),
    "hard, with a kernel": (sf.KernelDual(C=np.inf), *blobs(12), sf.RBF(gamma=1)),
    "coincident points": (sf.Penalised(C=3), *line([1, 1, 1], "-++"), None),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_last_iterate_agrees_with_solve(name, method):
    formulation, X, y, kernel = PROBLEMS[name]
    tol = TOLERANCES[method]
    expected = sf.solve(formulation, X, y, kernel=kernel, solver="osqp", tol=1e-9)
    trace = sf.trace(formulation, X, y, method=method, kernel=kernel, tol=tol)
    table = trace.table()
    assert trace.converged
    assert table.gap.iloc[-1] <= tol
    assert trace.last.objective == pytest.approx(expected.objective, rel=1.01 * tol)
    assert distance(trace.last, expected, X) ** 2 <= 2.1 * tol * expected.objective  # ‖w − w*‖² ≤ 2·gap
    assert (table.dual <= expected.certificate.primal).all()
    assert (table.primal >= expected.certificate.dual).all()


def test_each_point_of_the_central_path_is_the_barriers_minimiser():
    X, y = map(np.array, SEVEN)
    trace = sf.trace(sf.Penalised(C=1), X, y, method="interior")
    table = trace.table()
    for iterate, mu in zip(trace.steps, table.mu, strict=True):
        alpha = iterate.alpha
        assert 0 < alpha.min() <= alpha.max() < 1
        b = y - X @ X.T @ (alpha * y) + y * (mu / alpha - mu / (1 - alpha))  # stationarity: each row names the same b
        assert np.ptp(b) < 5e-3
    assert (table.primal - table.dual <= 2 * len(y) * table.mu).all()


def test_a_narrow_margin_still_has_a_path_to_show():
    table = sf.trace(sf.HardMargin(), *line([-5, 0, 1e-3, 5], "--++"), method="interior").table()
    assert table.gap.iloc[0] > 0.1
    assert table.primal.iloc[-1] == pytest.approx(2e6)


def test_admm_as_worked_on_paper():
    """Q is all ones and ρ = 4, so α = 1/6. Then α = (1 + 4/6)/6 = 5/18, which C = ¼ clips."""
    trace = sf.trace(sf.Penalised(C=0.25), *line([0, 2], "-+"), method="admm")
    assert_allclose([iterate.alpha for iterate in trace.steps], [[1 / 6] * 2, [1 / 4] * 2])
    assert_allclose(trace.table()[["primal residual", "dual residual"]], [[0, 2 / 3], [1 / 36, 1 / 3]], atol=1e-15)


def test_the_subgradient_method_takes_the_primals_steps():
    """With x = ±1, the subgradient is w − 2C while w < 1, and w beyond."""
    trace = sf.trace(sf.Penalised(C=0.9), *line([-1, 1], "-+"), method="subgradient", steps=8)
    w = 0
    for t in range(1, 9):
        w -= 2 / (t + 1) * (w - 1.8 * (w < 1))
        assert trace.at(t).w == pytest.approx([w])


def test_hill_climbing_and_its_trace_take_the_same_steps():
    with pytest.raises(sf.NotCertified) as failure:
        sf.solve(sf.Penalised(C=1), *SEVEN, solver=sf.HillClimbing(steps=5), finish=False)
    trace = sf.trace(sf.Penalised(C=1), *SEVEN, method="gradient", steps=5)
    assert_allclose(trace.last.alpha, failure.value.solution.alpha, atol=1e-12)


def test_smo_trace_takes_the_same_steps_and_a_hard_margin():
    assert_allclose(sf.smo_trace(*SEVEN).table().dual, sf.trace(sf.Penalised(C=1), *SEVEN).table().dual)
    hard = sf.smo_trace(*SEVEN, C=np.inf, tol=1e-7)
    assert hard.converged
    assert_allclose([*hard.last.w, hard.last.b], [-2, 2, 1], atol=1e-5)


@pytest.mark.parametrize("formulation", [sf.Penalised(C=1), sf.HardMargin()], ids=repr)
@pytest.mark.parametrize("method", ["smo", "gradient", "frank-wolfe"])
def test_the_ascent_methods_never_lower_the_dual(method, formulation):
    assert (np.diff(sf.trace(formulation, *SEVEN, method=method, steps=30).table().dual) > 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_worst_rows_solve_the_linear_program(seed):
    scores, y = blobs(11, p=1, seed=seed)
    gradient = 1 - y * scores[:, 0]
    best = linprog(-gradient, A_eq=[y], b_eq=[0], bounds=(0, 3))
    assert_allclose(worst_rows(scores[:, 0], y, 3.0), best.x, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_below_rounding_ends_without_a_claim(method):
    trace = sf.trace(sf.HardMargin(), np.array(SEVEN[0]) * 1e5, SEVEN[1], method=method, tol=1e-17, steps=45)
    assert not trace.converged
    assert "Cut short" in repr(trace)


def test_a_hard_margin_that_does_not_exist_is_refused_with_its_proof():
    with pytest.raises(sf.Infeasible, match="hulls share a point"):
        sf.trace(sf.HardMargin(), *line([0, 1, 2], "+-+"), method="frank-wolfe")


@pytest.mark.parametrize(
    ("formulation", "options", "cause"),
    [
        (sf.Penalised(), {"method": "newton"}, "choose from smo, admm"),
        (sf.Budget(1), {}, "`convert` finds"),
        (sf.Penalised(intercept=False), {}, "with an intercept"),
        (sf.Penalised, {}, "must be a formulation"),
        (sf.Penalised(C=1e200), {"method": "interior"}, "overflow"),
        (sf.Penalised(), {"tol": 0}, "tol must be"),
        (sf.Penalised(), {"steps": 20_001}, "steps must be"),
    ],
)
def test_refusals(formulation, options, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.trace(formulation, *SEVEN, **options)
