"""What one candidate comes to on one fold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._util.arrays import Array, Matrix
from ...errors import Infeasible, NotCertified, SVMError, Unsupported

CENTRE_ROWS = 100  # of each class: they place a fold's centre to a tenth of the scores' spread, at little cost
ZERO_WEIGHT = 1e-10  # of the largest weight: what rounding leaves of one that is 0


@dataclass(frozen=True)
class FitFailure:
    """Why a candidate has no model on some rows."""

    status: str
    reason: str

    @classmethod
    def of(cls, error: SVMError) -> "FitFailure":
        """The failure that a fit's error stands for."""
        statuses = {NotCertified: "not certified", Unsupported: "unsupported", Infeasible: "infeasible"}
        return cls(statuses.get(type(error), "refused"), str(error))


class FitCost(NamedTuple):
    """The size of one fit's model, and the time that it took. The fields are columns of the table."""

    support_vectors: int
    nonzero_weights: float  # the features that any function weighs, or NaN if the kernel has no explicit features
    seconds: float

    @classmethod
    def of(cls, support: Array, w: Matrix | None, seconds: float) -> "FitCost":
        """`w` is one function's weights, or has a row for each function."""
        if w is None:
            return cls(len(support), np.nan, seconds)
        sizes = abs(w) if w.ndim == 1 else abs(w).sum(axis=0)
        return cls(len(support), int(np.count_nonzero(sizes > ZERO_WEIGHT * sizes.max())), seconds)


class FoldScores(NamedTuple):
    """The scores of a fold's test rows. `centre` is the mean over the classes of their training rows' mean score."""

    scores: Array
    centre: Array
    cost: FitCost

    @classmethod
    def of(cls, scores: Array, by_class: list[Array], cost: FitCost) -> "FoldScores":
        """`by_class` has the scores of each class's `centre_rows`, and is empty for a regression."""
        centre = sum(np.add.reduce(own) / len(own) for own in by_class) / max(len(by_class), 1)
        return cls(scores, np.where(np.isfinite(centre), centre, 0.0), cost)


FoldOutcome = FoldScores | FitFailure


def centre_rows(y: Array) -> list[Array]:
    """For each class among these training rows, those that measure a fold's centre."""
    return [(y == one).nonzero()[0][:CENTRE_ROWS] for one in np.bincount(y).nonzero()[0]]
