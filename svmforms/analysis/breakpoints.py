"""A bound on the duality gap at many breakpoints at once, with every rounding error allowed for.

For any feasible α, with v = Σ αᵢyᵢφ(xᵢ), and any classifier (w, b), with ξᵢ = 1 − yᵢf(xᵢ) and limits Uᵢ = C·weightᵢ,

    primal − dual = ½‖w − v‖² + Σ (Uᵢ − αᵢ)·max(0, ξᵢ) + Σ αᵢ·max(0, −ξᵢ).

No term is negative, so nothing cancels, and float64 can bound the sum with no ball arithmetic. The bounds on the
scores are the certificate's own.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, UNIT_ROUNDOFF, Array
from .._util.balls import UNDERFLOW, lower_end, rounding_of, upper_end
from .._util.machine import compiled
from ..certificates.rounding import BoundedRuler
from ..core.samples import Samples
from ..core.score_error import norm_of
from ..kernels.stored import StoredGram
from ..solvers.homotopy import Segment
from ..solvers.homotopy.scans import INSIDE, ON, OUTSIDE

BLOCK = 128  # rows of K in one matrix product, whose length sets the bound on its rounding
SCALING_ROUNDINGS = 4  # in taking a term at one C for the same at another: two limits, their ratio, and the product
OWN_ROUNDINGS = 20  # more than any one term of the gap meets, apart from those of adding the terms up


class Bounds(NamedTuple):
    """As a `Certificate`'s. The first two are proved. Any may be NaN, which passes no test."""

    gap: float
    w_error: float
    kkt: float


class _Classifier(NamedTuple):
    """w, as it was measured."""

    scores: Array
    error: Array  # of each score
    least_norm2: float
    most_norm2: float
    distance: float  # at least ‖w − Σ αᵢyᵢφ(xᵢ)‖


class Breakpoints:
    """`held` has the values of the samples' kernel, unless that has explicit features."""

    def __init__(self, samples: Samples, held: StoredGram | None) -> None:
        self.samples = samples
        self.held = held
        self.ruler = BoundedRuler(samples.gram)

    @np.errstate(all="ignore")
    def bounds(self, run: list[Segment]) -> list[Bounds]:
        """At the far end of each segment, from its places, its free α and its w. Its scores are not believed."""
        samples = self.samples
        ends = [segment.C + segment.length for segment in run]
        coefs = np.empty((len(run), len(samples)))
        for segment, C, coef in zip(run, ends, coefs, strict=True):
            _fill(coef, segment.places, samples.signs, samples.weights, C)
            free = segment.free
            alpha = segment.start.alpha[free] + segment.length * segment.slope.alpha[free]
            coef[free] = samples.signs[free] * np.minimum(np.maximum(alpha, 0), C * samples.weights[free])
        measured = self._by_features(run, coefs) if self.held is None else self._by_kernel(self.held, run, ends, coefs)
        shared = samples.signs, samples.weights, self.ruler.longest, samples.rounding, rounding_of(len(samples))
        return [
            Bounds(*_bounds(*classifier, segment.places, coef, C, *shared))
            for classifier, segment, coef, C in zip(measured, run, coefs, ends, strict=True)
        ]

    def _by_features(self, run: list[Segment], coefs: Array) -> Iterator[_Classifier]:
        for segment, coef in zip(run, coefs, strict=True):
            assert segment.start.w is not None
            assert segment.slope.w is not None
            w = segment.start.w + segment.length * segment.slope.w
            measured, _, weights = self.ruler.measure(coef, w, None)
            assert weights is not None
            summed, error = weights
            distance = norm_of(np.abs(w - summed) + error) * (1 + 2 * EPSILON)
            norm2 = measured.norm2
            yield _Classifier(measured.scores, measured.error, lower_end(norm2), upper_end(norm2), distance)

    def _by_kernel(
        self, held: StoredGram, run: list[Segment], ends: list[float], coefs: Array
    ) -> Iterator[_Classifier]:
        """Rows that stay inside the margin all along the run are summed once. The rest go into matrix products."""
        gram = self.samples.gram
        places = np.array([segment.places for segment in run])
        stays = (places == places[0]).all(axis=0) & (places[0] != ON)
        inside = (stays & (places[0] == INSIDE)).nonzero()[0]
        moving = (~stays).nonzero()[0]
        scores = np.outer(np.divide(ends, ends[-1]), held.product(held.rows, inside, coefs[-1, inside]))
        blocks = [moving[first : first + BLOCK] for first in range(0, len(moving), BLOCK)]
        for rows in blocks:
            scores += coefs.take(rows, axis=1) @ held.X.take(rows, axis=0)
        depth = max(min(held.depth(len(inside)), len(inside)) + SCALING_ROUNDINGS, min(BLOCK, len(moving)))
        for coef, own in zip(coefs, scores, strict=True):
            size = np.abs(coef)
            error = gram.rounding.of_sum(coef, (depth + len(blocks)) * UNIT_ROUNDOFF)
            if gram.indefiniteness:  # each definite matrix K + tI that it allows is then within the error
                error += gram.indefiniteness * size
            norm2 = float(coef @ own)
            rounding = rounding_of(len(coef) + 2)
            radius = (float(size @ error) + rounding * float(size @ np.abs(own))) * (1 + rounding)
            radius += len(coef) * UNDERFLOW
            yield _Classifier(own, error, norm2 - radius, norm2 + radius, 0.0)


