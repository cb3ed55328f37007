"""Each objective is the textbook's own, each statement typesets, and a user's formulation needs no edit elsewhere."""

from dataclasses import dataclass
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from sklearn.svm import LinearSVC, NuSVC

import svmforms as sf
from svmforms.formulations.catalogue import ALL, EVERY
from tests.support import blobs, solve_both_ways

X, y = blobs(40)
X, n, C = X + 1, len(y), 0.7
w, b, xi, rho, u = (
    cp.Variable(3),
    cp.Variable(),
    cp.Variable(n, nonneg=True),
    cp.Variable(),
    cp.Variable(n, nonneg=True),
)
m, half = cp.multiply(y, X @ w + b), cp.sum_squares(w) / 2
soft = [m >= 1 - xi]
TEXTBOOK = [
    (sf.Budget(20), cp.Minimize(half), [*soft, cp.sum(xi) <= 20]),
    (sf.Penalised(C), cp.Minimize(half + C * cp.sum(xi)), soft),
    (sf.MaxMargin(20), cp.Maximize(rho), [cp.norm(w) <= 1, m >= rho - xi, cp.sum(xi) <= 20 * rho]),
    (sf.InverseMargin(C), cp.Minimize(cp.norm(w) / 2 + C * cp.sum(xi)), soft),
    (sf.InverseMargin(1e-3), cp.Minimize(cp.norm(w) / 2 + 1e-3 * cp.sum(xi)), soft),
    (sf.Nu(0.6), cp.Minimize(half - 0.6 * rho + cp.sum(xi) / n), [m >= rho - xi, rho >= 0]),
    (sf.NearestPoints(0.08), cp.Minimize(cp.sum_squares((X.T * y) @ u) / 2), [y @ u == 0, cp.sum(u) == 2, u <= 0.08]),
    (sf.SquaredHinge(C), cp.Minimize(half + C * cp.sum_squares(xi)), soft),
    (sf.LeastSquares(C), cp.Minimize(half + C * cp.sum_squares(1 - m)), []),
    (sf.PenalisedBias(C), cp.Minimize(half + b**2 / 2 + C * cp.sum(xi)), soft),
    (sf.L1(C), cp.Minimize(cp.norm1(w) + C * cp.sum(xi)), soft),
]


@pytest.mark.parametrize(("formulation", "goal", "constraints"), TEXTBOOK, ids=[repr(case[0]) for case in TEXTBOOK])
def test_the_objective(formulation, goal, constraints):
    expected = cp.Problem(goal, constraints).solve("CLARABEL")
    assert sf.solve(formulation, X, y).objective == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("solver", ["smo", "clarabel"])
@pytest.mark.parametrize("kernel", [sf.Linear(), sf.RBF(1)], ids=repr)
def test_the_inverse_margin_below_its_threshold(solver, kernel):
    solution = solve_both_ways(sf.InverseMargin(1e-3), X, y, kernel=kernel, solver=solver)
    assert solution.margin == np.inf
    assert solution.decision_function(X) == pytest.approx(-np.ones(n))


def test_nu_is_scaled_as_libsvm_scales_it():
    peer = NuSVC(nu=0.6, gamma=0.5, tol=1e-9).fit(X, y).decision_function(X)
    assert sf.solve(sf.Nu(0.6), X, y, kernel=sf.RBF(0.5)).decision_function(X) == pytest.approx(peer, abs=1e-5)


def test_the_penalised_bias_is_liblinears():
    peer = LinearSVC(C=C, loss="hinge", tol=1e-10, max_iter=10**6, random_state=0).fit(X, y).decision_function(X)
    assert sf.solve(sf.PenalisedBias(C), X, y).decision_function(X) == pytest.approx(peer, abs=1e-6)


def test_the_nearest_points_are_bisected():
    solution = sf.solve(sf.NearestPoints(0.08), X, y)
    p, q = (np.average(X[y == sign], axis=0, weights=solution.alpha[y == sign]) for sign in (1, -1))
    assert solution.decision_function([(p + q) / 2]) == pytest.approx([0], abs=1e-12)


@pytest.mark.parametrize("kind", ALL)
def test_the_statement_typesets(kind):
    for program in (kind.statement.primal, kind.statement.dual):
        assert program.latex().isascii()
        assert MathTextParser("path").parse(f"${program.latex()}$").width > 0


@dataclass
class Mistaken(sf.LossFormulation):
    """Its loss is the hinge at C = 1, and its problem has the C that is `stated`."""

    stated: float = 1.0

    def problem(self, model):
        objective = cp.sum_squares(model.w) / 2 + self.stated * model.weights @ model.slack
        return cp.Problem(cp.Minimize(objective), [2 * model.margins >= 2 - 2 * model.slack, model.slack >= 0])

    def loss(self, margins):
        return np.maximum(0, 1 - margins)


@pytest.mark.parametrize("kernel", [sf.Linear(), sf.RBF(0.5)], ids=repr)
def test_a_users_mistakes_are_caught(kernel):
    """The problem is the truth. SMO solves the loss, and must then say if that was another problem."""

    def objective(formulation, solver):
        return sf.solve(formulation, X, y, kernel=kernel, solver=solver, finish=False).objective

    for solver in ("osqp", "smo"):
        assert objective(Mistaken(), solver) == pytest.approx(objective(sf.Penalised(1), solver))
    for solver in ("osqp", "auto"):
        assert objective(Mistaken(2), solver) == pytest.approx(objective(sf.Penalised(2), solver))
    with pytest.raises(sf.InputError, match=r"the problem and the loss of Mistaken\(stated=2\) differ"):
        objective(Mistaken(2), "smo")
    assert sf.compare(X, y, kernel=kernel, formulations=[Mistaken()]).agree
    assert not sf.compare(X, y, kernel=kernel, formulations=[Mistaken(2)]).agree


def test_the_first_releases_example_runs():
    """As its manual printed it, with a `limits` that nothing calls."""
    X, y = [[-3], [-1], [1], [3]], [-1, -1, 1, 1]

    @dataclass
    class Pinball(sf.LossFormulation):
        C: float = 1.0
        tau: float = 0.5

        def problem(self, model):
            w, margins, slack = model.w, model.margins, model.slack
            objective = cp.sum_squares(w) / 2 + self.C * model.weights @ slack
            return cp.Problem(cp.Minimize(objective), [slack >= 1 - margins, slack >= self.tau * (margins - 1)])

        def loss(self, margins):
            return self.C * np.maximum(1 - margins, self.tau * (margins - 1))

        def limits(self):
            return -self.tau * self.C, self.C

    for solver in ("osqp", "smo"):
        solution = sf.solve(Pinball(C=1, tau=0.5), X, y, solver=solver, finish=False)
        assert abs(solution.w[0] - 1 / 3) < 1e-5
    assert sf.compare(X, y, C=1, formulations=[sf.Penalised, Pinball]).agree


@pytest.mark.parametrize("kind", EVERY)
def test_the_manual_says_what_the_code_says(kind):
    page = (Path(__file__).parents[2] / "docs" / "formulations.md").read_text(encoding="utf-8").replace("\\|", "|")
    line = next(line for line in page.splitlines() if line.startswith(f"| `{kind.__name__}("))
    programs = kind.statement.primal, kind.statement.dual
    assert all(part in line for program in programs for part in (program.goal, *program.constraints))
