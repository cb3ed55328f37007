"""Following the penalised problem's solution as C changes, one linear piece at a time.

The slope of α along a piece is itself the solution of a small box dual, over the rows on the margin. Asking the
active-set method for it, rather than assuming that one row comes or goes at a time, is what survives ties,
duplicates and low rank. The piece's end is found without naming b, so an empty margin is no special case either.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import EPSILON, Array
from ..errors import NotCertified
from ..forms import BoxDual, Candidate
from ..kernels.base import Gram
from .finish import solve_rows

TIE = 1e-11  # events closer than this, relatively, happen together


@dataclass(frozen=True, eq=False)
class Piece:
    """From C, α changes by `slope` for each unit that C moves, over a stretch of `length`, which may be infinite."""

    C: float
    length: float
    start: Candidate
    slope: Candidate
    free: Array  # which rows lie strictly between their bounds along it
    flat: bool  # whether w stays the same
    proportional: bool  # whether w stays in proportion to C

    def after(self, distance: float) -> Candidate:
        scores = self.start.scores + distance * self.slope.scores
        return Candidate(self.start.alpha + distance * self.slope.alpha, scores=scores)


def pieces(gram: Gram, y: Array, weights: Array, C: float, start: Candidate | None, sign: int = 1) -> Iterator[Piece]:
    """The pieces from the exact solution `start` at C (None at C = 0), upwards or, with a sign of −1, downwards."""
    n = len(y)
    unit = BoxDual(gram, y, np.zeros(n), weights, np.zeros(n))
    point = start or Candidate(np.zeros(n), scores=np.zeros(n))
    for _ in range(1000 + 100 * n):
        piece = _piece(unit, C, point, sign)
        yield piece
        if piece.length == np.inf or (C := C + sign * piece.length) <= TIE * piece.length:
            return
        point = piece.after(piece.length)
    raise NotCertified(f"the path makes no progress at C = {C:.6g}: standardise the features")


def _piece(unit: BoxDual, C: float, point: Candidate, sign: int) -> Piece:
    gram, y, weights, everyone = unit.gram, unit.y, unit.upper, np.arange(len(unit.y))
    assert point.scores is not None
    if C > 0:
        dust = TIE * min(C, (point.alpha / weights).max()) * weights
        at_zero, at_limit = point.alpha <= dust, point.alpha >= C * weights - dust
        alpha = np.where(at_zero, 0, np.where(at_limit, C * weights, point.alpha))
        guess, guess_scores = np.where(at_limit, weights, alpha / C), point.scores / C
    else:
        alpha, at_zero, at_limit = point.alpha, unit.target * y <= 0, np.ones(len(y), bool)
        guess = np.where(at_zero, weights * weights[~at_zero].sum() / (weights[at_zero].sum() or 1), weights)
        guess_scores = gram.times(y * guess)
    size = float(np.sqrt(guess**2 @ gram.diagonal * gram.diagonal.max()))  # of the terms that make up a score's slope

    # Who is on the margin? Those whose residual is level with b, if b is pinned at all.
    residual = unit.target - point.scores
    inside = at_limit & ~at_zero if C == 0 else at_limit
    can_rise, can_fall = np.where(y > 0, ~inside, ~at_zero), np.where(y > 0, ~at_zero, ~inside)
    if C == 0:
        can_rise, can_fall = can_rise | at_zero, can_fall | at_zero
    top, bottom = residual[can_rise].max(initial=-np.inf), residual[can_fall].min(initial=np.inf)
    level = 1e3 * EPSILON * (C * size + min(abs(top), abs(bottom)))
    on_margin = (can_rise & (residual >= bottom - level)) | (can_fall & (residual <= top + level))
    rows = on_margin.nonzero()[0]

    # The slope keeps w's change least, with every row on the margin staying inside its moving box.
    lower, upper = np.where(at_zero, 0, -np.inf), np.where(at_limit, sign * weights, np.inf)
    beta, rate = sign * y * guess, sign * guess_scores
    if len(rows):
        before = beta[rows]
        solve_rows(
            BoxDual(gram, y, lower, upper, unit.ridge), rows, beta, -rate, _pull(gram, beta), 8 * EPSILON * size, 10**9
        )
        rate = rate + gram.product(everyone, rows, beta[rows] - before) if gram.features is None else gram.times(beta)
    slope = y * beta
    for exact in (0 * weights, sign * weights):
        slope = np.where(np.abs(slope - exact) <= TIE * guess.max(), exact, slope)
    free = (slope > lower) & (slope < upper)
    still = 1e3 * EPSILON * size * (1 + np.abs(slope).max() / guess.max())
    flat, proportional = np.ptp(rate) <= still, np.ptp(rate - sign * guess_scores) <= still
    rate = 0 * rate if flat else rate

    # The piece ends when an α meets a bound, or a row that can rise overtakes one that can fall.
    closing = slope - sign * weights
    ends = [_least(alpha, -slope, free), _least(C * weights - alpha, closing, free), C if sign < 0 else np.inf]
    held_up = ~free & ((slope == lower) == (y > 0))
    held_down = ~free & ~held_up
    if free.any():
        anchor = free.argmax()
        toward = np.where(held_up, 1, -1) * (rate[anchor] - rate)
        ends.append(_least(np.abs(residual - residual[anchor]), toward, ~on_margin & (toward > still)))
    elif not flat:
        apart, toward = residual[held_down] - residual[held_up, None], rate[held_down] - rate[held_up, None]
        ends.append(_least(apart, toward, (toward > still) & (apart > level)))
    start = Candidate(alpha, scores=point.scores)
    return Piece(C, min(ends), start, Candidate(slope, scores=rate), free, bool(flat), bool(proportional))


def _least(distance: Array, speed: Array, among: Array) -> float:
    """The soonest arrival."""
    among = among & (speed > 0)
    return float((distance[among] / speed[among]).min(initial=np.inf))


def _pull(gram: Gram, beta: Array) -> Array | None:
    return None if gram.features is None else gram.features.T @ beta
