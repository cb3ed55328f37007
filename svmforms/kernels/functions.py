"""The scoring functions that a fit returns. Each is small, can be pickled, and takes checked samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import Array, Matrix, all_finite
from .._util.caching import cached_property
from ..errors import InputError

if TYPE_CHECKING:
    from .base import Kernel

Scorer = Callable[[Matrix], Array]


@dataclass(frozen=True, eq=False)
class KernelSum:
    """f(x) = Σ coefⱼ k(sampleⱼ, x) + b. `coef` may have a column for each of several functions."""

    kernel: "Kernel"
    samples: Matrix
    coef: Array
    b: Any  # a number, or one for each column

    def __call__(self, X: Matrix) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return _finite(self._scorer(X) + self.b)

    @cached_property
    def _scorer(self) -> Scorer:
        return self.kernel.scorer(self.samples, self.coef)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return KernelSum, (self.kernel, self.samples, self.coef, self.b)


@dataclass(frozen=True, eq=False)
class Hyperplane:
    """f(x) = w·φ(x) + b. `w` may have a column for each of several functions."""

    kernel: "Kernel"
    w: Array
    b: Any  # a number, or one for each column

    def __call__(self, X: Matrix) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return _finite(self.kernel.features(X) @ self.w + self.b)


def _finite(scores: Array) -> Array:
    if not all_finite(scores):
        row = np.argwhere(~np.isfinite(scores))[0, 0]
        raise InputError(f"the score of row {row} (counting from 0) overflows float64: check that sample's scale")
    return scores
