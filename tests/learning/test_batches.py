"""Problems that are solved in batches or side by side, against the same problems solved one at a time."""

import threading
import time
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneOut

import svmforms as sf
from svmforms._util import interrupts, machine
from svmforms.certificates.batch import judge_batch
from svmforms.core.batch import Batch, HeldMatrix
from svmforms.kernels.numeric import ProductGram
from svmforms.learning import multiclass
from svmforms.learning.selection import batched, trials
from svmforms.solvers.smo.batch import solve_batch
from svmforms.verification.strategies import datasets, penalties
from tests.support import blobs


def many_classes(n, classes):
    rng = np.random.default_rng(0)
    y = np.arange(n) % classes
    return rng.normal(size=(n, 12)) + rng.normal(size=(classes, 12))[y] / 2, y


def counted(monkeypatch, module, name):
    calls = []
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **settings: calls.append(args) or real(*args, **settings))
    return calls


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
@pytest.mark.parametrize("kernel", [sf.RBF(0.1), sf.Polynomial(3, 0.1)], ids=repr)
@pytest.mark.parametrize("formulation", [sf.Penalised(0.05), sf.Penalised(30), sf.SquaredHinge(1)], ids=repr)
def test_a_batch_gives_what_single_solves_give(formulation, kernel, scheme, monkeypatch):
    X, y = many_classes(360, 9)
    weights = np.arange(360) % 4
    alone = sf.SVMClassifier(formulation, kernel, scheme, solver=sf.SMO()).fit(X, y, weights)
    solves = counted(monkeypatch, multiclass, "solve_samples")
    together = sf.SVMClassifier(formulation, kernel, scheme).fit(X, y, weights)
    assert not solves
    assert together.dual_coef_ == pytest.approx(alone.dual_coef_, abs=1e-7)
    assert together.intercept_ == pytest.approx(alone.intercept_, abs=1e-7)
    for certificate, solution in zip(together.certificates_, together.solutions_, strict=True):
        assert certificate.gap <= 1e-6
        assert certificate.dual <= solution.certificate.primal
        assert solution.certificate.dual <= certificate.primal


@settings(max_examples=settings().max_examples * 4)
@given(
    datasets(max_rows=10, max_features=3),
    st.sampled_from([sf.Penalised, sf.SquaredHinge]),
    penalties(1e-3, 1e4),
    st.sampled_from([1e-12, 1e-2]),
    st.sampled_from([0, 1e-9, 1e-2]),
)
def test_a_batchs_interval_holds_the_rational_optimum_whatever_the_answer(data, kind, C, tol, spoilt):
    X, y = data
    kernel = sf.Polynomial(2)
    rows = np.arange(len(y))
    signs = np.where(y == y.max(), 1.0, -1.0)
    matrix = HeldMatrix.of(ProductGram(kernel, X), rows)
    batch = Batch.of(matrix, rows, [len(y)], signs, np.ones(len(y)), kind(C).unit_loss())
    beta = solve_batch(batch, tol)[0] * (1 + spoilt * np.cos(rows))
    with mock.patch("svmforms.certificates.batch.SETTLED_W", np.inf):  # so that every interval is shown
        (certificate,) = judge_batch(batch, beta, rows, np.inf).certificates
    exactly = np.vectorize(Fraction, otypes=[object])
    optimum = sf.solve(kind(Fraction(C)), exactly(X), y, kernel=kernel).exact().objective
    assert certificate.dual <= optimum <= certificate.primal


def test_an_answer_that_a_batch_does_not_certify_is_solved_again(monkeypatch):
    X, y = many_classes(90, 3)
    expected = sf.SVMClassifier().fit(X, y).decision_function(X)
    nothing = lambda batch, tol: (np.zeros(len(batch.pieces)), np.zeros(len(batch.starts) - 1, int))  # noqa: E731
    monkeypatch.setattr("svmforms.learning.batches.solve_batch", nothing)
    assert sf.SVMClassifier().fit(X, y).decision_function(X) == pytest.approx(expected, abs=1e-9)


