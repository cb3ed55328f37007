"""The judge's last ruler: ball arithmetic of as many bits as the problem needs, in which nothing has to be argued."""

from dataclasses import dataclass, replace

import numpy as np
from flint import arb_mat

from .._util.arrays import EPSILON, Array, dense
from .._util.balls import UNDERFLOW, Ball, upper_end, working_precision
from ..core.candidate import Candidate
from ..core.functions import PreciseSum, in_floats, joined
from ..formulations.points import DualPoint
from ..kernels.features import FeatureKernel
from .box import BoxJudge
from .multipliers import feasible_terms
from .rounding import Measured, Ruler, widened
from .verdict import Verdict

FLOAT_BITS = 53


@dataclass(frozen=True, eq=False)
class PreciseAnswer:
    """β for each piece, and the intercept in the user's own coordinates, as midpoints of this many `bits`."""

    beta: list[Ball]
    b: Ball
    bits: int


def examine_precisely(judge: BoxJudge, answer: PreciseAnswer) -> Verdict:
    """The verdict on the classifier whose coefficients are these, each rounded to a sum of floats that can be saved."""
    samples = judge.samples
    gram = samples.gram
    count = answer.bits // FLOAT_BITS
    with working_precision(answer.bits), np.errstate(all="ignore"):
        rounded = np.array([float(value) for value in answer.beta])
        signs = np.resize(samples.signs, len(rounded))
        box = judge.box_for(signs * rounded)
        pieces = box.pieces
        used = rounded.nonzero()[0] if rounded.any() else np.arange(1)
        terms = np.array([in_floats(answer.beta[j], count) for j in used]).T
        offset_terms = np.array(in_floats(answer.b, count))
        beta = [joined(column) for column in terms.T]
        offset = joined(offset_terms)

        sums = (gram.balls(np.arange(len(gram)), pieces.row[used]) * arb_mat(len(beta), 1, beta)).entries()
        norm2 = sum((value * sums[row] for value, row in zip(beta, pieces.row[used], strict=True)), Ball(0))
        scores = [value + offset for value in sums]
        residuals = [target - scores[row] for target, row in zip(pieces.target.tolist(), pieces.row, strict=True)]
        error = np.array([upper_end(value.rad()) for value in scores]) + UNDERFLOW
        coef = box.by_row(rounded)
        if gram.indefiniteness:
            error += 2 * gram.indefiniteness * np.abs(coef)
            norm2 += Ball(0, 2 * gram.indefiniteness * float(coef @ coef))
        function = PreciseSum(*gram.ball_scorer(pieces.row[used]), terms, offset_terms, answer.bits)
        measured = Measured(
            _rounded(scores),
            error,
            norm2,
            _weights(judge, pieces.row[used], beta),
            lambda t, b: replace(function, factor=t, level=b),
            offset=offset,
            residuals=_rounded(residuals),
        )

        # The search's C is rounded once more on its way to the box, so β may be that much outside it.
        ruler = Ruler(gram.uncentred())
        rounding = samples.rounding + 4 * EPSILON
        outside = np.abs(np.clip(rounded, pieces.lower, pieces.upper) - rounded) > 2 * EPSILON * np.abs(rounded)
        total = sum(beta, Ball(0))
        with_targets = sum((value * pieces.target[j] for value, j in zip(beta, used, strict=True)), Ball(0))
        drift, linear, total = feasible_terms(box, rounded, total, with_targets, rounding, added_exactly=True)
        if outside.any():
            drift = np.inf
            linear = total = Ball(0, np.inf)
        quadratic = widened(norm2, drift * ruler.longest * (1 + EPSILON))
        dual = DualPoint(samples, box, rounded, linear, quadratic, total, drift, ruler.longest, None)
        candidate = Candidate(signs * rounded + 0.0, None, None, measured.scores)
        zero = ruler.zero() if judge.formulation.shrinks_to_zero(dual) or np.ptp(measured.scores) == 0 else None
        return judge.weigh(ruler, candidate, dual, measured, None, 0.0, zero)


def _rounded(balls: list[Ball]) -> Array:
    return np.array([float(value) for value in balls])


def _weights(judge: BoxJudge, rows: Array, beta: list[Ball]) -> Array | None:
    """w, rounded, to be shown where the kernel is linear."""
    if not isinstance(judge.samples.data.kernel, FeatureKernel):
        return None
    features = judge.samples.gram.X[rows]
    columns = np.unique(features.nonzero()[1])
    w = np.zeros(features.shape[1])
    values = arb_mat(len(rows), len(columns), dense(features[:, columns]).ravel().tolist())
    w[columns] = _rounded((arb_mat(1, len(rows), beta) * values).entries())
    return w
