"""A point of a linear problem: β, and the w and b that go with it."""

import math
from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array
from ..._util.machine import compiled
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...core.pieces import middle
from ..stopping import gap_scale, piece_gap


@dataclass(eq=False)
class Iterate:
    """`scores` are Φw. The solvers change the fields in place."""

    box: BoxDual
    beta: Array
    w: Array
    b: float
    scores: Array

    @classmethod
    def at(cls, box: BoxDual, start: Candidate | None) -> "Iterate":
        """A feasible β at or near the start, with w = Σβφ and the best b."""
        features = box.gram.features
        beta = box.make_feasible(np.zeros(len(box.y)) if start is None else box.beta(start.alpha))
        if not beta.any():
            return cls(box, beta, np.zeros(features.shape[1]), 0.0, np.zeros(features.shape[0]))
        w = features.T @ box.by_row(beta)
        scores = features @ w
        return cls(box, beta, w, beta.sum() if box.penalises_b else middle(*box.best_intercepts(scores)), scores)

    @property
    def residuals(self) -> Array:
        """target − f, for each piece."""
        return self.box.pieces.target - self.box.by_piece(self.scores + self.b)

    def scale(self) -> float:
        """What its gap is relative to, going by the dual objective."""
        box = self.box
        norm2 = float(self.w @ self.w) + box.penalises_b * self.b**2
        value = float(box.pieces.target @ self.beta) - norm2 / 2 + box.constant
        if box.has_ridge:
            value -= float((box.pieces.ridge * self.beta) @ self.beta) / 2
        return gap_scale(value, norm2)

    def relative_gap(self, mismatch: float) -> float:
        """`mismatch` is ‖w − Σβφ‖² and the like for b, half of which is the rest of the gap."""
        pieces = self.box.pieces
        gap = _gap(self.residuals, self.beta, pieces.lower, pieces.upper, pieces.ridge) + mismatch / 2
        return gap and gap / (self.scale() or math.ulp(0))

    def candidate(self) -> Candidate:
        return Candidate(self.box.y * self.box.make_feasible(self.beta) + 0.0, self.w.copy(), None, self.scores.copy())


@compiled
def _gap(residuals: Array, beta: Array, lower: Array, upper: Array, ridge: Array) -> float:
    gap = 0.0
    for j in range(len(beta)):
        gap += piece_gap(residuals[j] - ridge[j] * beta[j], beta[j], lower[j], upper[j], ridge[j])
    return gap
