"""The box dual: the standard form through which formulations and solvers meet."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array
from .._util.caching import cached_property
from .._util.machine import compiled_briefly
from .._util.reductions import greatest, largest_size, least
from ..kernels.base import Gram
from .candidate import Candidate
from .pieces import Pieces, UnitLoss, middle
from .samples import Samples
from .tolerances import BOUND_TOLERANCE, LAST_DIGITS


@dataclass(frozen=True, eq=False)
class BoxDual:
    """minimise ½βᵀ(K[row, row] + ridge)β − targetᵀβ over β in the pieces' boxes, with Σβ = total unless that is None.

    Its primal is ½‖w‖² + total·b + the pieces' cost + `constant`, where w = Σ βⱼφ(x_row(j)). With no total, b is 0,
    or if `penalises_b` it is Σβ: then the primal gains ½b², and the dual is on K + 1.

    A solver answers with `Candidate(y * beta)`, since the textbooks' multipliers are α = yβ.

    Attributes
    ----------
    gram : K, over the rows. `whole()` gives the matrix.
    pieces : the arrays `row`, `target`, `lower`, `upper` and `ridge`.
    y : for each piece, the sign that turns β into α.
    lower, upper, ridge, balanced : the same problem in α, where the equality is yᵀα = total.
    """

    gram: Gram
    pieces: Pieces
    y: Array
    total: float | None = 0.0
    penalises_b: bool = False
    constant: float = 0.0
    can_stretch: bool = True  # whether the scores are margins, so that scaling them all up moves no boundary
    penalty: float = math.nan  # C, if the loss is a hinge at a C that is not the formulation's own

    @classmethod
    def of(cls, samples: Samples, loss: UnitLoss, total: float | None = 0.0, penalises_b: bool = False) -> "BoxDual":
        """The dual of ½‖w‖² + total·b + Σ weightᵢ·loss(row i)."""
        pieces = loss.on_rows(samples.signs, samples.weights, None if samples.has_classes else samples.targets)
        y = samples.signs if len(pieces) == len(samples) else samples.signs[pieces.row]
        constant = float(loss.constant and float(loss.constant) * samples.size_ball)
        return cls(samples.gram, pieces, y, total, penalises_b, constant, samples.has_classes)

    @classmethod
    def hinge(cls, samples: Samples, C: float, intercept: bool = True) -> "BoxDual":
        pieces = UnitLoss.hinge(C).on_rows(samples.signs, samples.weights)
        return cls(samples.gram, pieces, samples.signs, 0.0 if intercept else None, penalty=C)

    @property
    def lower(self) -> Array:
        return np.minimum(self.y * self.pieces.lower, self.y * self.pieces.upper) + 0.0

    @property
    def upper(self) -> Array:
        return np.maximum(self.y * self.pieces.lower, self.y * self.pieces.upper)

    @property
    def ridge(self) -> Array:
        return self.pieces.ridge

    @property
    def balanced(self) -> bool:
        """Whether there is an equality, and so a free intercept."""
        return self.total is not None

    @cached_property
    def has_ridge(self) -> bool:
        return bool(np.count_nonzero(self.pieces.ridge))

    @cached_property
    def holds_zero(self) -> bool:
        """Whether β = 0 is feasible."""
        return not self.total and greatest(self.pieces.lower) <= 0 <= least(self.pieces.upper)

    @cached_property
    def layered(self) -> bool:
        """Whether rows have several pieces."""
        return len(self.pieces) > len(self.gram)

    @cached_property
    def score_scale(self) -> float:
        """The size of the differences among scores that matter: 1 for a classifier, whose targets are ±1."""
        target = self.pieces.target
        if self.total:  # then w is a mean of the rows
            return self.total * greatest(self.gram.diagonal) or 1.0
        return (greatest(target) - least(target)) / 2 or largest_size(target) or 1.0

    @cached_property
    def most_rank(self) -> int:
        """A bound on the rank of K + ridge."""
        features = self.gram.features
        return len(self.y) if features is None else features.shape[1] + np.count_nonzero(self.pieces.ridge)

    @cached_property
    def multiplier_scale(self) -> float:
        """How large a β can be when its residual is `score_scale`. A piece with no limit and no ridge is left out."""
        sizes = self.pieces.upper - self.pieces.lower
        if self.has_ridge:
            with np.errstate(divide="ignore"):
                sizes = np.minimum(sizes, self.score_scale / self.pieces.ridge)
        largest = min(greatest(sizes), self.total or math.inf)
        return largest if largest < math.inf else float(sizes[sizes < math.inf].max(initial=0)) or 1.0

    @cached_property
    def shift(self) -> float:
        """The intercept to expect as the boxes shrink to nothing: for a classifier, ±1 towards the heavier class."""
        if self.total is None:
            return 0.0
        if self.has_ridge or not math.isfinite(greatest(self.pieces.upper)):
            return (greatest(self.pieces.target) + least(self.pieces.target)) / 2
        return middle(*self.pieces.best_intercepts(self.pieces.target, self.total))

    @cached_property
    def shifted_target(self) -> Array:
        """The linear term, less `shift`. That changes only b, and avoids cancellation at small C."""
        return self.pieces.target - self.shift

    def beta(self, alpha: Array) -> Array:
        """β for each piece, from α for each piece or for each row."""
        if len(alpha) == len(self.y):
            return self.y * alpha
        return self.pieces.split(self.y[: len(alpha)] * alpha)

    def by_row(self, values: Array) -> Array:
        """The sum over each row's pieces."""
        return values.reshape(-1, len(self.gram)).sum(axis=0) if self.layered else values

    def by_piece(self, values: Array) -> Array:
        """Each row's value, repeated for its pieces."""
        return values[self.pieces.row] if self.layered else values

    def best_intercepts(self, scores: Array) -> tuple[float, float]:
        """The least and greatest b that are best for these scores w·φ(xᵢ), if the intercept is free."""
        if self.total is None:
            return 0.0, 0.0
        return self.pieces.best_intercepts(self.pieces.target - self.by_piece(scores), self.total)

    def make_feasible(self, beta: Array) -> Array:
        return self.pieces.make_feasible(beta, self.total)

    def snap_by_kkt(self, beta: Array, residuals: Array) -> Array:
        """A feasible β nearby, put on its bound wherever it is nearer to that than its residual is to 0."""
        pieces = self.pieces
        size = np.minimum(np.abs(beta).max(), pieces.upper - pieces.lower)
        upwards = (residuals - pieces.ridge * beta) * (size / self.score_scale)
        snapped = np.where(beta - pieces.lower <= np.maximum(-upwards, LAST_DIGITS * size), pieces.lower, beta)
        snapped = np.where(pieces.upper - beta <= np.maximum(upwards, LAST_DIGITS * size), pieces.upper, snapped)
        return self.make_feasible(snapped)

    def snap_to_bounds(self, beta: Array) -> Array:
        """A feasible β nearby, with every entry that only rounding kept off a bound put on it."""
        pieces = self.pieces
        curvature = self.by_piece(self.gram.diagonal) + pieces.ridge
        return self.make_feasible(_snapped(beta, pieces.lower, pieces.upper, curvature, self.score_scale))

    def settled(self, alpha: Array) -> Array:
        """`snap_to_bounds`, in α. A solver that only approaches its bounds should end with this."""
        return self.y * self.snap_to_bounds(self.beta(alpha)) + 0.0

    def warm(self, start: Candidate | None) -> tuple[Array, Array]:
        """A feasible β at or near the start, and Kβ. Each row must have one piece."""
        if start is None:
            beta = self.make_feasible(np.zeros(len(self.y)))
            return beta, self.gram.times(beta) if np.count_nonzero(beta) else np.zeros(len(beta))
        beta = self.snap_to_bounds(self.y * start.alpha)
        if start.scores is None or start.w is not None:
            return beta, self.gram.times(beta)
        return beta, self.rescored(beta, self.y * start.alpha, start.scores)

    def rescored(self, beta: Array, before: Array, scores: Array) -> Array:
        """Kβ, from the scores of an earlier β if that is quicker and loses no digits."""
        change = np.where(np.abs(beta - before) <= LAST_DIGITS / 10 * np.abs(beta), 0, beta - before)
        if 2 * np.count_nonzero(change) > np.count_nonzero(beta) or before @ before > 4 * (beta @ beta):
            return self.gram.times(beta)
        return scores + self.gram.times(change) if np.count_nonzero(change) else scores

    def with_targets(self, gram: Gram, target: Array) -> "BoxDual":
        """The same boxes, on another Gram matrix with other targets."""
        return replace(self, gram=gram, pieces=replace(self.pieces, target=target))


@compiled_briefly
def _snapped(beta: Array, lower: Array, upper: Array, curvature: Array, score_scale: float) -> Array:
    largest = 0.0
    for value in beta:
        largest = max(largest, abs(value))
    snapped = np.empty(len(beta))
    for j in range(len(beta)):
        unnoticed = BOUND_TOLERANCE / max(curvature[j] / score_scale, 1 / (largest or 1.0))
        tolerance = min(unnoticed + LAST_DIGITS / 10 * abs(beta[j]), (upper[j] - lower[j]) / 4)
        snapped[j] = lower[j] if beta[j] <= lower[j] + tolerance else beta[j]
        snapped[j] = upper[j] if snapped[j] >= upper[j] - tolerance else snapped[j]
    return snapped
