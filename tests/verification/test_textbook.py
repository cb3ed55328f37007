import numpy as np
import pytest
from hypothesis import given

import svmforms as sf


def test_a_known_answer():
    x = np.array([1.0, 2, 4, 5, 6])
    y = [1, 1, -1, -1, 1]
    alpha, b = sf.textbook_smo((np.outer(x, x) + 1) ** 2, y, 100, tol=1e-9)
    assert [*alpha, b] == pytest.approx([0, 5 / 2, 0, 22 / 3, 29 / 6, 9], abs=1e-6)


def test_an_infinite_C_is_the_hard_margin():
    x = np.array([-3.0, -1, 1, 3])
    alpha, b = sf.textbook_smo(np.outer(x, x), [-1, -1, 1, 1], np.inf, tol=1e-9)
    assert [*alpha, b] == pytest.approx([0, 1 / 2, 1 / 2, 0, 0], abs=1e-8)
    with pytest.raises(sf.Infeasible, match="rows 1 and 0 are one point"):
        sf.textbook_smo(np.ones((2, 2)), [-1, 1], np.inf)


@given(sf.strategies.datasets(), sf.strategies.penalties(0.01, 10))
def test_each_step_is_as_it_says_and_raises_the_dual(data, C):
    X, y = data
    K = X @ X.T
    alpha = np.zeros(len(y))
    dual = 0
    for step in sf.smo_steps(K, y, C):
        alpha[[step.i, step.j]] += step.clipped * y[[step.i, step.j]] * [1, -1]
        assert step.alpha == pytest.approx(alpha, abs=1e-9)
        assert 0 < step.clipped <= step.unclipped
        assert 0 <= step.alpha.min() <= step.alpha.max() <= C
        before = dual
        dual = alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2
        assert dual > before - 1e-9
    assert step.violation <= 1e-3
    assert dual == pytest.approx(sf.solve(sf.Penalised(C), X, y).objective, abs=1e-3 * C * len(y))


@pytest.mark.parametrize(
    "arguments",
    [(np.eye(2), [0, 1], 1), (np.eye(2), [1, 1], 1), (np.eye(3), [-1, 1], 1), (np.eye(2), [-1, 1], 0)],
)
def test_bad_input(arguments):
    with pytest.raises(sf.InputError):
        sf.textbook_smo(*arguments)


def test_it_ends(monkeypatch):
    monkeypatch.setattr("svmforms.verification.textbook.MOST_STEPS", 100)
    x = np.arange(4) * 1e4
    with pytest.raises(sf.NotCertified, match="after 100 steps"):
        sf.textbook_smo(np.outer(x, x), [-1, 1, -1, 1], 1)
