"""What is called proved is true, and ordinary problems get a proof, however their numbers strain float64."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_iris, make_blobs, make_moons
from sklearn.metrics.pairwise import rbf_kernel

import svmforms as sf
from experiments import proof_trials
from tests.support import SEVEN, blobs, line

SIX = np.array([[3, 4], [-3, 1], [3, -2], [-3, 0], [-5, -3], [4, 2]]) + 10_000
STAMPS = 1.7e9 + np.array([[0, -2], [9, 0], [-2, -2], [-3, -4], [0, 2], [0, 4], [0, 1]])
FOUR = line([-3, -1, 1, 3], "--++")


@st.composite
def spoilt_problems(draw, kind):
    n, p = draw(st.integers(4, 8)), draw(st.integers(1, 2))
    X = np.array(draw(st.tuples(*[st.sampled_from(range(-5, 6))] * (n * p)))).reshape(n, p)
    y = np.array([1, -1, *draw(st.tuples(*[st.sampled_from([1, -1])] * (n - 2)))])
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    X, weights = proof_trials.spoilt(rng, X, draw(st.sampled_from(proof_trials.SPOILERS)))
    kernels = [sf.Linear()] if kind is sf.L1 else [sf.Linear(), sf.Polynomial(2), sf.Polynomial(3)]
    C, share = draw(st.sampled_from([1.0, 1e-3, 1e3])), draw(st.sampled_from([0.5, 0.1, 0.9]))
    return proof_trials.Problem(kind, X, y, weights, draw(st.sampled_from(kernels)), C, share, draw(st.booleans()))


@pytest.mark.parametrize("kind", proof_trials.KINDS)
@settings(max_examples=settings().max_examples * 4 // 5)
@given(st.data())
def test_no_claim_is_false(kind, data):
    assert not proof_trials.outcome(data.draw(spoilt_problems(kind))).isupper()


def test_the_trials_would_notice_a_false_claim(monkeypatch):
    """With no allowance for rounding, the outlier gives "4 ≤ optimum ≤ 4"."""
    monkeypatch.setattr("svmforms.certificates.box.BoxJudge.examine", lambda self, *args: self.estimate(*args))
    drawn = (proof_trials.drawn(np.random.default_rng(seed), sf.Penalised) for seed in range(100))
    assert any(proof_trials.outcome(problem).isupper() for problem in drawn)


@pytest.mark.parametrize(
    ("C", "X", "y", "kernel", "optimum"),
    [
        (1, [[1e16], [0], [0.1], [-2.9], [1.3]], [1, 1, 1, -1, -1], None, 139 / 45),
        (1, [[1e12], [1.3], [0.8], [-1.8], [0.4]], [1, 1, 1, -1, -1], None, 1.9500520291),
        (100, SIX, [1, -1, 1, 1, 1, -1], sf.Polynomial(3), 0.00544011494),
        (1, STAMPS, [1, -1, -1, -1, 1, 1, 1], sf.Polynomial(2), 0.0800000005),
    ],
)
def test_outliers_and_offsets(C, X, y, kernel, optimum):
    assert sf.solve(sf.Penalised(C), X, y, kernel=kernel).objective == pytest.approx(optimum, rel=1e-6)


def test_a_timestamp_does_not_make_separable_data_infeasible():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 11))
    X[:, 0], X[:, 1] = 2 * y - 1, 1.7e9 + rng.integers(0, 86400, 60)
    assert sf.solve(sf.HardMargin(), X, y, kernel=sf.Polynomial(2)).predict(X).tolist() == y.tolist()


def test_an_infeasible_point_proves_no_bound():
    found = sf.certify(sf.Budget(0.5), *FOUR, alpha=[0, 0.25, 0.25, 0], b=0)
    assert (found.dual <= 0.28125, found.primal, found.optimal) == (True, np.inf, False)
    assert "≤ optimum," in str(found)


def test_the_printed_bounds_are_rounded_outwards():
    assert "2.61538461538 ≤ optimum ≤ 2.61538461539" in str(sf.solve(sf.Penalised(1), *SEVEN).certificate)


@pytest.mark.parametrize(
    ("formulation", "scale", "optimum"),
    [(sf.Penalised(1), 3e7, 192.406742), (sf.LeastSquares(1), 1e7, 221.804460), (sf.L1(1), 1e6, 193.079448)],
)
def test_one_large_column(formulation, scale, optimum):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    y = X[:, 1] + rng.normal(size=300) > 0
    X[:, 0] *= scale
    assert sf.solve(formulation, X, y).objective == pytest.approx(optimum, rel=2e-6)


def test_one_far_value_under_a_gaussian():
    X = np.random.default_rng(0).normal(size=(30, 2))
    y = X[:, 0] > 0
    near = X.copy()
    X[0, 0], near[0, 0] = 1e12, 1e3
    far, expected = (sf.solve(sf.Penalised(10), Z, y, kernel=sf.RBF(0.3)).objective for Z in (X, near))
    assert far == pytest.approx(expected, rel=1e-6)


def test_a_sample_number_under_a_wide_gaussian():
    rng, n = np.random.default_rng(109), 550
    ids = np.r_[rng.uniform(6e4, 1e6, n // 4), rng.uniform(1e6, 1.37e6, n - n // 4)].round()
    ids[:2] = 8e6, 1.3e7
    ids[-46:] = rng.choice(ids[:-46], 46)
    y = rng.random(n) < 0.35
    X = np.c_[ids, rng.integers(1, 4, (n, 9)) + y[:, None] * rng.integers(0, 8, (n, 9))]
    assert sf.solve(sf.Penalised(10), X, y, kernel=sf.RBF(1e-11)).objective == pytest.approx(3559.997182, rel=2e-6)


@pytest.mark.parametrize("degree", [2, 3])
def test_a_polynomial_kernel_on_raw_clinical_data(degree):
    X, y = load_breast_cancer(return_X_y=True)
    solution = sf.solve(sf.Penalised(1), X, y, kernel=sf.Polynomial(degree))
    slack = np.maximum(0, 1 - (2 * y - 1) * solution.decision_function(X))
    assert 0.5 / solution.margin**2 + slack.sum() == pytest.approx(solution.certificate.dual, rel=1e-6)


def test_a_gaussian_at_a_penalty_beyond_float64():
    X, y = make_moons(60, noise=0.4, random_state=0)
    solution = sf.solve(sf.Penalised(1e13), X, y, kernel=sf.RBF(0.05))
    assert solution.decision_function(X) * (2 * y - 1) == pytest.approx(solution.margins, abs=1e-9)


def test_a_single_precision_gram_matrix():
    X, y = load_iris(return_X_y=True)
    K = rbf_kernel(X.astype(np.float32))
    assert sf.SVMClassifier(kernel=sf.Precomputed()).fit(K, y).score(K, y) > 0.98
    certificate = sf.solve(sf.Penalised(100), K, y == 1, kernel=sf.Precomputed()).certificate
    values, vectors = np.linalg.eigh(K.astype(float))
    for definite in (K - min(values) * np.eye(150), (vectors * np.maximum(values, 0)) @ vectors.T):
        nearby = sf.solve(sf.Penalised(100), definite, y == 1, kernel=sf.Precomputed(True), tol=1e-9).objective
        assert certificate.dual <= nearby <= certificate.primal


def test_overflow_is_not_a_prediction():
    X = np.random.default_rng(0).normal(size=(200, 3))
    with pytest.raises(sf.InputError, match="overflow"):
        sf.solve(sf.Penalised(1), X, X[:, 0] > 0, kernel=sf.Polynomial(7)).decision_function(np.full((10, 3), 1e50))


def test_the_error_in_w_is_bounded_and_says_when_it_leaves_the_predictions_open():
    X, y = FOUR
    reversed_ = sf.certify(sf.Penalised(1e-9), X, y, w=[-8e-9], b=0)
    assert reversed_.optimal
    assert reversed_.w_error >= 2
    assert "leaves the predictions open" in str(reversed_)
    X, y = blobs(500)
    rough, exact = (sf.solve(sf.Penalised(1), X, y, solver="smo", finish=False, tol=tol) for tol in (1e-2, 1e-12))
    assert 0 < np.linalg.norm(rough.w - exact.w) * rough.margin <= rough.certificate.w_error + exact.certificate.w_error
    assert exact.certificate.w_error < 1e-4
    assert not exact.certificate.caveat


def test_auto_tries_another_solver_and_then_gives_advice_that_works(monkeypatch):
    X, y = blobs(30)
    monkeypatch.setattr(sf.SMO, "solve", lambda self, task: sf.Candidate(np.zeros(30)))
    assert sf.solve(sf.Penalised(1), X, y, finish=False).solver == "interior"
    with pytest.raises(sf.NotCertified, match='Try finish=True, or solver="auto"'):
        sf.solve(sf.Penalised(1), X, y, solver="smo", finish=False)


def in_balls(solution, X, C):
    """The objective of the returned classifier, and the bound of its α made exactly feasible, by ball arithmetic."""
    with ctx.workprec(200):
        checked = solution.kernel.check(X)
        K = solution.kernel.balls(checked, checked)
        signs = solution.data.signs
        column = lambda values: arb_mat([[value] for value in values])  # noqa: E731
        if solution.w is None:
            scores = (K * column(solution.coef)).entries()
            norm2 = sum(c * s for c, s in zip(solution.coef, scores, strict=True))
        else:
            scores = (arb_mat(solution.kernel.features(checked).tolist()) * column(solution.w)).entries()
            norm2 = sum(arb(value) ** 2 for value in solution.w)
        slack = sum((1 - y * (score + solution.b)).max(arb(0)) for y, score in zip(signs, scores, strict=True))

        def bound(alpha):
            sums = {y: sum(arb(a) for a in alpha[signs == y]) for y in (1, -1)}
            beta = column(y * a * sums[1].min(sums[-1]) / sums[y] for y, a in zip(signs, alpha, strict=True))
            return 2 * sums[1].min(sums[-1]) - (beta.transpose() * K * beta)[0, 0] / 2

        repaired = signs * solution._pieces.make_feasible(signs * solution.alpha, 0.0)  # another α, so another bound
        return norm2 / 2 + C * slack, bound(solution.alpha).max(bound(repaired))


def other_kernels():
    rng = np.random.default_rng(0)
    X, words = rng.normal(size=(24, 3)), ["".join(rng.choice(list("ACGT"), 12)) for _ in range(24)]
    edges = np.triu(rng.random((24, 24)) < 0.2, 1) * 1.0
    yield from [(sf.RBF(0.5), X), (sf.RBF(0.5), X + 1e9), (sf.RBF(0.02), np.r_[X[:12], X[:12] + 1e-6])]
    yield from [(kernel, words) for kernel in (sf.Spectrum(2), sf.MixedSpectrum(3).normalised(), sf.WeightedDegree(3))]
    yield from [(sf.Diffusion(edges + edges.T, 0.7), np.arange(24)), (sf.Nystroem(sf.RBF(0.3), 8), X)]


@pytest.mark.parametrize("C", [0.01, 1, 1e4])
@pytest.mark.parametrize(("kernel", "X"), list(other_kernels()), ids=lambda value: type(value).__name__)
def test_the_interval_holds_both_bounds_as_ball_arithmetic_finds_them(kernel, X, C):
    solution = sf.solve(sf.Penalised(C), X, np.arange(24) % 3 == 0, kernel=kernel)
    primal, dual = in_balls(solution, X, C)
    assert solution.certificate.dual <= dual <= primal <= solution.certificate.primal


@pytest.mark.parametrize("name", ["crammer-singer", "weston-watkins"])
@pytest.mark.parametrize(("kernel", "offset"), [(sf.RBF(0.1), 0), (sf.RBF(0.1), 1e7), (sf.Linear(), 1e4)], ids=repr)
def test_a_joint_interval_holds_the_objective_as_ball_arithmetic_finds_it(name, kernel, offset):
    X, y = make_blobs(24, centers=3, cluster_std=4, random_state=0)
    X += offset
    model = sf.SVMClassifier(sf.Penalised(10), kernel, name).fit(X, y)
    with ctx.workprec(200):
        if isinstance(kernel, sf.Linear):
            w = arb_mat(model.coef_.tolist())
            scores, norm2 = arb_mat(X.tolist()) * w.transpose(), (w * w.transpose()).trace()
        else:
            coef, support = arb_mat(model.dual_coef_.tolist()), X[model.support_]
            scores = kernel.balls(X, support) * coef.transpose()
            norm2 = (coef * kernel.balls(support, support) * coef.transpose()).trace()
        f = np.array(scores.tolist()) + model.intercept_
        slacks = [
            [(1 - row[own] + row[k]).max(arb(0)) for k in range(3) if k != own] for row, own in zip(f, y, strict=True)
        ]
        objective = norm2 / 2 + 10 * sum(a.max(b) if name == "crammer-singer" else a + b for a, b in slacks)
    assert model.certificates_[0].dual <= objective <= model.certificates_[0].primal


def test_fractions_in_the_data_weights_and_kernel_stay_exact():
    third = Fraction(1, 3)
    assert sf.solve(sf.HardMargin(), [[third], [2 * third]], [0, 1]).exact().objective == 18
    assert sf.solve(sf.Penalised(1), [[-1], [1]], [0, 1], sample_weight=[third] * 2).exact().objective == 4 * third**2
    K = [[third, 0], [0, third]]
    assert sf.solve(sf.HardMargin(), K, [0, 1], kernel=sf.Precomputed()).exact().objective == 3


def test_exact_takes_string_kernels_and_sums():
    words = ["ACGT", "AAGT", "TTCA", "TTGA"]
    for kernel, X in [
        (sf.Spectrum(2), words),
        (sf.Spectrum(1) + sf.WeightedDegree(2), words),
        (sf.Linear() + sf.Polynomial(2), SEVEN[0][:4]),
    ]:
        solution = sf.solve(sf.Penalised(1), X, [0, 0, 1, 1], kernel=kernel)
        assert float(solution.exact().objective) == pytest.approx(solution.objective, rel=1e-9)


@pytest.mark.parametrize("formulation", [sf.HardMargin(), sf.Penalised(100), sf.Budget(0), sf.Nu(0.125)], ids=repr)
def test_exact_multipliers_are_one_simple_vertex_whichever_solver_ran(formulation):
    answers = {sf.solve(formulation, *SEVEN, solver=name).exact().alpha for name in ("smo", "osqp", "clarabel")}
    assert len(answers) == 1
    assert max(alpha.denominator for alpha in answers.pop()) < 100


def test_support_vectors_are_counted_alike_and_said_not_to_be_unique():
    X, y = blobs(1500, 5, apart=0.1)
    counts = [len(sf.solve(sf.Penalised(1e-4), X, y, solver=name).support) for name in ("interior", "smo")]
    counts += [sf.compare(X, y, C=1e-4, formulations=[sf.Penalised], solvers="smo").rows[0].support]
    counts += [sf.SVMClassifier(sf.Penalised(1e-4), sf.Linear()).fit(X, y).n_support_.sum()]
    assert counts == [0] * 4
    assert "(not unique)" in repr(sf.solve(sf.HardMargin(), *SEVEN))
    assert "not unique" in repr(sf.compare(*SEVEN, C=100))
    assert sf.solve(sf.HardMargin(), *FOUR).support_is_unique


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_search_whose_multipliers_overflow_goes_on_to_other_means():
    problem = proof_trials.drawn(np.random.default_rng([0, 15185]), proof_trials.KINDS[15185 % len(proof_trials.KINDS)])
    assert proof_trials.outcome(problem).islower()
