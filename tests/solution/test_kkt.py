import re
from dataclasses import dataclass
from fractions import Fraction as F

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import svmforms as sf
from svmforms.formulations.catalogue import EVERY
from svmforms.solution.latex import typeset

X = np.array([[1, 1], [2, 3], [3, 2], [4, 4], [5, 3], [2, 2]])
Y = [-1, -1, -1, 1, 1, 1]
TARGETS = [1, 3, 2, 6, 5, 2]
LINE = [[0, 0], [2, 2], [3, 4]], [-1, 1, 1]  # w = (1/2, 1/2), b = −1 and α = (1/4, 1/4, 0)
SETTINGS = {sf.Budget: [3], sf.MaxMargin: [3], sf.Nu: [0.75], sf.NearestPoints: [0.4], sf.SVDD: [0.4]}


def solved(formulation, **options):
    rows = 5 if isinstance(formulation, sf.HardMargin) else 6
    return sf.solve(formulation, X[:rows], (TARGETS if formulation.learns == "regression" else Y)[:rows], **options)


def failures(report):
    return {one.formula: (one.residual, one.rows) for one in report.conditions if not one.holds}


def stated(objective, constraints=lambda model: []):
    @dataclass
    class Stated(sf.Formulation):
        def problem(self, model):
            return cp.Problem(cp.Minimize(objective(model)), constraints(model))

    return Stated()


@pytest.mark.parametrize("kind", EVERY, ids=lambda kind: kind.__name__)
def test_every_built_in_formulation_meets_its_conditions_and_a_moved_answer_does_not(kind):
    solution = solved(kind(*SETTINGS.get(kind, [])))
    report = solution.kkt()
    assert report.holds
    assert report.exact == (kind not in (sf.MaxMargin, sf.InverseMargin))  # which have a square root
    assert max(one.residual for one in report.conditions) <= (0 if report.exact else 1e-9)
    assert float(report.objective) == pytest.approx(solution.objective)
    name, values = next(iter(report.variables.items()))
    assert not solution.kkt(**{name: np.array(values, float) * 1.001})
    assert report.to_latex().isascii()
    if kind is not sf.L1:
        assert solved(solution.formulation, kernel=sf.RBF(0.5)).kkt()


def test_the_budget_has_the_textbook_lagrangian_and_multipliers():
    report = solved(sf.Budget(3)).kkt()
    assert report.lagrangian == "½‖w‖² + Σαᵢ(1 − ξᵢ − yᵢf(xᵢ)) − Σμᵢξᵢ + λ(Σξᵢ − 3)"
    assert [one.formula for one in report.conditions if one.kind == "stationarity"] == [
        "∂L/∂w = w − Σyᵢαᵢxᵢ = 0",
        "∂L/∂b = −Σyᵢαᵢ = 0",
        "∂L/∂ξᵢ = −αᵢ − μᵢ + λ = 0",
    ]
    half = F(1, 2)
    assert report.variables == {"w": (half, half), "b": -3, "slack": (0, half, half, 0, 0, 2)}
    assert report.multipliers == {
        "alpha": (0, half, half, half, 0, half),
        "mu": (half, 0, 0, 0, half, 0),
        "lambda": half,
    }
    assert "λ = 1/2" in str(report)
    assert r"\lambda  = \tfrac{1}{2}" in report.to_latex()


@pytest.mark.parametrize("formulation", [sf.Nu(0.5), sf.NuSVR(1, 0.5), sf.MaxMargin(20)], ids=repr)
def test_the_multipliers_are_those_that_clarabel_finds(formulation):
    random = np.random.default_rng(1)
    rows = random.normal(size=(20, 2))
    y = rows[:, 0] + random.normal(size=20) / 2
    y = y if formulation.learns == "regression" else np.sign(y)
    weights = random.integers(1, 4, 20)
    report = sf.solve(formulation, rows, y, sample_weight=weights).kkt()
    program = sf.program(formulation, rows, y, sample_weight=weights)
    program.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10)
    assert report.holds
    assert not report.exact
    for found, constraint in zip(report.multipliers.values(), program.constraints, strict=True):
        assert found == pytest.approx(constraint.dual_value, abs=1e-4)


