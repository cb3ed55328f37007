import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import svmforms as sf
from tests.support import KERNELS, SEVEN, blobs, line


def test_a_trace_that_was_worked_on_paper():
    """η = 4, so the best move is ½, and C = ¼ clips it. Then w = ½, and each row has a slack of ½."""
    (step,) = sf.smo_trace(*line([0, 2], "-+"), C=0.25).table().to_dict("records")
    assert 0.375 <= step.pop("primal") < 0.375 + 1e-14  # the bounds are rounded outwards
    assert 0.375 >= step.pop("dual") > 0.375 - 1e-14
    assert step.pop("gap") < 1e-13
    assert step == {
        **{"i": 1, "j": 0, "unclipped": 0.5, "clipped": 0.25, "stopped by": "α[1] = C, α[0] = C"},
        **{"alpha_i": 0.25, "alpha_j": 0.25, "b": -0.5, "violation": 0},
    }


@pytest.mark.parametrize("name", KERNELS)
def test_the_bounds_are_the_textbooks_at_every_step(name):
    X, y = blobs(15)
    kernel, X = KERNELS[name](X + 3)
    K, trace = kernel(X), sf.smo_trace(X, y, C=2, kernel=kernel, steps=40)
    table = trace.table()
    for step, (_, row) in zip(trace.steps, table.iterrows(), strict=True):
        beta = step.alpha * y
        norm2, slack = beta @ K @ beta, np.maximum(0, 1 - y * (K @ beta + step.b)).sum()
        assert_allclose([row.primal, row.dual], [norm2 / 2 + 2 * slack, step.alpha.sum() - norm2 / 2], rtol=1e-7)
        assert bool(row["stopped by"]) == (row.clipped < row.unclipped)
    assert (np.diff(table.dual) > 0).all()
    assert_allclose(trace.at(len(table)).decision_function(X), K @ beta + step.b, atol=1e-7)


def test_a_trace_says_whether_it_got_there():
    whole, short = sf.smo_trace(*SEVEN), sf.smo_trace(*SEVEN, steps=2)
    assert whole.converged
    assert whole.at(7).objective == pytest.approx(34 / 13)
    assert "Converged in 7 steps" in whole._repr_html_()
    assert not short.converged
    assert not short.at(2).certificate
    assert repr(short).endswith("Cut short after 2 steps, at a gap of 8.0e-01")


def test_the_race_runs_until_each_solver_is_done_or_drops_out():
    tired = sf.HillClimbing(steps=5)
    race = sf.race(
        sf.KernelDual(C=1), *blobs(12), kernel=sf.RBF(gamma=1), solvers=["hill-climbing", "smo", "osqp", tired]
    )
    table = race.table()
    last = table.groupby("solver").gap.last()
    assert (last[["hill-climbing", "smo", "osqp"]] <= 1e-9).all()
    with pytest.raises(sf.NotCertified) as failure:
        sf.solve(sf.KernelDual(C=1), *blobs(12), kernel=sf.RBF(gamma=1), solver=tired, finish=False)
    assert last[repr(tired)] == pytest.approx(failure.value.solution.certificate.gap)
    assert (table.seconds > 0).all()
    assert len(race["hill-climbing"][1]) > 3
    assert (np.diff(race["hill-climbing"][1]) < 0).all()


def test_a_perceptron_that_was_worked_on_paper():
    """(w, b) goes from (0, 0) to (0, −1), (2, 0) and (2, −1)."""
    found = sf.perceptron(*line([0, 2], "-+"))
    assert (found.w.tolist(), found.b, found.updates, found.margin, found.separates) == ([2], -1, 3, 0.5, True)


def test_separating_is_not_the_widest_margin():
    X, y = SEVEN
    found = [sf.perceptron(sparse.csr_array(X), y, seed=seed) for seed in range(5)]
    for one in found:
        assert (np.sign(X @ one.w + one.b) == y).all()
        assert 0 < one.margin < sf.solve(sf.HardMargin(), X, y).margin
    assert len({one.margin for one in found}) > 1


@pytest.mark.parametrize("data", [line([0, 1, 2], "+-+"), line([0, 0], "+-")])
def test_the_perceptron_ends_when_nothing_separates(data):
    found = sf.perceptron(*data, passes=50)
    assert not found.separates
    assert found.margin <= 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sf.smo_trace(*blobs(2001)), "2,001 rows are too many"),
        (lambda: sf.smo_trace(*SEVEN, C=0), "C must be"),
        (lambda: sf.smo_trace(*SEVEN, steps=0), "steps must be"),
        (lambda: sf.smo_trace(*SEVEN).at(8), "from 1 to 7"),
        (lambda: sf.race(sf.Penalised(), *SEVEN, solvers="smo"), "must be a list"),
        (lambda: sf.perceptron([[0], [1], [2]], ["a", "b", "c"]), "3 classes"),
        (lambda: sf.perceptron(*SEVEN, seed=-1), "seed must be"),
        (lambda: sf.perceptron([[1e200], [-1e200]], [0, 1]), "overflow"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(sf.InputError, match=cause):
        call()
