import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmforms as sf
from svmforms.verification.cases import case, cases
from svmforms.verification.conditions import judge_dual, judge_primal

from .faulty import FAULTY, after, loops_on_duplicates
from .sound import SOUND, textbook_primal

NEGATED = FAULTY["b negated"][0]


@pytest.mark.parametrize(("name", "seed"), [(name, place % 3) for place, name in enumerate(SOUND)])
def test_no_false_alarm(name, seed):
    solver, kind = SOUND[name]
    sf.assert_verified(solver, kind=kind, seed=seed)


@pytest.mark.parametrize("name", FAULTY)
def test_a_planted_fault_is_named_and_shrunk(name):
    solver, kind, words, rows = FAULTY[name]
    report = sf.verify(solver, kind=kind)
    assert not report.passed
    assert any(words in failure.message and len(failure.case.y) <= rows for failure in report.failures), report
    for failure in report.failures:
        right = failure.solution
        tol = 1e-6
        assert judge_dual(failure.case, right.alpha, right.b, tol) is None
        assert kind == "dual" or judge_primal(failure.case, right.w, right.b, tol) is None


@pytest.mark.parametrize("name", ["float16 kernel", "Platt's running b", "w a percent long", "classes weighted"])
def test_the_code_repeats_the_answer(name):
    solver, kind, *_ = FAULTY[name]
    failure = sf.verify(solver, kind=kind).failures[0]
    names = {"solver": solver}
    exec(failure.code, names)
    assert np.array_equal(names["alpha" if kind == "dual" else "w"], failure.answer[0])
    assert names["b"] == failure.answer[1]


def test_the_assertion_holds_the_whole_report():
    with pytest.raises(AssertionError) as error:
        sf.assert_verified(NEGATED)
    for part in ("b has the wrong sign", "alpha, b = solver(K, y, C)", "b = -0.5 (any b from -1 to 0)"):
        assert part in str(error.value)


@pytest.mark.parametrize(
    "shape", [lambda a, b: [a.tolist(), b], lambda a, b: (a[:, None], [[b]]), lambda a, b: (a[None], np.float32(b))]
)
def test_lists_rows_and_columns_are_vectors(shape):
    assert sf.verify(after(lambda a, b, *_: shape(a, b)))


@pytest.mark.parametrize("result", [(None, 0), ([0, 0], None), (["0", "0"], 0), ([1j, 1j], 0), ([[0], 0], 0), "ab", 3])
def test_what_is_not_numbers_is_refused(result):
    assert sf.verify(lambda K, y, C: result).failures[0].condition == "shape"


def test_the_tolerance_is_used():
    assert not sf.verify(sf.textbook_smo, tol=1e-5)
    assert sf.verify(lambda K, y, C: sf.textbook_smo(K, y, C, 1e-6), tol=1e-5)
    assert not sf.verify(textbook_primal, kind="primal", tol=1e-5)


def test_the_strict_level_finds_what_the_default_forgives():
    capped = SVC(max_iter=100_000)
    assert sf.verify(capped)
    assert not sf.verify(capped, strict=True)


def test_the_strict_level_rejects_no_certified_answer():
    judged = 0
    for one in cases(0, True, False):
        with suppress(sf.NotCertified):
            right = sf.solve(sf.Penalised(one.C), one.X, one.y)
            assert judge_primal(one, right.w, right.b, 3e-3) is None
            assert judge_dual(one, right.alpha, right.b, 3e-3) is None
            judged += 1
    assert judged > 230


def test_a_tiny_imbalance_matters_far_from_the_origin():
    far = case([1e5, 1e5 + 1], "-+", 10)
    assert judge_dual(far, np.array([2.0, 2.0]), -200001, 3e-3) is None
    tilted = np.array([1 - 1e-5, 1.0])  # w ≈ 2 from half the right α, and both rows on the margin
    assert judge_dual(far, tilted, 1 - far.K[1] @ (tilted * far.y), 3e-3).condition == "unbalanced"


def test_estimators():
    assert sf.verify(SVC)
    assert sf.verify(sf.SVMClassifier(), kind="estimator")


@pytest.mark.parametrize(
    ("solver", "formulation", "words"),
    [
        (Perceptron(), None, "no parameter named C"),
        (SVC(kernel=lambda A, B: (A @ B.T + 1) ** 2), None, "not linear"),
        (make_pipeline(StandardScaler(), SVC()), None, "pipeline"),
        (SVC(), sf.Nu, "no parameter named nu"),
        (SVC(), sf.EpsilonSVR, "is for classification"),
        (lambda K, y: 0, None, "no parameter named C"),
        (lambda K, y, nu: 0, None, "takes nu in place of C"),
        (lambda X, y, C, passes: 0, None, "missing a required argument: 'passes'"),
        (lambda K, y, C: 0, sf.L1, "α does not determine"),
        (lambda K, y, mu: 0, sf.NearestPoints, "stated in α"),
    ],
)
def test_what_cannot_be_judged_is_unsupported(solver, formulation, words):
    report = sf.verify(solver, formulation=formulation)
    assert (report.verdict, report.passed, report.failures, report.score) == ("unsupported", False, (), 0)
    assert words in str(report)
    assert "FAILED" not in str(report)


class Homemade:
    def __init__(self, C=1.0, sign=1):
        self.C = C
        self.sign = sign

    def fit(self, X, y):
        self.w, self.b = textbook_primal(X, y, self.C)

    def decision_function(self, X):
        return X @ self.w + self.sign * self.b