def test_a_polynomial_kernel_keeps_fractions():
    xor = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [-1, -1, 1, 1]
    solution = sf.solve(sf.HardMargin(), *xor, kernel=sf.Polynomial(2, 1, 1))
    assert solution.kkt().multipliers == {"alpha": (F(1, 8),) * 4}
    assert solution.kkt(alpha=[F(1, 4)] * 4, b=0).scale == 2


def test_rounded_kernel_values_are_never_called_exact():
    assert not sf.solve(sf.HardMargin(), [[0], [100]], [0, 1], kernel=sf.RBF(1)).kkt().exact


def test_rows_keep_their_places_beside_one_of_no_weight():
    rows = sparse.csr_array([[9, 9], *LINE[0]])
    solution = sf.solve(sf.Penalised(F(1, 3)), rows, [-1, *LINE[1]], sample_weight=[0, 2, 1, 1])
    assert solution.kkt().multipliers == {"alpha": (0, F(1, 4), F(1, 4), 0), "mu": (0, F(5, 12), F(1, 12), F(1, 3))}
    assert failures(solution.kkt(alpha=[0, 0.5, 0.5, 0], b=-1))["μᵢ ≥ 0"] == (F(1, 6), (2,))


@pytest.mark.parametrize("formulation", [sf.InverseMargin(0.01), sf.Budget(9), sf.Penalised(intercept=False)], ids=repr)
def test_a_w_of_zero_and_a_missing_intercept(formulation):
    assert solved(formulation).kkt()


def test_a_solution_that_stopped_at_its_tolerance_is_held_to_the_root_of_that():
    random = np.random.default_rng(0)
    rows = random.normal(size=(500, 10))
    solution = sf.solve(sf.Penalised(1), rows, rows[:, 0] + random.normal(size=500) > 0)
    assert solution.kkt()
    assert "certificate" in solution.kkt(tol=0).verdict


@pytest.mark.parametrize(
    ("candidate", "scale", "words"),
    [
        ({"w": [1, 1], "b": -2}, 2, "the right line at the wrong scale: multiply w and b by 1/2"),
        ({"w": [F(1, 6), F(1, 6)], "b": -1 / 3}, F(1, 3), "the right line at the wrong scale: multiply w and b by 3"),
        ({"w": [-0.5, -0.5], "b": 1}, -1, "faces the wrong way"),
        ({"alpha": [1, 1, 0]}, 4, "multiply alpha by 1/4"),
        ({"w": [1, 1], "b": -1}, None, "parallel"),
        ({"w": [0.5, 0.5], "b": -1, "alpha": [0.25, 0, 0.25]}, 1, "Its w is right"),
        ({"w": [1, 0], "b": -1}, None, "stationarity fails."),
        ({"w": [0, 0], "b": 0}, None, "primal feasibility"),
    ],
)
def test_a_wrong_candidate_is_told_what_is_wrong(candidate, scale, words):
    report = sf.solve(sf.HardMargin(), *LINE).kkt(**candidate)
    assert not report
    assert report.exact
    assert report.scale == scale
    assert words in report.verdict
    assert ("wrong scale" in report.verdict) == (scale not in (None, 1))


@pytest.mark.parametrize("candidate", [{"w": [0.5, 0.5], "b": -1}, {"w": [0.5, 0.5]}, {"alpha": [0.25, 0.25, 0]}])
def test_a_right_candidate_is_completed(candidate):
    report = sf.solve(sf.HardMargin(), *LINE).kkt(**candidate, tol=0)
    assert report.holds
    assert (report.variables["b"], report.multipliers["alpha"]) == (-1, (F(1, 4), F(1, 4), 0))


