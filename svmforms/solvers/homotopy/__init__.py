"""Following the penalised problem's solution as C changes, one linear segment at a time.

The slope of α along a segment is itself the solution of a small box dual, over the rows on the margin. Asking the
active-set method for it, rather than assuming that one row comes or goes at a time, is what survives ties,
duplicates and low rank. The segment's end is found without naming b, so an empty margin is no special case either.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.caching import cached_property
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...core.pieces import Pieces
from ...core.samples import Samples
from ...errors import NotCertified
from ..active_set.polish import solve_rows
from . import scans
from .basis import KeptBasis
from .scans import INSIDE, ON, OUTSIDE, SAFETY

MOST_SCORE_ERROR = 1e-7  # beyond which ties cannot be told from near misses
MOST_VIOLATION = 1e-4  # of the KKT conditions, beyond which the point is not on the path at all
MOST_PASSES = 10  # for one slope: each starts a fresh factor, and gains the digits that the last could not resolve
NOISE = 8  # rounding errors, to within which a pass is asked to solve for the slope
CROWD = 100  # free rows in the first guess, from which a kernel is slow to take them to their bounds one by one
UNLIMITED_STEPS = 10**9


@dataclass(frozen=True, eq=False)
class Segment:
    """From C, α changes by `slope` for each unit that C moves, over a stretch of `length`, which may be infinite."""

    C: float
    length: float
    start: Candidate
    slope: Candidate
    places: Array  # of each row along it: OUTSIDE, ON or INSIDE the margin
    free: Array  # the numbers of the rows that are ON it
    flat: bool  # whether w stays the same
    proportional: bool  # whether w stays in proportion to C

    def after(self, distance: float) -> Candidate:
        start = self.start
        slope = self.slope
        w = None if start.w is None or slope.w is None else start.w + distance * slope.w
        return Candidate(start.alpha + distance * slope.alpha, w, None, _scores(start) + distance * _scores(slope))


class Homotopy:
    """The segments upwards in C or, with a `sign` of −1, downwards. `K` is the whole kernel matrix, if it is held."""

    def __init__(self, samples: Samples, sign: int = 1, K: Array | None = None) -> None:
        self.gram = samples.gram
        self.y = samples.signs
        self.weights = samples.weights
        self.sign = sign
        self.limit = sign * samples.weights  # the slope of each α's limit
        self.basis = None if K is None else KeptBasis(K)
        self.unit = BoxDual.hinge(samples, 1.0)
        self.positive = self.y > 0
        self.largest = float(self.gram.diagonal.max())

    @cached_property
    def _sizes(self) -> Array:
        return abs(self.gram.features)

    def origin(self) -> Candidate:
        """The solution at C = 0."""
        zeros = np.zeros(len(self.y))
        return Candidate(zeros, None if self.gram.features is None else 0 * self.gram.origin, None, zeros)

    def segment(self, C: float, point: Candidate) -> Segment:
        """The one that leaves the exact solution `point` at C. Raises `NotCertified` where float64 gives out."""
        C = float(C)
        point, guess, at_zero, at_limit = self._placed(C, point)
        slope_error = self._error(guess, 1 / C if C > 0 else np.inf)
        residual = self.unit.shifted_target - point.scores
        can_shrink = ~at_zero if C > 0 else np.ones(len(self.y), bool)
        on_margin, violation, level = scans.margin_rows(
            residual, self.y, ~at_limit | at_zero, can_shrink, C * slope_error
        )
        if C * slope_error > MOST_SCORE_ERROR or violation > MOST_VIOLATION:
            raise NotCertified(f"float64 cannot follow the path beyond C = {C:.6g}")
        if self.sign > 0 and C > 0 and not (at_limit & ~on_margin).any():  # no slack is left: this is the hard margin
            places = np.where(at_zero, OUTSIDE, ON).astype(np.int8)
            return Segment(C, np.inf, point, point.scaled(0), places, places.nonzero()[0], True, False)

        guess = guess if self.sign > 0 else guess.scaled(-1)
        slope = self._slope(on_margin.nonzero()[0], at_zero, at_limit, guess, slope_error)
        still = SAFETY * max(self._error(slope), slope_error if slope.w is None else 0)
        flat, proportional = self._kind(slope, guess, still)
        if flat:
            slope = replace(slope.scaled(0), alpha=slope.alpha)
        shrinks_with_C = proportional and not flat and self.sign < 0  # and then no α meets a bound before C = 0
        slope = guess if shrinks_with_C else slope

        # The segment ends when an α meets a bound, or a row that can rise overtakes one that can fall.
        places = scans.places_along(slope.alpha, at_zero, at_limit, self.limit)
        free = (places == ON).nonzero()[0]
        rate = _scores(slope)
        ends = [C if self.sign < 0 else np.inf]
        if not shrinks_with_C:
            ends.append(scans.first_bound(free, point.alpha, slope.alpha, C, self.limit))
        held_up = (places == INSIDE) != self.positive  # of the rows that are not free, those that can only rise
        if len(free):
            ends.append(scans.first_arrival(free[0], residual, rate, held_up, on_margin, still))
        elif not flat:
            ends.append(_first_meeting(residual, rate, held_up, still, level))
        return Segment(C, min(ends), point, slope, places, free, flat, proportional)

    def refresh(self) -> None:
        """Let go of whatever rounding has built up in the kept factor."""
        if self.basis is not None:
            self.basis.forget()

    def _placed(self, C: float, point: Candidate) -> tuple[Candidate, Candidate, Array, Array]:
        """The point with α exactly on its bounds, a guess at the slope, and the rows at 0 and at their limit."""
        weights = self.weights
        if C > 0:  # the guess is that everything keeps in proportion to C
            alpha, ratio, at_zero, at_limit = scans.on_bounds(point.alpha, weights, C, point.alpha.max())
            w = None if point.w is None else point.w / C
            guess = Candidate(ratio, w, None, _scores(point) / C)
            return Candidate(alpha, point.w, None, point.scores), guess, at_zero, at_limit
        at_zero = self.unit.shifted_target * self.y <= 0  # the larger class has the margin to itself
        alpha = np.where(at_zero, weights * weights[~at_zero].sum() / (weights[at_zero].sum() or 1), weights)
        if self.basis is not None and np.count_nonzero(at_zero) > CROWD:
            alpha = self._nearest_first(alpha, at_zero.nonzero()[0])
        w = None if point.w is None else self.gram.features.T @ (self.y * alpha)
        return point, Candidate(alpha, w, None, self.gram.times(self.y * alpha)), at_zero, np.ones(len(alpha), bool)

    def _nearest_first(self, alpha: Array, rows: Array) -> Array:
        """The same total of α on these rows, given to those of least margin, each up to its weight."""
        rows = rows[np.argsort((self.y * self.gram.times(self.y * alpha))[rows], kind="stable")]
        weights = self.weights[rows]
        before = np.append(0, np.cumsum(weights[:-1]))
        vertex = alpha.copy()
        vertex[rows] = np.clip(alpha[rows].sum() - before, 0, weights)
        return vertex

    def _slope(self, rows: Array, at_zero: Array, at_limit: Array, guess: Candidate, error: float) -> Candidate:
        """The slope that changes w least while each of these rows, on the margin, has α's slope within limits."""
        gram = self.gram
        pieces = self.unit.pieces
        beta = self.y * guess.alpha
        lower, upper = scans.slope_box(rows, beta, self.y, at_zero, at_limit, self.limit)
        rate = _scores(guess)
        w = guess.w
        for passes in range(MOST_PASSES):
            if not scans.slope_violation(rows, beta, rate, lower, upper) > SAFETY / 4 * error:
                break
            if self.basis is not None:
                rate = self.basis.improve(rows, lower, upper, beta, rate, NOISE * error, passes)
                error = max(error, self._error(Candidate(beta)))
                continue
            before = beta[rows]
            moving = BoxDual(gram, Pieces(pieces.row, pieces.target, lower, upper, pieces.ridge), self.y)
            carried, _ = solve_rows(moving, rows, beta, -rate, w, NOISE * error, UNLIMITED_STEPS)
            if w is None:
                rate = rate + gram.product(pieces.row, rows, beta[rows] - before)
                error = max(error, self._error(Candidate(beta)))
            else:
                w = gram.features.T @ beta if carried is None else carried
                rate = gram.features @ w
                error = self._error(Candidate(beta, w), error)
        alpha = self.y * beta
        scans.snap_slope(rows, alpha, self.limit, np.abs(guess.alpha).max())
        return Candidate(alpha, w, None, rate)

    def _error(self, slope: Candidate, most: float = 0.0) -> float:
        """The rounding error in the scores of this slope.

        Carrying w spares the digits that the terms of Kβ lose in cancelling: they count for no more than `most`.
        """
        size = float(slope.alpha**2 @ self.gram.diagonal * self.largest) ** 0.5 if slope.w is None or most else 0.0
        if slope.w is not None:
            size = float((self._sizes @ np.abs(slope.w)).max()) + min(size, most)
        return self.gram.precision * size

    def _kind(self, slope: Candidate, guess: Candidate, still: float) -> tuple[bool, bool]:
        """Whether w's slope is 0, and whether it is the guess's, but for rounding: by feature, or by score."""
        if slope.w is None:
            rate = _scores(slope)
            return scans.is_level(rate, still), scans.is_level(rate - _scores(guess), 2 * still)
        rounding = SAFETY * EPSILON * (self._sizes.T @ (np.abs(slope.alpha) + np.abs(guess.alpha)))
        return bool((np.abs(slope.w) <= rounding).all()), bool((np.abs(slope.w - guess.w) <= 2 * rounding).all())


def _scores(point: Candidate) -> Array:
    """Every point of the path, and every slope, carries its scores."""
    assert point.scores is not None
    return point.scores


def _first_meeting(residual: Array, rate: Array, held_up: Array, still: float, level: float) -> float:
    """When the largest residual that can rise first reaches the least that can fall.

    Their difference is convex and piecewise linear, so Newton's method finds that from the far side, pair by pair.
    """
    up = held_up.nonzero()[0]
    down = (~held_up).nonzero()[0]
    if not (len(up) and len(down)):
        return np.inf
    time = np.inf
    later = -rate
    while True:
        i = up[later[up].argmax()]
        j = down[later[down].argmin()]
        apart = residual[j] - residual[i]
        closing = rate[j] - rate[i]
        if not (closing > still and apart > level and apart / closing < time):
            return float(time)
        time = apart / closing
        later = residual - time * rate