@compiled
def _fill(coef: Array, places: Array, y: Array, weights: Array, C: float) -> None:
    for i in range(len(coef)):
        coef[i] = y[i] * C * weights[i] if places[i] == INSIDE else 0.0


@compiled
def _bounds(
    scores: Array,
    error: Array,
    least_norm2: float,
    most_norm2: float,
    distance: float,
    places: Array,
    coef: Array,
    C: float,
    y: Array,
    weights: Array,
    longest: float,
    limit_rounding: float,
    sum_rounding: float,
) -> tuple[float, float, float]:
    """The `Bounds` for α = |coef|, which lies within its rounded limits."""
    n = len(y)
    top = -np.inf
    bottom = np.inf
    total = 0.0
    excess = 0.0
    for i in range(n):
        residual = y[i] - scores[i]
        top = max(top, residual if places[i] != (INSIDE if y[i] > 0 else OUTSIDE) else -np.inf)
        bottom = min(bottom, residual if places[i] != (OUTSIDE if y[i] > 0 else INSIDE) else np.inf)
        total += abs(coef[i])
        excess += coef[i]
    b = (top + bottom) / 2

    # Lowering each α by at most this share makes it exactly feasible: the heavier class gives up the excess.
    share = limit_rounding + 2 * (abs(excess) / total + sum_rounding) * (1 + 2 * sum_rounding)

    # The classifier is taken 1 + stretch times, which lifts the free rows clear of the margin whatever their errors.
    stretch = 0.0
    for i in range(n):
        if places[i] == ON:
            stretch = max(stretch, 1 - y[i] * (scores[i] + b) + error[i] + 8 * EPSILON * (1 + abs(b)))
    gap = 0.0
    loss = 0.0
    for i in range(n):
        margin = y[i] * (scores[i] + b)
        slack = (1 - margin) - stretch * margin
        leeway = (1 + stretch) * (error[i] + 2 * EPSILON * (1 + abs(margin))) * (1 + 4 * EPSILON)
        alpha = abs(coef[i])
        limit = C * weights[i]
        room = max(limit - alpha, 0.0) + (share + limit_rounding) * limit
        gap += room * max(slack + leeway, 0.0) + alpha * max(leeway - slack, 0.0)
        gap += 0 * (slack + leeway)  # which is NaN unless both are finite
        loss += limit * max(slack - leeway, 0.0)

    safety = 1 + 2 * (sum_rounding + limit_rounding) + OWN_ROUNDINGS * EPSILON
    apart = (stretch * math.sqrt(most_norm2) + distance + share * total * longest) * safety
    gap = (gap + apart * apart / 2 + n * UNDERFLOW) * safety * safety
    if not least_norm2 > 0:
        return np.inf, np.inf, np.inf
    return gap / (least_norm2 / 2 + loss), math.sqrt(2 * gap / least_norm2), max(top - bottom, 0.0) / 2
