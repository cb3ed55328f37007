"""Folds that leave out only a row or a few, as leave-one-out does, and so differ little from the whole problem."""

from typing import NamedTuple, cast

import numpy as np

from ..._util.arrays import Array
from ...core.candidate import Candidate
from ...core.pieces import UnitLoss
from ...core.samples import Samples
from ...formulations.base import is_built_in
from ...formulations.loss import PenaltyFormulation
from ...solution import Solution
from .folds import Split
from .outcomes import FitCost, FoldScores, centre_rows

FEW = 0.02  # of the rows
WELL_INSIDE = 1e-3  # of its box, from the limit: a multiplier that is not 0 is then surely free, and its row fixes b


def leave_few_out(splits: list[Split], n: int) -> bool:
    return all(len(split.train) >= n - max(1, FEW * n) for split in splits)


class Whole(NamedTuple):
    """The solution on all the rows. If it is `removable`, then rows with no part in w can go and leave it optimal."""

    solution: Solution
    removable: bool
    cost: FitCost

    @classmethod
    def of(cls, solution: Solution, seconds: float) -> "Whole":
        """Removing such a row leaves the dual bound as it is, and takes a loss of 0 or more from the primal.

        That needs a plain sum of losses. And b must be fixed by a free row, or its interval could widen.
        """
        formulation = solution.formulation
        is_a_sum = isinstance(formulation, PenaltyFormulation) and is_built_in(type(formulation))
        removable = is_a_sum and _has_a_free_row(solution, cast(PenaltyFormulation, formulation).unit_loss())
        return cls(solution, removable, FitCost.of(solution.support, solution.w, seconds))

    def start_for(self, problem: Samples, split: Split) -> Candidate:
        return Candidate(problem.map.collect(self.solution.alpha[split.train]))


def _has_a_free_row(solution: Solution, loss: UnitLoss) -> bool:
    shares = solution.alpha / np.where(solution.data.weights > 0, solution.data.weights, np.inf)
    least = sum(float(piece.lower) for piece in loss.pieces)
    most = sum(float(piece.upper) for piece in loss.pieces)
    return bool(((shares != 0) & (least * (1 - WELL_INSIDE) < shares) & (shares < most * (1 - WELL_INSIDE))).any())


def unmoved(whole: Whole | None, split: Split) -> FoldScores | None:
    """The fold's scores with no fit at all, if every row that it lacks has a coefficient of 0."""
    if whole is None or not whole.removable:
        return None
    solution = whole.solution
    if np.count_nonzero(solution.coef[split.train]) < len(solution.support) or _repeats(
        split.train, len(solution.coef)
    ):
        return None
    centres = centre_rows(solution.data.y[split.train]) if len(solution.classes) else []
    by_class = [solution.scores[split.train[rows]] for rows in centres]
    return FoldScores.of(solution.scores[split.test], by_class, whole.cost._replace(seconds=0.0))


def _repeats(rows: Array, n: int) -> bool:
    return int(np.count_nonzero(np.bincount(rows, minlength=n))) < len(rows)
