"""Mehrotra's predictor and corrector, on a box dual with explicit features."""

import numpy as np
from scipy import linalg

from ..._util.arrays import Array
from ..._util.interrupts import checkpoint, seconds_left
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...core.pieces import middle
from ...kernels.compiled.rows import Rows
from ...kernels.features import Linear
from ...kernels.tiles import as_csr, mostly_zeros
from ..base import Stalled
from ..normal_matrix import add_normal_matrix
from ..stopping import gap_scale

MOST_STEPS = 200  # twenty is usual
TO_THE_BOUNDARY = 0.995  # of the longest step that stays inside


@np.errstate(all="ignore")
def mehrotra(box: BoxDual, accuracy: float) -> Candidate:
    """Solve target − Xw − b − ridge·β = over − under, with under·(β − lower) = over·(upper − β) = μ → 0."""
    gram = box.gram
    target = box.shifted_target
    ridge = box.pieces.ridge
    lower, upper = _finite_bounds(box)
    given_dense = isinstance(gram.kernel, Linear) and isinstance(gram.features, np.ndarray)
    X = as_csr(gram.X) if given_dense and not box.total and mostly_zeros(gram.X) else gram.features
    n, p = X.shape
    packed = Rows.of(X)
    offset = box.constant + box.shift * (box.total or 0)

    w = np.zeros(p)
    b = -box.shift
    below = (upper - lower) / 2  # β − lower
    above = below.copy()  # upper − β
    under = np.full(n, box.score_scale)
    over = under.copy()
    for _ in range(MOST_STEPS):
        checkpoint()
        beta = lower + below
        residual = target - X @ w - b - ridge * beta
        mismatch = X.T @ beta - w
        excess = beta.sum() - (box.total or 0)
        gap = under @ below + over @ above
        norm2 = w @ w
        objective = abs(offset + target @ beta - (norm2 + ridge @ beta**2) / 2)
        if gap + mismatch @ mismatch <= accuracy * gap_scale(objective, norm2):
            break
        if not seconds_left():
            raise Stalled(Candidate(box.y * box.make_feasible(beta), w))
        under_rate = under / below
        over_rate = over / above
        inverse_diagonal = 1 / (ridge + under_rate + over_rate)
        normal = np.zeros((p + 1, p + 1))
        add_normal_matrix(normal, X, packed, np.arange(n), inverse_diagonal)
        normal[range(p), range(p)] += 1
        factor, failed = linalg.lapack.dpotrf(normal, lower=True)
        if failed or not np.isfinite(gap):
            break
        push_up = push_down = np.zeros(n)  # the target μ, with the second-order terms, over each distance
        for is_predictor in (True, False):
            wanted = inverse_diagonal * (residual + push_up - push_down)
            right_side = np.append(X.T @ wanted + mismatch, wanted.sum() + excess)
            move, _ = linalg.lapack.dpotrs(factor, right_side, lower=True)
            step = wanted - inverse_diagonal * (X @ move[:p] + move[p])
            d_under = push_up - under - under_rate * step
            d_over = push_down - over + over_rate * step
            t = 1 / max(
                1, -(step / below).min(), (step / above).max(), -(d_under / under).min(), -(d_over / over).min()
            )
            if is_predictor:
                after = (under + t * d_under) @ (below + t * step) + (over + t * d_over) @ (above - t * step)
                mu = (after / gap) ** 3 * gap / (2 * n)
                push_up = (mu - t * step * d_under) / below
                push_down = (mu + t * step * d_over) / above
        t *= TO_THE_BOUNDARY
        w = w + t * move[:p]
        b += t * move[p]
        below += t * step
        above -= t * step
        under += t * d_under
        over += t * d_over
    if not np.isfinite(below).all():
        raise Stalled(Candidate(np.zeros(n)))
    scores = gram.features @ w
    b += box.shift + float(np.mean(X @ w - scores))
    beta = box.snap_by_kkt(lower + below, box.pieces.target - scores - b)
    return Candidate(box.y * beta + 0.0, w, None, scores)


def _finite_bounds(box: BoxDual) -> tuple[Array, Array]:
    """The boxes, with each infinite end moved to where no optimal β can be."""
    pieces = box.pieces
    if np.isfinite(pieces.upper - pieces.lower).all():
        return pieces.lower, pieces.upper
    curved = pieces.ridge > 0
    residuals = pieces.target - middle(*box.best_intercepts(np.zeros(len(pieces))))
    at_zero = np.sum(residuals[curved] ** 2 / pieces.ridge[curved])  # twice the most that w = 0 can cost
    at_zero += 2 * np.nan_to_num(np.abs(residuals) * (pieces.upper - pieces.lower), posinf=0)[~curved].sum()
    far = 2 * np.sqrt((at_zero or box.score_scale * box.multiplier_scale) / pieces.ridge)
    sizes = np.minimum(np.maximum(pieces.upper, -pieces.lower), far)
    far = np.minimum(far, 2 * sizes[np.isfinite(sizes)].sum() + abs(box.total or 0))  # the rest must balance it
    return np.maximum(pieces.lower, -far), np.minimum(pieces.upper, far)
