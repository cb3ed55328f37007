"""The quick bounds at the path's breakpoints, against gaps in rational arithmetic."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import svmforms as sf
from svmforms.analysis.segments import PATH_TOL, Segments
from svmforms.core.data import TrainingData
from svmforms.core.samples import Samples
from svmforms.solvers.homotopy import Homotopy
from svmforms.solvers.homotopy.scans import INSIDE, ON, OUTSIDE
from tests.support import blobs


def walked(X, y, kernel=None, weights=None):
    """The walker, and the finite segments."""
    segments = Segments(Samples.of(TrainingData.check(X, y, kernel, weights), merge=False), whole=True)
    return segments, [segment for segment in segments.walk() if segment.length < np.inf]


def nudged(segment, size):
    """With α moved between two free rows of one class, or across the classes, but with the same scores."""
    alpha = segment.start.alpha.copy()
    alpha[segment.free[:2]] += np.array([1, -1]) * size * segment.C
    return replace(segment, start=replace(segment.start, alpha=alpha))


@pytest.mark.parametrize("precomputed", [False, True])
@pytest.mark.parametrize("size", [0, 1e-9, 1e-5, 1e-2])
def test_the_bound_is_no_less_than_the_true_error_in_the_objective(precomputed, size):
    rng = np.random.default_rng(0)
    y = np.tile([1, -1], 6)
    X = rng.integers(-9, 10, (12, 3)) + 4 * y[:, None]
    weights = rng.integers(1, 4, 12)
    K = X @ X.T
    segments, run = walked(K, y, sf.Precomputed(), weights) if precomputed else walked(X, y, None, weights)
    run = [nudged(segment, size) for segment in run if len(segment.free) > 1]
    assert len(run) > 3
    for segment, bounds in zip(run, segments.breakpoints.bounds(run), strict=True):
        C = Fraction(segment.C + segment.length)
        optimum = sf.solve(sf.Penalised(C), X, y, sample_weight=weights).exact().objective
        alpha = np.array(
            [
                min(max(Fraction(a), 0), C * int(w))
                for a, w in zip(segment.after(segment.length).alpha, weights, strict=True)
            ]
        )
        heavier = y == np.sign(alpha @ y)
        alpha[heavier] *= alpha[~heavier].sum() / (alpha[heavier].sum() or 1)
        dual = alpha.sum() - (alpha * y) @ K.astype(object) @ (alpha * y) / 2
        assert 0 <= (optimum - dual) / optimum <= bounds.gap
        assert size or bounds.gap <= PATH_TOL


def test_a_wrong_place_or_a_nan_is_not_proved():
    segments, run = walked(*blobs(40), sf.RBF(0.5))
    segment = run[len(run) // 2]
    assert segments._clearly_proved([segment]) == [True]
    for row in (segment.places != ON).nonzero()[0]:
        places = segment.places.copy()
        places[row] = INSIDE + OUTSIDE - places[row]
        assert segments._clearly_proved([segment, replace(segment, places=places)]) == [True, False]
    assert segments._clearly_proved([nudged(segment, np.nan)]) == [False]
    assert segments._clearly_proved([replace(segment, length=3 * segment.length)]) == [False]


def test_a_long_path_with_a_kept_factor_passes_the_full_certificate():
    """It has a crowded margin at C = 0, a large basis later, and repeated rows."""
    X, y = blobs(180, 6)
    X[-9:] = X[:9]
    segments, run = walked(X, y, sf.RBF(0.3))
    assert max(len(segment.free) for segment in run) > 64
    assert all(segments._clearly_proved(run))
    assert all(segments._holds_at(segment, segment.length) for segment in run)


def test_the_walk_goes_on_from_a_segment_that_had_to_be_found_again(monkeypatch):
    X, y = blobs(40)
    expected = sf.regularisation_path(X, y, kernel=sf.RBF(0.5)).breakpoints
    real, calls = Homotopy.segment, []

    def sometimes_too_long(*args):
        calls.append(segment := real(*args))
        return replace(segment, length=2 * segment.length) if len(calls) in (10, 40) else segment

    monkeypatch.setattr(Homotopy, "segment", sometimes_too_long)
    assert sf.regularisation_path(X, y, kernel=sf.RBF(0.5)).breakpoints == pytest.approx(expected, rel=1e-8)
    assert len(calls) > len(expected) + 2
