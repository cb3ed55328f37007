"""`audit`: read a fitted model, check that these are its data, and certify each of its problems."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from ..._util.arrays import Array, Matrix, as_floats, as_matrix, dense
from ..._util.frames import GivenSamples
from ..._util.parameters import require_number
from ...data.model_files import KernelModel, LinearModel, read_model
from ...errors import InputError
from ...kernels.base import Kernel, require_same_shape
from ...kernels.named import named_kernel
from ...kernels.precomputed import Precomputed
from .estimators import Unwrapped
from .kernel_models import KernelProblems
from .linear_models import LinearProblems
from .problems import Training, classes_of, not_its_data, widened, with_bias
from .result import Audit
from .support import found_rows, listed_rows

Model = KernelModel | LinearModel

IF_TRUSTED = (
    "Check the rows, their weights and the settings. If they are right, the solver stopped very early, and "
    "trust_data=True (--trust-data) gives the gap"
)


def audit(
    model: BaseEstimator | str | os.PathLike[str] | Model,
    X: GivenSamples,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-6,
    C: float | None = None,
    nu: float | None = None,
    epsilon: float | None = None,
    class_weight: Mapping[object, float] | None = None,
    fit_tol: float | None = None,
    trust_data: bool = False,
    assume_definite: bool = False,
) -> Audit:
    """Prove how far from optimal a fitted model is: gap = (its objective − a lower bound on the optimum) / the larger.

    A kernel model's own multipliers give the bound, so nothing is solved. A linear model has none, and is solved for.

    Parameters
    ----------
    model : the path of a LIBSVM or LIBLINEAR model file, or a fitted estimator of `sklearn.svm` or `svmforms.svm`,
        which may be inside a pipeline or a search over parameters.
    X, y, sample_weight : what it was fitted to.
    tol : the gap within which it counts as optimal.
    C, nu, epsilon, class_weight : for a file, which does not hold them, the options -c, -n, -p and -w of its training.
        Those left out are read off a LIBSVM model's multipliers, and are LIBLINEAR's defaults for one of its models.
    fit_tol : likewise its option -e, by which the data are checked more closely.
    trust_data : give the gap even if it is more than the solver's rule for stopping could have left on these data.
    assume_definite : take your word that a precomputed kernel is positive semi-definite, which is slow to prove.

    Returns
    -------
    An `Audit`, with the largest `gap`, a `table` of the problems, and the `differences` that the gap makes.

    Raises
    ------
    InputError : if the model cannot have been fitted to these data with these settings.
    """
    require_number("tol", tol)
    if fit_tol is not None:
        require_number("fit_tol", fit_tol)
    weights = None if sample_weight is None else np.asarray(sample_weight)
    given = Training(C, nu, epsilon, class_weight, weights, fit_tol)
    if isinstance(model, str | os.PathLike):
        model = read_model(model)
    source, samples = _from_file(model, X, given) if isinstance(model, Model) else _from_estimator(model, X, y, given)
    problems = source.problems(samples, y)
    if assume_definite and isinstance(problems, KernelProblems) and problems.kernel.takes_matrix:
        problems.kernel = Precomputed(assume_definite=True)
        problems.notes.append("The kernel matrix is taken to be positive semi-definite, on your word.")
    fitted = problems.fitted()
    if source.estimator and getattr(source.estimator.svm, "break_ties", False):
        fitted = replace(fitted, rule="votes with ties broken")
    if source.training.tol == math.inf:
        fitted.notes.append("The fit ran out of iterations, so its gap cannot show whether these are its data.")
    certificates = []
    for problem in fitted.problems:
        certificates.append(problem.certificate(tol))
        if not trust_data and (evidence := problems.unexplained(problem, certificates[-1])):
            raise not_its_data(" ".join([f"in {problem.name}, {evidence}.", *fitted.notes, IF_TRUSTED]))
    return Audit(certificates, fitted, source.prepared)


@dataclass(frozen=True, eq=False)
class _Source:
    """A model, with what its samples need. `reference` has the training samples, if its kernel is a function."""

    model: Model
    training: Training
    shape: tuple[int, ...]  # of one sample, before any bias
    estimator: Unwrapped | None = None
    reference: "GivenSamples | None" = None

    def kernel(self) -> Kernel:
        assert isinstance(self.model, KernelModel)
        settings = {"gamma": 1.0, "coef0": 0.0, "degree": 1} | self.model.settings
        own = self.estimator and self.estimator.kernel
        return own or named_kernel(self.model.kernel, settings["gamma"], settings["coef0"], int(settings["degree"]))

    def checked(self, X: GivenSamples) -> Matrix:
        """Samples that have passed any pipeline, as the problems take them."""
        if self.estimator and self.reference is not None:
            X = self.estimator.svm.kernel(X, self.reference)
        samples = self.kernel().check(X) if isinstance(self.model, KernelModel) else as_matrix(X)
        if self.estimator is None:
            samples = widened(samples, self.shape[0])
        return samples

    def prepared(self, X: GivenSamples) -> Matrix:
        """New samples, as the problems take them."""
        samples = self.checked(self.estimator.transformed(X) if self.estimator else X)
        if self.estimator is None and isinstance(self.model, LinearModel) and sparse.issparse(samples):
            samples = samples[:, : self.shape[0]]  # as LIBLINEAR does with features that it never saw
        require_same_shape(samples, self.shape)
        return with_bias(samples, getattr(self.model, "bias", -1))

    def problems(self, X: Matrix, y: ArrayLike | None) -> KernelProblems | LinearProblems:
        model = self.model
        weights = self.training.weights(X.shape[0])
        given = None if learnt_by(model) == "one-class" else _column(y, X.shape[0])
        classes = None if given is None or not len(model.labels) else classes_of(given, model.labels, weights)
        targets = None if given is None or classes is not None else as_floats(given, "y")
        y = targets if classes is None else classes
        if isinstance(model, LinearModel):
            return LinearProblems(model, self.training, with_bias(X, model.bias), y, weights)
        if self.estimator is None:
            support = found_rows(model, X, classes, targets)
        else:
            support = listed_rows(model, self.estimator.svm.support_[self.estimator.order], X, weights, classes)
        return KernelProblems(model, self.kernel(), self.training, X, y, weights, support)


def learnt_by(model: Model) -> str:
    """As a formulation's `learns`."""
    name = model.svm_type if isinstance(model, KernelModel) else model.solver_type
    return "classification" if len(model.labels) else "regression" if "svr" in name.lower() else "one-class"


