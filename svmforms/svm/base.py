"""What the five estimators share: the settings, the checks on their input, and the fitted attributes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._util.arrays import Array, Matrix, as_floats, dense
from .._util.frames import GivenSamples
from ..core.data import Learns, TrainingData
from ..errors import InputError
from ..kernels.base import Kernel, require_same_shape
from ..kernels.definite import MOST_HELD
from ..kernels.named import gamma_for, named_kernel
from ..kernels.precomputed import Precomputed
from ..solution import Solution
from .effort import Effort


class SparseKernelMatrix(InputError, TypeError):
    """scikit-learn's users expect a TypeError when a precomputed kernel is sparse."""


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSVM(BaseEstimator):
    """The settings that every estimator has. `SVC` describes them."""

    kernel: str | Kernel | Callable[..., object] = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1

    @property
    def _calls_function(self) -> bool:
        return callable(self.kernel) and not isinstance(self.kernel, Kernel)

    def _validated(self, X: GivenSamples, reset: bool) -> Matrix:
        """Rows of numbers for a named kernel. Any other kernel is left to say what it takes."""
        if callable(self.kernel):
            return X
        if sparse.issparse(X) and self.kernel == "precomputed":
            raise SparseKernelMatrix("Sparse precomputed kernels would have to be made dense: pass X.toarray()")
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset)

    def _training_data(
        self, X: GivenSamples, y: ArrayLike | None, sample_weight: ArrayLike | None, learns: Learns
    ) -> TrainingData:
        """As in LIBSVM, a row of negative weight is absent. A function's matrix is computed whole."""
        X = self._validated(X, reset=True)
        self._reference = X if self._calls_function else None
        self._sparse = sparse.issparse(X) and not self._calls_function
        if isinstance(self.kernel, Kernel):
            kernel = self.kernel
        elif callable(self.kernel):
            kernel = Precomputed()
        else:
            self._gamma = gamma_for(self.gamma, X)  # the name under which scikit-learn's users look it up
            kernel = named_kernel(self.kernel, self._gamma, self.coef0, self.degree)
        weights = None if sample_weight is None else np.maximum(as_floats(sample_weight, "sample_weight"), 0)
        if weights is not None and not weights.any():
            raise InputError("every sample_weight is zero or negative, so no row is left to fit")
        data = TrainingData.check(self._kernel_input(X), y, kernel, weights, learns)
        self.shape_fit_ = getattr(X, "shape", (len(data.y),))
        return data

    def _kernel_input(self, X: GivenSamples) -> GivenSamples:
        """The samples or, for a function, its values against the training samples."""
        if self._reference is None:
            return X
        assert callable(self.kernel)
        K = Precomputed().check(self.kernel(X, self._reference))
        shape = (_count(X), _count(self._reference))
        if K.shape != shape:
            raise InputError(f"the kernel function gave the shape {K.shape} where {shape} is expected")
        return K

    def _effort(self, data: TrainingData) -> Effort:
        """What will solve the problems. The sigmoid's matrix is checked first, so that a refusal can name the route."""
        effort = Effort(self.tol, self.max_iter, self.cache_size)
        if self.kernel == "sigmoid":
            rows = data.weights.nonzero()[0]
            if len(rows) > MOST_HELD:
                raise InputError(
                    f"the sigmoid kernel can be checked, or clipped, on {MOST_HELD:,} rows, not {len(rows):,}: "
                    'use fewer, or kernel="rbf"'
                )
            try:
                data.kernel.gram(data.X, rows)
            except InputError as error:
                route = f"svmforms.svm.sigmoid({self._gamma!r}, {self.coef0!r}).clipped()"
                cause = str(error).partition(". ")[0]
                raise InputError(f"{cause}. For the nearest convex problem, pass kernel={route}") from None
        return effort

    def _keep(self, data: TrainingData, effort: Effort, support: Array, dual_coef: Array, w: Matrix | None) -> None:
        """`dual_coef` and `w` have scikit-learn's shapes, signs and scales."""
        self._kernel = data.kernel
        self._sample_shape = data.X.shape[1:]
        self._w = w if self.kernel == "linear" else None
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if data.kernel.takes_matrix else data.X[support]
        self.dual_coef_ = self._stored_like_X(dual_coef)
        self.certificates_ = effort.certificates
        self.fit_status_ = int(not all(effort.certificates))
        if self.verbose:
            print(*effort.certificates, sep="\n")
        effort.warn_if_short()

    def _stored_like_X(self, matrix: Matrix) -> Matrix:
        return sparse.csr_array(matrix, copy=True) if self._sparse else dense(matrix).copy()

    def _new_samples(self, X: GivenSamples) -> Matrix:
        check_is_fitted(self, "support_")
        samples = self._kernel.check(self._kernel_input(self._validated(X, reset=False)))
        require_same_shape(samples, self._sample_shape)
        return samples

    @property
    def coef_(self) -> Matrix:
        """w, with a row for each function, for the linear kernel. It is read-only, and sparse if X was."""
        check_is_fitted(self, "support_")
        if self._w is None:
            raise AttributeError(f'coef_ exists for kernel="linear", not for {self.kernel!r}')
        coef = self._stored_like_X(self._w)
        (coef.data if self._sparse else coef).flags.writeable = False
        return coef

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes_matrix = self.kernel.takes_matrix if isinstance(self.kernel, Kernel) else self.kernel == "precomputed"
        tags.input_tags.pairwise = takes_matrix
        tags.input_tags.sparse = not takes_matrix
        return tags


def unstretched(solution: Solution) -> Array:
    """`solution.coef` without its stretch, so that a multiplier at its bound is C itself, as users test for."""
    return np.sign(solution.coef) * np.abs(solution.alpha)


def _count(X: Matrix) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)