def test_a_candidate_over_the_budget_breaks_the_budget_and_not_its_rows():
    report = solved(sf.Budget(3)).kkt(w=[1, 0], b=-2)
    assert report.variables["slack"] == (0, 1, 2, 0, 0, 1)
    assert failures(report)["Σξᵢ − 3 ≤ 0"] == (1, ())


def test_a_candidate_s_own_multipliers_are_judged():
    solution = solved(sf.Budget(3))
    right = {"w": [0.5, 0.5], "b": -3, "alpha": [0, 0.5, 0.5, 0.5, 0, 0.5]}
    assert solution.kkt(**right, lambda_=0.5)
    assert failures(solution.kkt(**right, lambda_=1)) == {"μᵢξᵢ = 0": (1, (1, 2, 5))}


@pytest.mark.parametrize(("shift", "C"), [(0, 1e7), (100, 100)])
def test_large_terms_hide_no_fault(shift, C):
    solution = sf.solve(sf.Penalised(C), X + shift, Y)
    assert solution.kkt(w=solution.w, b=solution.b)
    assert not solution.kkt(w=1.01 * solution.w, b=1.01 * solution.b)
    assert not sf.solve(sf.Penalised(C), *LINE).kkt(alpha=[1, 1, 0], b=-3)


def test_a_problem_of_your_own_with_kinks_is_exact():
    report = solved(stated(lambda model: cp.norm1(model.w) / 2 + cp.sum(cp.pos(1 - model.margins)))).kkt()
    assert report.exact
    assert report.objective == solved(sf.L1(2)).kkt().objective / 2


def test_a_smooth_loss_of_your_own_has_no_multipliers():
    solution = solved(stated(lambda model: cp.sum_squares(model.w) / 2 + cp.sum(cp.logistic(-model.margins))))
    assert solution.kkt().holds
    assert solution.kkt().multipliers == {}
    assert solution.kkt(w=[0, 0], b=0).conditions[0].residuals == pytest.approx(-(X.T @ Y) / 2)


def test_a_loss_of_your_own():
    @dataclass
    class Huberised(sf.LossFormulation):
        def loss(self, margins):
            short = np.maximum(0, 1 - margins)
            bend = np.minimum(short, 0.5)
            return bend**2 + short - bend

    solution = solved(Huberised())
    assert solution.kkt().multipliers["alpha"] == solution.exact().alpha


def test_a_variable_s_name_stays_out_of_the_latex():
    slack = cp.Variable(6, name=r"\input{x}%", nonneg=True)
    problem = stated(lambda model: cp.sum_squares(model.w) + cp.sum(slack), lambda model: [model.margins >= 1 - slack])
    report = solved(problem).kkt()
    assert report.holds
    assert not re.search("input|%", report.to_latex())


@pytest.mark.parametrize(
    ("formulation", "candidate", "words"),
    [
        (sf.Penalised(), {"b": 1}, "alpha or w"),
        (sf.Penalised(), {"w": [1]}, "2 are expected"),
        (sf.Penalised(), {"w": [1, np.nan]}, "NaN"),
        (sf.Penalised(), {"w": [1, 1e300]}, "below"),
        (sf.Penalised(), {"rho": 1}, "has no rho"),
        (sf.Penalised(), {"tol": -1}, "tol"),
        (sf.Penalised(intercept=False), {"w": [1, 1], "b": 1}, "no intercept"),
        (sf.L1(), {"alpha": [1] * 6}, "candidate's w"),
        (sf.NearestPoints(0.4), {"w": [1, 1]}, "give alpha"),
    ],
)
def test_a_candidate_that_cannot_be_read_is_refused(formulation, candidate, words):
    with pytest.raises(sf.InputError, match=words):
        solved(formulation).kkt(**candidate)


def test_numbers_are_typeset():
    assert typeset("(3/4)α₁₂ − 2e−07") == r"\tfrac{3}{4}\alpha _{12} - 2\cdot 10^{-7}"
    assert typeset("(−∞, 1/2)") == r"(-\infty , \tfrac{1}{2})"
