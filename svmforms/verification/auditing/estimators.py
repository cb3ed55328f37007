"""scikit-learn's fitted estimators, and ours that are spelt as they are, read as the models of LIBSVM and LIBLINEAR."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import compute_class_weight

from ..._util.arrays import Array, dense
from ..._util.frames import GivenSamples, with_columns
from ...data.model_files import KernelModel, LinearModel
from ...errors import InputError, Unsupported
from ...kernels.base import Kernel
from .problems import Training, classes_of, not_its_data

SVM_TYPES = {"SVC": "c_svc", "NuSVC": "nu_svc", "SVR": "epsilon_svr", "NuSVR": "nu_svr", "OneClassSVM": "one_class"}
LINEAR = ("LinearSVC", "LinearSVR")

Step = Callable[[GivenSamples], GivenSamples]


@dataclass(frozen=True, eq=False)
class Unwrapped:
    """The SVM inside an estimator, the name of its class in scikit-learn, and the `steps` that samples pass first."""

    svm: BaseEstimator
    kind: str
    steps: tuple[Step, ...]

    @classmethod
    def of(cls, model: object, steps: tuple[Step, ...] = ()) -> "Unwrapped":
        """Look inside pipelines and searches over parameters."""
        if isinstance(model, Pipeline):
            inner = cls.of(model[-1], steps)
            own = [step.transform for _, step in model.steps[:-1] if step not in (None, "passthrough")]
            return replace(inner, steps=(*steps, *own, *inner.steps[len(steps) :]))
        if hasattr(model, "best_estimator_"):
            return cls.of(model.best_estimator_, steps)
        name = type(model).__name__
        kinds = [kind.__name__ for kind in type(model).__mro__ if kind.__name__ in (*SVM_TYPES, *LINEAR)]
        if not kinds or not isinstance(model, BaseEstimator):
            advice = f"give a model file's path, or one of {', '.join([*SVM_TYPES, *LINEAR])}"
            if hasattr(model, "certificates_"):
                advice = "it already holds its own proofs, in `certificates_`"
            elif hasattr(model, "estimators_"):
                advice = "audit each of its `estimators_`, with the rows and labels that that one was fitted to"
            raise Unsupported(f"cannot audit a {name}: {advice}")
        if not hasattr(model, "intercept_"):
            raise InputError(f"this {name} is not fitted yet: call fit first")
        names = getattr(model, "feature_names_in_", None)
        return cls(model, kinds[0], steps if names is None else (*steps, partial(with_columns, wanted=tuple(names))))

    @property
    def kernel(self) -> Kernel | None:
        """The kernel, if one of our estimators was given it as an object."""
        return self.svm._kernel if isinstance(getattr(self.svm, "kernel", None), Kernel) else None

    def transformed(self, X: GivenSamples) -> GivenSamples:
        """The samples as the SVM gets them."""
        for step in self.steps:
            try:
                X = step(X)
            except (ValueError, KeyError) as error:
                raise InputError(f"the model does not take these samples: {error}") from error
        return X

    def require_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse training data of another shape than the model's."""
        fitted = tuple(getattr(self.svm, "shape_fit_", None) or (shape[0], self.svm.n_features_in_))
        if shape[: len(fitted)] != fitted[: len(shape)]:
            raise not_its_data(f"it was fitted to samples of shape {fitted}, and these have {shape}")

    def model(self, n: int) -> KernelModel | LinearModel:
        """The fitted numbers. There were `n` training rows."""
        return self._linear_model(n) if self.kind in LINEAR else self._kernel_model()

    @property
    def order(self) -> Array:
        """Of the support vectors, by class. Intel's extension lists those of two classes by row, with mixed signs."""
        is_positive = dense(self.svm.dual_coef_)[0] > 0
        is_mixed = len(getattr(self.svm, "classes_", ())) == 2 and np.count_nonzero(np.diff(is_positive)) > 1
        return np.argsort(is_positive & is_mixed, kind="stable")

    def _kernel_model(self) -> KernelModel:
        svm = self.svm
        labels = getattr(svm, "classes_", np.zeros(0))
        sign = -1 if len(labels) == 2 else 1  # with two classes, scikit-learn turns LIBSVM's function round
        is_named = isinstance(svm.kernel, str)
        settings = {"gamma": svm._gamma, "coef0": svm.coef0, "degree": svm.degree} if is_named else {}
        counts = svm.n_support_ if len(labels) else np.array([len(svm.support_)])
        vectors = svm.support_vectors_[self.order] if is_named and svm.kernel != "precomputed" else np.zeros((0, 0))
        functions = sign * dense(svm.dual_coef_)[:, self.order], -sign * svm.intercept_
        name = svm.kernel if is_named else "precomputed"
        return KernelModel(SVM_TYPES[self.kind], name, settings, labels, counts, *functions, vectors)

    def _linear_model(self, n: int) -> LinearModel:
        svm = self.svm
        w = np.atleast_2d(dense(svm.coef_))
        bias = float(svm.intercept_scaling) if svm.fit_intercept else -1.0
        if svm.fit_intercept:
            w = np.column_stack([w, svm.intercept_ / bias])
        loss = "L2LOSS" if svm.loss.startswith("squared") else "L1LOSS"
        penalty = getattr(svm, "penalty", "l2").upper()
        solver = f"{penalty}R_{loss}_{self.kind[-3:]}"
        prefers_dual = n < svm.n_features_in_ if svm.dual == "auto" else svm.dual
        if loss == "L1LOSS" or (prefers_dual and penalty == "L2"):
            solver += "_DUAL"
        labels = getattr(svm, "classes_", np.zeros(0))
        if getattr(svm, "multi_class", None) == "crammer_singer":
            solver = "MCSVM_CS"
            w = np.vstack([w, -w]) / 2 if len(labels) == 2 else w  # it keeps only the two functions' difference
        return LinearModel(solver, labels[::-1] if len(labels) == 2 else labels, bias, w)

    def training(self, y: Array | None, given: Training) -> Training:
        """The estimator's own settings, with the `given` sample weights."""
        svm = self.svm
        if stray := [name for name in ("C", "nu", "epsilon", "class_weight") if getattr(given, name) is not None]:
            raise InputError(f"{stray[0]} is for a model file: this {self.kind} has its own settings")
        if given.tol is not None:
            raise InputError(f"fit_tol is for a model file: this {self.kind} has its own tol")
        factors = getattr(svm, "class_weight_", [])
        if self.kind == "LinearSVC" and y is not None:
            weights = given.weights(len(y))
            classes_of(y, svm.classes_, weights)
            balanced_by = {"sample_weight": weights} if svm.class_weight == "balanced" and _balances_weights() else {}
            factors = compute_class_weight(svm.class_weight, classes=svm.classes_, y=y, **balanced_by)
        class_weight = None if y is None else dict(zip(svm.classes_.tolist(), factors, strict=True))
        ran_out = np.max(svm.n_iter_) >= svm.max_iter if self.kind in LINEAR else svm.fit_status_
        settings = {name: getattr(svm, name, None) for name in ("C", "nu", "epsilon")}
        return replace(given, **settings, class_weight=class_weight, tol=math.inf if ran_out else svm.tol)


def _balances_weights() -> bool:
    """Whether this version of scikit-learn balances the classes by their sample weights, and not by their counts."""
    return "sample_weight" in inspect.signature(compute_class_weight).parameters