def _column(y: ArrayLike | None, n: int) -> Array:
    if y is None:
        raise InputError("give y too: the labels or targets that the model was fitted to")
    column = np.asarray(y)
    if column.shape not in ((n,), (n, 1)):
        raise InputError(f"y has shape {column.shape}, but X has {n} rows")
    return column.ravel()


def _from_file(model: Model, X: GivenSamples, training: Training) -> tuple[_Source, Matrix]:
    name = model.svm_type if isinstance(model, KernelModel) else model.solver_type
    learns = learnt_by(model)
    takes = {
        "C": learns != "one-class" and name != "nu_svc",
        "nu": learns == "one-class" or name.startswith("nu_"),
        "epsilon": learns == "regression" and name != "nu_svr",
        "class_weight": learns == "classification" and name != "nu_svc",
    }
    for setting, applies in takes.items():
        if (value := getattr(training, setting)) is not None and not applies:
            raise InputError(f"{setting} does not apply to a model of type {name}")
        if value is not None and setting != "class_weight":
            require_number(setting, value, zero=setting == "epsilon")
    samples = as_matrix(X)
    if isinstance(model, KernelModel):
        samples = dense(samples) if model.kernel == "precomputed" else samples
        return _Source(model, training, samples.shape[1:]), samples
    width = model.w.shape[1] - (model.bias >= 0)
    samples = widened(samples, width)
    if samples.shape[1] > width and not abs(samples[:, width:]).sum():
        samples = samples[:, :width]
    if samples.shape[1] != width:
        raise not_its_data(f"it has {width:,} features, and the data have {samples.shape[1]:,}")
    return _Source(model, training, (width,)), samples


def _from_estimator(model: object, X: GivenSamples, y: ArrayLike | None, given: Training) -> tuple[_Source, Matrix]:
    estimator = Unwrapped.of(model)
    X = estimator.transformed(X)
    shape = X.shape if hasattr(X, "shape") else (len(X),)  # type: ignore[arg-type]
    estimator.require_shape(shape)
    numbers = estimator.model(shape[0])
    training = estimator.training(_column(y, shape[0]) if len(numbers.labels) else None, given)
    is_function = callable(getattr(estimator.svm, "kernel", None)) and estimator.kernel is None
    source = _Source(numbers, training, (), estimator, X if is_function else None)
    samples = source.checked(X)
    estimator.require_shape(shape if is_function else samples.shape)
    return replace(source, shape=samples.shape[1:]), samples
