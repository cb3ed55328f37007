"""Many small box duals on parts of one kernel matrix, such as those of the pairs among a few classes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._util.arrays import Array
from ..kernels.base import Gram
from ..kernels.rounding import Rounding
from .pieces import Pieces, UnitLoss


class HeldMatrix(NamedTuple):
    """Some rows' part of a Gram matrix that is definite by its formula."""

    K: Array
    rounding: Rounding

    @classmethod
    def of(cls, gram: Gram, rows: Array) -> "HeldMatrix":
        return cls(gram.block(rows, rows), Rounding(gram.rounding.sizes[rows], gram.rounding.relatives[rows]))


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
        cls, matrix: HeldMatrix, members: Array, sizes: list[int], signs: Array, weights: Array, loss: UnitLoss
    ) -> "Batch":
        """`members` are rows of the matrix, for problems of these `sizes` in turn. Each has a sign and a weight.

        A member of weight 0 takes no part, but is scored.
        """
        absent = weights == 0
        pieces = replace(loss.on_rows(signs, weights + absent), row=members)
        for values in (pieces.lower, pieces.upper, pieces.ridge):
            values[absent] = 0
        return cls(*matrix, pieces, np.cumsum([0, *sizes]))
