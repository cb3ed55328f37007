"""What the three scikit-learn estimators share: their settings, their fitted attributes, and warm starts."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import ClassVar, Self

from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._util.arrays import Array, Matrix
from .._util.interrupts import time_limited
from .._util.parameters import require_number
from ..core.data import TrainingData
from ..errors import InputError
from ..formulations.base import Formulation
from ..kernels.base import Kernel
from ..kernels.features import FeatureKernel, Linear
from ..kernels.numeric import RBF
from ..solution import Solution
from .inputs import ESTIMATOR_NAMES
from .predictors import Predictor
from .scaling import Scaling

TRAINING_STATE = ("_data", "_given_X", "_reduction", "_solution")  # these hold the training rows, so are not pickled


class SVMEstimator(Predictor, BaseEstimator):
    """A model whose every problem is proved optimal. A subclass says what it `learns`, and its usual formulation."""

    _usual: ClassVar[type[Formulation]]

    formulation: Formulation | None
    kernel: Kernel | None
    standardise: bool
    time_limit: float | None
    warm_start: bool

    _data: TrainingData | None = None
    _given_X: Matrix | None = None  # before any standardising

    def set_params(self, **params: object) -> Self:
        """A nested name such as `formulation__C` also reaches a formulation or kernel that was left at its default."""
        for name, default in {"formulation": self._usual, "kernel": RBF}.items():
            if any(key.startswith(f"{name}__") for key in params):
                given = params.get(name, getattr(self, name))
                params[name] = default() if given is None else copy.copy(given)  # the user's own object may be shared
        return super().set_params(**params)

    def _chosen_formulation(self) -> Formulation:
        formulation = self._usual() if self.formulation is None else copy.copy(self.formulation)
        learns = getattr(formulation, "learns", self.learns)  # the solve refuses what is no formulation at all
        if learns != self.learns:
            raise InputError(
                f"{formulation!r} is a {learns} formulation: use {ESTIMATOR_NAMES[learns]}, not {type(self).__name__}"
            )
        return formulation

    def _chosen_kernel(self) -> Kernel:
        return RBF() if self.kernel is None else self.kernel

    def _time_limited(self) -> AbstractContextManager[None]:
        if self.time_limit is not None:
            require_number("time_limit", self.time_limit, infinite=True)
        return time_limited(self.time_limit)

    def _standardised(self, data: TrainingData) -> tuple[TrainingData, Scaling | None]:
        if not self.standardise:
            return data, None
        scaling = Scaling.of(data.X, data.given_kernel, data.weights)
        return replace(data, X=scaling(data.X), unrounded_X=None), scaling

    def _rescaled(
        self, earlier: Iterable[Solution], given: TrainingData, scaling: Scaling | None
    ) -> Iterator[Solution]:
        """The last fit's solutions, with their rows scaled as the `given` ones are, so that a start can match them.

        There are none if the samples have changed their form.
        """
        old = self._given_X
        if old is None or (old.dtype, old.shape[1:]) != (given.X.dtype, given.X.shape[1:]):
            return
        X = scaling(old) if scaling else old
        for start in map(copy.copy, earlier):
            start.data = replace(start.data, X=X)
            yield start

    @property
    def coef_(self) -> Matrix:
        """w, with a row for each function. It is a CSR array if it would be large and mostly zeros."""
        w = self._fitted.w
        if w is None or not isinstance(self.kernel_, FeatureKernel):
            raise AttributeError(f"coef_ exists for a linear kernel, not for {self.kernel_!r}")
        return w.T.tocsr(copy=True) if sparse.issparse(w) else w.T.copy()

    @property
    def intercept_(self) -> Array:
        """b, for each function."""
        return self._fitted.b.copy()

    @property
    def unscaled_coef_(self) -> Matrix:
        """`coef_` in the units of X: each function is X @ unscaled_coef_.T + unscaled_intercept_."""
        return self._unscaled()[0]

    @property
    def unscaled_intercept_(self) -> Array:
        """The intercepts that go with `unscaled_coef_`."""
        return self._unscaled()[1]

    def _unscaled(self) -> tuple[Matrix, Array]:
        if type(self.kernel_) is not Linear:
            raise AttributeError(f"only Linear() has weights in the units of X, and the kernel is {self.kernel_!r}")
        scaling = self._inputs.scaling
        return scaling.undone(self.coef_, self.intercept_) if scaling else (self.coef_, self.intercept_)

    @property
    def dual_coef_(self) -> Array:
        """Each support vector's coefficient, which for a classifier is αᵢyᵢ, in columns."""
        return self._fitted.coef.T.copy()

    @property
    def support_(self) -> Array:
        """The support vectors' rows in the training data, grouped by class if there are classes."""
        return self._fitted.support.copy()

    @property
    def support_vectors_(self) -> Matrix:
        """The samples at `support_`, standardised if the training data were."""
        if self._fitted.samples is not None:
            return self._fitted.samples.copy()
        if self._data is None:
            raise AttributeError(
                "a model with explicit weights drops its support vectors when pickled or saved: see support_"
            )
        return self._data.X[self.support_]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name not in TRAINING_STATE}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = isinstance(self.kernel, Kernel) and self.kernel.takes_matrix
        return tags
