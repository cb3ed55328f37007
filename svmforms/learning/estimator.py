"""The scikit-learn classifier."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from .._util.arrays import Array
from .._util.frames import GivenSamples
from ..core.data import TrainingData
from ..formulations.base import Formulation
from ..formulations.classification.penalised import Penalised
from ..kernels.base import Kernel
from ..solution import Solution
from ..solvers.base import Solver
from .base import SVMEstimator
from .calibration import Calibration, log_probabilities
from .classes import ClassWeight, class_factors, labelled_data
from .groups import group_names
from .held_out import held_out_leads, levelling_of
from .inputs import Inputs
from .multiclass import Reduction, Scheme
from .predictors import ClassPredictor
from .scaling import Scaling


class SVMClassifier(ClassifierMixin, ClassPredictor, SVMEstimator):
    """A support vector classifier whose every problem is proved optimal. With no arguments, it is `SVC()`'s problem.

    Parameters
    ----------
    formulation : any formulation; `Penalised(C=1)` unless given.
    kernel : any kernel; `RBF()` unless given.
    multiclass : "ovo" (one against one), "ovr" (one against the rest), "crammer-singer" or "weston-watkins".
    solver, tol : as for `solve`.
    class_weight : "balanced", or a dict from label to a factor on its rows' weights.
    standardise : give each numeric feature mean 0 and variance 1, as measured on the training data.
    probability : calibrate the scores by cross-validation. The labels then follow the probabilities.
    time_limit : seconds for the whole fit, which then ends in `NotCertified`, with the unfinished problem's solution.
    warm_start : start each two-class problem from the last fit's solution, as after adding rows or changing C.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_, coef_, intercept_, support_, n_support_, support_vectors_, dual_coef_ :
        as in `SVC`, except that a pair's function is always positive for the class that sorts last.
    unscaled_coef_, unscaled_intercept_ : a linear kernel's functions in the units of X, with or without `standardise`.
    kernel_ : the kernel, with what it learnt from the data.
    certificates_, solutions_ : one for each problem. The solutions hold the training data, so are not pickled or saved.
    """

    _usual = Penalised

    _reduction: Reduction | None = None
    __metadata_request__fit: ClassVar = {"groups": False}  # so that groups meant for a splitter are not an error

    def __init__(
        self,
        formulation: Formulation | None = None,
        kernel: Kernel | None = None,
        multiclass: str = "ovo",
        *,
        solver: str | Solver = "auto",
        tol: float = 1e-6,
        class_weight: ClassWeight | None = None,
        standardise: bool = False,
        probability: bool = False,
        time_limit: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.formulation = formulation
        self.kernel = kernel
        self.multiclass = multiclass
        self.solver = solver
        self.tol = tol
        self.class_weight = class_weight
        self.standardise = standardise
        self.probability = probability
        self.time_limit = time_limit
        self.warm_start = warm_start

    def fit(
        self,
        X: GivenSamples,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Solve and certify every problem, and return the classifier.

        Parameters
        ----------
        X, y : the samples, in a form that the kernel takes, and a label for each.
        sample_weight : 2 is a repeated row, and 0 an absent one. A class with no weight is not among `classes_`.
        groups : for `probability`, a group for each row, which the folds keep whole. By default, X's repeated ids.
        """
        scheme = Scheme(self.multiclass, self._chosen_formulation(), self.solver, self.tol)
        with self._time_limited():
            given, factors = self._checked(X, y, sample_weight)
            data, scaling = self._standardised(given)
            if factors is not None:  # the scaling and the kernel's own settings follow only the sample weights
                data = data.derived(weights=data.weights * factors[data.y])
            names = group_names(X, groups, len(data.y)) if self.probability else None
            functions, certificates, reduction = scheme.fit(data, self._starts(given, scaling))
            calibration = None
            if self.probability:
                levelling = levelling_of(data, functions)
                rows, leads = held_out_leads(scheme, data, functions, levelling, names)
                calibration = Calibration.of(leads, data.y[rows], data.weights[rows], levelling)
        self._keep(Inputs.of(data, scaling), functions, certificates)
        self.classes_ = data.classes
        self._calibration = calibration
        self._data = data
        self._given_X = given.X
        self._reduction = reduction
        return self

    def _checked(
        self, X: GivenSamples, y: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[TrainingData, Array | None]:
        """The data, less any class whose weight is 0, and each remaining class's weight."""
        kernel = self._chosen_kernel()
        data = labelled_data(X, y, kernel, sample_weight)
        factors = None if self.class_weight is None else class_factors(self.class_weight, data)
        if factors is not None and not factors.all():
            data = TrainingData.check(X, y, kernel, data.weights * (factors > 0)[data.y])
            factors = factors[factors > 0]
        return data, factors

    def _starts(self, given: TrainingData, scaling: Scaling | None) -> Iterator[Solution]:
        """For a warm start, the last fit's solutions, if it had the same two-class problems."""
        last = self._reduction
        if not (self.warm_start and last and last.scheme.name == self.multiclass):
            return iter(())
        if last.data.classes.tolist() != given.classes.tolist():
            return iter(())
        return self._rescaled(last.rebuilt(), given, scaling)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: GivenSamples) -> Array:
        """The probability of each of `classes_`, in columns."""
        return np.exp(self.predict_log_proba(X))

    @available_if(lambda self: self.probability)
    def predict_log_proba(self, X: GivenSamples) -> Array:
        """The logarithm of `predict_proba`. It is finite even where the probability rounds to 0."""
        scores = self.decision_function(X)
        if self._calibration is None:
            raise NotFittedError("this SVMClassifier was fitted with probability=False: fit it again")
        return log_probabilities(scores)

    @property
    def solutions_(self) -> list[Solution]:
        """The solution of each two-class problem, in the order of the functions."""
        self._require_fitted()
        if self._reduction is None:
            raise AttributeError(
                "solutions_ exist for ovo and ovr, and do not outlast pickling or saving: see certificates_"
            )
        return self._reduction.solutions

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        return self._fitted.counts.copy()