def test_large_pairs_on_threads_are_those_of_one_thread():
    X, y = many_classes(1500, 3)
    model = sf.SVMClassifier().fit(X, y)
    pairs = [sf.solve(sf.Penalised(), X[y != out], y[y != out], kernel=model.kernel_) for out in (2, 1, 0)]
    assert [one.objective for one in model.solutions_] == pytest.approx([one.objective for one in pairs], rel=2e-6)


def test_side_by_side_keeps_the_order_the_first_error_and_the_time_limit():
    def fail(message):
        raise ValueError(message)

    assert machine.side_by_side([lambda k=k: k for k in range(50)]) == list(range(50))
    with pytest.raises(ValueError, match="first"):
        machine.side_by_side([lambda: time.sleep(0.05) or fail("first"), lambda: fail("second")])
    with interrupts.time_limited(100):
        assert max(machine.side_by_side([lambda: time.sleep(0.01) or interrupts.seconds_left()] * 4)) <= 100


def test_ctrl_c_stops_the_jobs_on_other_threads():
    def job():
        if threading.current_thread() is threading.main_thread():
            time.sleep(0.05)
            raise KeyboardInterrupt
        while True:
            interrupts.checkpoint()

    with pytest.raises(KeyboardInterrupt):
        machine.side_by_side([job] * 50)


@pytest.mark.parametrize(
    ("formulation", "kernel", "standardise"),
    [
        (sf.Penalised(1), sf.RBF(0.3), False),
        (sf.Penalised(0.01), sf.RBF(0.3), False),  # no row is free, so that any may move b
        (sf.Penalised(1), sf.RBF(), True),
        (sf.SquaredHinge(1), sf.Linear(), False),
        (sf.PenalisedBias(1), sf.RBF(0.3), False),
        (sf.Nu(0.47), sf.RBF(0.3), False),
        (sf.EpsilonSVR(1, 0.5), sf.RBF(0.3), False),
    ],
    ids=repr,
)
def test_leave_one_out_is_what_refitting_gives(formulation, kernel, standardise):
    X, y = blobs(40, 3)
    regresses = formulation.learns == "regression"
    y = X[:, 0] + y / 2 if regresses else y
    model = (sf.SVMRegressor if regresses else sf.SVMClassifier)(formulation, kernel, standardise=standardise)
    score = model.predict if regresses else model.decision_function
    expected = [model.fit(X[train], y[train]) and score(X[test])[0] for train, test in LeaveOneOut().split(X)]
    result = sf.select(X, y, formulation, kernel, cv=LeaveOneOut(), standardise=standardise)
    assert result.scores[0] == pytest.approx(expected, abs=1e-7)


def test_leave_one_out_refits_only_for_support_vectors(monkeypatch):
    X, y = blobs(120, 3)
    batches = counted(monkeypatch, batched, "solve_batch")
    solves = counted(monkeypatch, trials, "solve_samples")
    result = sf.select(X, y, sf.Penalised(3), sf.RBF(0.3), cv=LeaveOneOut())
    assert sum(len(batch.starts) - 1 for batch, *_ in batches) == len(result.winner.support_) < 90
    assert {len(samples) for _, samples, *_ in solves} == {120}


def hard_batch(problems):
    X, y = blobs(60, 4)
    rows = np.arange(60)
    matrix = HeldMatrix.of(sf.Linear().uncentred_gram(X * [1, 10, 100, 1000], rows), rows)
    members = np.tile(rows, problems)
    return Batch.of(
        matrix, members, [60] * problems, y[members] * 1.0, np.ones(len(members)), sf.Penalised(100).unit_loss()
    )


def test_a_batch_is_abandoned_once_most_of_its_problems_stall():
    _, steps = solve_batch(hard_batch(20), 1e-6)
    assert np.count_nonzero(steps) == 2


def test_a_batch_keeps_to_the_time_limit():
    with interrupts.time_limited(1e-9):
        assert not solve_batch(hard_batch(20), 1e-6)[1].any()
    with pytest.raises(sf.NotCertified, match="time limit"):
        sf.SVMClassifier(sf.Penalised(1e5), sf.RBF(0.001), time_limit=1e-9).fit(*many_classes(1800, 6))
