"""The certificate must be able to say no."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import svmforms as sf
from svmforms.core.candidate import Candidate
from svmforms.formulations.catalogue import ALL
from svmforms.verification.strategies import datasets, penalties
from tests.support import SEVEN, blobs, line

AT_SEVEN = {sf.HardMargin: (), sf.Budget: (1,), sf.MaxMargin: (1,), sf.Nu: (0.5,), sf.NearestPoints: (0.6,)}


@pytest.fixture(params=ALL)
def solved(request):
    formulation = request.param(*AT_SEVEN.get(request.param, (1.5,)))
    return formulation, sf.solve(formulation, *SEVEN)


def test_it_accepts_the_optimum_in_each_form(solved):
    formulation, s = solved
    assert sf.certify(formulation, *SEVEN, w=s.w, b=s.b, tol=1e-10).optimal
    assert sf.certify(formulation, *SEVEN, w=s.w, alpha=s.alpha, tol=1e-10).optimal
    if formulation.rotate:
        certificate = sf.certify(formulation, *SEVEN, alpha=s.alpha, b=s.b, tol=1e-10)
        assert certificate.optimal
        assert certificate.kkt < 1e-10


@pytest.mark.parametrize("error", [0.02, -0.02])
def test_it_rejects_each_part_perturbed(solved, error):
    formulation, s = solved
    assert not sf.certify(formulation, *SEVEN, w=s.w + np.array([error, 0]), b=s.b)
    assert not sf.certify(formulation, *SEVEN, w=s.w * (1 + error), b=s.b * (1 + error), alpha=s.alpha)
    assert not sf.certify(formulation, *SEVEN, w=s.w, b=s.b_interval[error > 0] + error)
    for row in s.support:
        alpha = s.alpha.copy()
        alpha[row] *= 1 + error
        assert not sf.certify(formulation, *SEVEN, alpha=alpha, w=s.w, b=s.b)


@given(datasets(), penalties(), st.integers(0, 2**16))
def test_the_bounds_hold_for_any_answer_at_all(data, C, seed):
    (X, y), rng = data, np.random.default_rng(seed)
    for kernel in (sf.Linear(), sf.RBF(1)):
        optimum = sf.solve(sf.Penalised(C), X, y, kernel=kernel).objective
        alpha = rng.uniform(-C / 2, 2 * C, len(y))
        certificate = sf.certify(sf.Penalised(C), X, y, kernel=kernel, alpha=alpha, b=rng.normal())
        assert certificate.dual <= optimum * (1 + 1e-9)
        assert certificate.primal >= optimum * (1 - 1e-9)


def test_an_infeasible_alpha_is_not_optimal_even_with_the_right_w():
    X, y = line([0, 0, 1, 1], "--++")  # each class needs Σα = 2
    assert sf.certify(sf.Penalised(1.5), X, y, alpha=[1, 1, 1, 1], b=-1)
    too_large = sf.certify(sf.Penalised(1.5), X, y, alpha=[2, 0, 2, 0], b=-1)
    assert too_large.feasibility == pytest.approx(0.25)
    assert not too_large


def test_it_names_the_worst_row_among_the_input_rows():
    X, y = line([9, -3, -1, 1, 3, 0.5], "---+++")
    certificate = sf.certify(sf.Penalised(9), X, y, alpha=[0, 0, 0.5, 0.5, 0, 0], b=0, sample_weight=[0, 1, 1, 1, 1, 1])
    assert (certificate.worst_row, certificate.kkt) == (5, pytest.approx(0.5))
    assert "NOT optimal" in str(certificate)


def test_an_overrun_budget_is_not_optimal():
    generous = sf.solve(sf.Budget(1.01), *SEVEN)
    certificate = sf.certify(sf.Budget(1), *SEVEN, w=generous.w, b=generous.b)
    assert certificate.feasibility == pytest.approx(0.01)


def test_it_judges_libsvm():
    X, y = blobs(100)
    model, alpha = SVC(gamma=0.5, tol=1e-3).fit(X, y), np.zeros(100)
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    gap = sf.certify(sf.Penalised(1), X, y, kernel=sf.RBF(0.5), alpha=alpha, b=model.intercept_).gap
    assert 1e-7 < gap < 1e-2


def test_a_solver_is_not_believed():
    class Liar(sf.Solver):
        def solve(self, task):
            right = sf.SMO().solve(task)
            return Candidate(right.alpha / 2, scores=right.scores)

    with pytest.raises(sf.NotCertified, match="liar reached a gap") as caught:
        sf.solve(sf.Penalised(1), *SEVEN, kernel=sf.RBF(1), solver=Liar(), finish=False)
    assert not caught.value.solution.certificate.optimal
    assert sf.solve(sf.Penalised(1), *SEVEN, kernel=sf.RBF(1), solver=Liar()).certificate.kkt < 1e-13


def test_a_matrix_whose_rounding_dominates_the_problem_is_not_given_a_narrow_interval():
    X, y = np.random.default_rng(0).normal(size=(30, 3)) + 1e6, np.arange(30) % 2
    optimum = sf.solve(sf.Penalised(100), X, y).objective
    try:
        certificate = sf.solve(sf.Penalised(100), X @ X.T, y, kernel=sf.Precomputed()).certificate
    except sf.NotCertified as failure:
        certificate = failure.solution.certificate
    assert certificate.dual <= optimum <= certificate.primal


def test_rounding_that_happens_to_cancel_proves_nothing():
    K = 2.0**50 + np.array([[1.0, -1], [-1, 1]])
    certificate = sf.certify(sf.Penalised(1), K, [1, -1], kernel=sf.Precomputed(), alpha=[0.5, 0.5], b=0)
    assert certificate.dual < 0.45 < 0.55 < certificate.primal
    assert "definite only to within" in str(certificate)


def test_a_stretch_clears_the_rounding_of_a_large_intercept():
    X = [[26, -28, -1003], [-30, 29, -1009], [25, 9, -980], [10, 1, -988], [16, -7, -1002], [-6, 23, -977]]
    X = np.array([*X, [-27, 28, -1003], [-15, -9, -1002], [12, 13, -1030]]) * [1e3, 1e-3, 10]
    solution = sf.solve(sf.Penalised(0.05), X, np.arange(9) != 1, solver="smo", finish=False, tol=1e-10)
    assert solution.objective == pytest.approx(float(solution.exact().objective), rel=1e-10)