def test_a_class_of_ones_own_needs_nothing_from_scikit_learn():
    mine = Homemade(C=7)
    assert sf.verify(Homemade)
    assert sf.verify(mine)
    assert vars(mine) == {"C": 7, "sign": 1}
    assert sf.verify(Homemade(sign=-1)).failures[0].message == "b has the wrong sign"


@pytest.mark.parametrize(
    ("solver", "kind", "message"),
    [
        (lambda X, y, C: textbook_primal(X, y, C), "dual", "takes X, but is given the kernel matrix K"),
        (lambda X, y, C: sf.textbook_smo(X @ X.T, y, C), "dual", "takes X, but is given the kernel matrix K"),
        (sf.textbook_smo, "primal", "takes K, but is given the features X"),
        (lambda K, y, C: sf.textbook_smo(K, y, C)[::-1], "dual", "returns (b, alpha) instead of (alpha, b)"),
    ],
)
def test_another_calling_convention_is_named_first(solver, kind, message):
    assert sf.verify(solver, kind=kind).failures[0].message == message


class NeedsC:
    def __init__(self, C, verbose=False):
        self.penalty = C

    def fit(self, X, y):
        self.w, self.b = textbook_primal(X, y, self.penalty)


@pytest.mark.parametrize(
    ("solver", "kind"),
    [
        (NeedsC, "estimator"),
        (lambda X, y, C: sf.textbook_smo(X @ X.T, y, C), "linear-dual"),
        (lambda X, y, tol=1e-3, *, C: textbook_primal(X, y, C), "primal"),
    ],
)
def test_the_calling_convention_is_recognised(solver, kind):
    report = sf.verify(solver)
    assert (report.passed, report.options.kind) == (True, kind)


@pytest.mark.parametrize("tol", [3e-3, 0.1, 0.5])
@pytest.mark.parametrize("dual", [True, False])
def test_advice_on_b_is_the_best_b_at_any_tolerance(tol, dual):
    advised = 0
    for one in cases(0, False, False)[:30]:
        alpha, b = sf.textbook_smo(one.K, one.y, one.C)
        w = (alpha * one.y) @ one.X

        def slack(b, one=one, w=w):
            return np.maximum(0, 1 - one.y * (one.X @ w + b)).sum()

        for wrong in (-b, 0.4 - b, b + 0.7):
            fault = judge_dual(one, alpha, wrong, tol) if dual else judge_primal(one, w, wrong, tol)
            if fault and (found := re.search(r"needs b = ([-+.\de]*\d)", fault.detail)):
                advised += 1
                best = float(found[1])
                assert slack(best) <= min(map(slack, one.y - one.X @ w)) + 1e-3
                assert fault.condition != "sign of b" or abs(best + wrong) <= 3.1e-3
    assert advised > 10


def test_an_arguments_name_alone_is_no_fault():
    assert sf.verify(lambda X, y, C: sf.textbook_smo(X, y, C))
    assert sf.verify(lambda X, y, C: sf.textbook_smo(X, y, min(C, 100))).failures[0].condition != "kind"


def test_a_hang_is_shrunk_and_the_callers_alarm_survives():
    before = signal.signal(signal.SIGALRM, print)
    signal.alarm(100)
    try:
        (failure,) = sf.verify(loops_on_duplicates, timeout=0.5).failures
    finally:
        left = signal.alarm(0)
        handler = signal.signal(signal.SIGALRM, before)
    assert (failure.message, len(failure.case.y)) == ("does not finish when two points coincide", 2)
    assert left > 0
    assert handler is print


def test_a_slow_wrong_solver_is_not_shrunk_for_ever():
    calls = []

    def solver(K, y, C):
        calls.append(time.thread_time())
        while len(calls) > 131 and time.thread_time() < calls[-1] + 0.05:
            pass
        return NEGATED(K, y, C)

    assert sf.verify(solver, timeout=0.3).failures[0].message == "b has the wrong sign"
    assert 131 < len(calls) < 141


@pytest.mark.parametrize("swallowed", [False, True])
def test_ctrl_c(swallowed):
    def solver(K, y, C):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            if not swallowed:
                raise
        time.sleep(60)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            sf.verify(solver)
    finally:
        signal.signal(signal.SIGINT, before)


def test_the_callers_random_state_is_kept():
    before = random.getstate(), np.random.get_state()[1].tolist()
    sf.verify(SOUND["Platt"][0])
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@settings(max_examples=2)
@given(st.integers(100, 200))
def test_inside_a_hypothesis_test(seed):
    assert not sf.verify(NEGATED, seed=seed)


def test_in_another_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(sf.verify, sf.textbook_smo).result()


def test_a_seed_fixes_the_cases_in_any_process_and_nothing_is_left_behind(tmp_path):
    code = """if True:
        import svmforms as sf
        def total(seed):
            seen = []
            assert sf.verify(lambda K, y, C: seen.append(K.sum() * C) or sf.textbook_smo(K, y, C), seed=seed)
            return str(sum(seen))
    """
    names = {}
    exec(code, names)
    fresh = f"{code}\nimport sys; print(total(1), 'numba' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", fresh], cwd=tmp_path, text=True)
    assert printed.split() == [names["total"](1), "False"]
    assert names["total"](0) != names["total"](1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "x"},
        {"gap": 0},
        {"formulation": "none"},
        {"formulation": SVC},
        {"kind": "estimator"},
        {"tol": 0},
        {"tol": 1},
        {"seed": -1},
        {"timeout": 0},
        {"solver": 1},
    ],
)
def test_bad_options(options):
    with pytest.raises(sf.InputError):
        sf.verify(**{"solver": sf.textbook_smo} | options)
