"""Many small box duals on parts of one kernel matrix, such as those of the pairs among a few classes."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array
from ..kernels.base import Gram
from ..kernels.rounding import Rounding
from .pieces import Pieces, UnitLoss


@dataclass(frozen=True, eq=False)
class Batch:
    """Problem k has the pieces from `starts[k]` up to `starts[k + 1]`, one for each of its rows, and Σβ = 0.

    `K` is positive semi-definite but for its `rounding`, and every piece's box holds 0.
    """

    K: Array
    rounding: Rounding
    pieces: Pieces
    starts: Array

    @classmethod
    def of(
        cls, gram: Gram, rows: Array, members: Array, sizes: list[int], signs: Array, weights: Array, loss: UnitLoss
    ) -> "Batch":
        """`members` are places among the Gram matrix's `rows`, for problems of these `sizes` in turn.

        Each member has one of the signs and one of the weights.
        """
        rounding = Rounding(gram.rounding.sizes[rows], gram.rounding.relatives[rows])
        pieces = replace(loss.on_rows(signs, weights), row=members)
        return cls(gram.block(rows, rows), rounding, pieces, np.cumsum([0, *sizes]))
