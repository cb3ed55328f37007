"""The scikit-learn classifier."""

import copy
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from ..arrays import Array
from ..contract import Formulation
from ..formulations.penalised import Penalised
from ..kernels.base import Kernel
from ..kernels.numeric import RBF
from ..kernels.precomputed import Precomputed
from ..problem import Data
from ..solution import new_samples
from ..solvers.base import Solver
from .multiclass import Reduction
from .scaling import Scaling

DEFAULTS: dict[str, Any] = {"formulation": Penalised, "kernel": RBF}


class SVMClassifier(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        formulation: Formulation | None = None,
        kernel: Kernel | None = None,
        multiclass: str = "ovo",
        *,
        solver: str | Solver = "auto",
        tol: float = 1e-6,
        class_weight: dict[Any, float] | str | None = None,
        standardise: bool = False,
    ) -> None:
        self.formulation = formulation
        self.kernel = kernel
        self.multiclass = multiclass
        self.solver = solver
        self.tol = tol
        self.class_weight = class_weight
        self.standardise = standardise

    def set_params(self, **params: Any) -> Self:
        for name, default in DEFAULTS.items():
            if params.get(name, getattr(self, name)) is None and any(key.startswith(f"{name}__") for key in params):
                params[name] = default()
        return super().set_params(**params)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = Data.check(X, y, RBF() if self.kernel is None else self.kernel, sample_weight)
        self._scaling = Scaling.of(data.X, data.given_kernel, data.weights) if self.standardise else None
        if self._scaling:
            data = replace(data, X=self._scaling(data.X))
        if self.class_weight is not None:
            from sklearn.utils.class_weight import compute_sample_weight

            data = data.derived(weights=data.weights * compute_sample_weight(self.class_weight, data.classes[data.y]))
        formulation = Penalised() if self.formulation is None else copy.copy(self.formulation)
        self._reduction = Reduction(formulation, data, self.multiclass == "ovo", self.tol)
        self._functions, self.certificates_ = self._reduction.solve(self.solver)
        self._data, self.classes_ = data, data.classes
        return self

    def decision_function(self, X: Any) -> Array:
        samples = new_samples(self._data, X)
        return self._functions.scores(self._scaling(samples) if self._scaling else samples)

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = isinstance(self.kernel, Precomputed)
        return tags
