"""Each test here fails on a plausible fault that no other test notices."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import svmforms as sf
from tests.support import SEVEN, blobs


class Replay(sf.Solver):
    """Returns the candidate that it was made with."""

    def __init__(self, candidate):
        self.candidate = candidate

    def solve(self, task):
        return self.candidate


def test_multipliers_that_sum_to_less_than_nu_are_infeasible():
    X, y = blobs(60, apart=2.0)
    smaller = sf.solve(sf.Nu(0.3), X, y)
    certificate = sf.certify(sf.Nu(0.4), X, y, alpha=smaller.alpha, b=smaller.b)
    assert certificate.feasibility == pytest.approx(1 - 0.3 / 0.4)


def test_a_solvers_own_scores_are_not_believed():
    """The optimum for one kernel, with its scores, is self-consistent. Only recomputing shows that it fits no other."""
    other = sf.solve(sf.Penalised(10), *SEVEN, kernel=sf.RBF(gamma=0.5))
    liar = Replay(sf.Candidate(other.alpha, scores=other.decision_function(SEVEN[0]) - other.b))
    assert sf.solve(sf.Penalised(10), *SEVEN, kernel=sf.RBF(gamma=0.5), solver=liar, finish=False).certificate
    with pytest.raises(sf.NotCertified):
        sf.solve(sf.Penalised(10), *SEVEN, kernel=sf.RBF(gamma=0.05), solver=liar, finish=False)


def test_a_false_witness_from_the_linear_program_is_not_believed(monkeypatch):
    """These rows are separable, so no weights can show that the hulls meet."""
    calls = []

    def every_row(cost, **_):
        calls.append(cost)
        return SimpleNamespace(x=np.ones(len(cost)))

    monkeypatch.setattr("scipy.optimize.linprog", every_row)
    with pytest.raises(sf.NotCertified):
        sf.solve(sf.HardMargin(), *SEVEN, solver=Replay(sf.Candidate(np.zeros(7))), finish=False)
    assert calls


def test_a_gaussian_kernel_on_sparse_rows_far_from_the_origin_counts_every_feature():
    """Each row has a feature that no other has, and all share a large one, so distances are taken by differences."""
    own = np.random.default_rng(0).uniform(0.5, 1.5, 200)
    X = np.column_stack([np.full(200, 1000.0), np.diag(own)])
    expected = np.exp(-0.5 * cdist(X, X, "sqeuclidean"))
    np.testing.assert_allclose(sf.RBF(gamma=0.5)(sparse.csr_array(X)), expected, rtol=1e-10)
