"""`SVC` and `NuSVC`: one two-class problem for each pair of classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d, compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._util.arrays import Array
from .._util.frames import GivenSamples
from ..certificates.certificate import Certificate
from ..core.candidate import Candidate
from ..core.data import TrainingData
from ..core.samples import Samples
from ..errors import InputError
from ..formulations.base import Formulation
from ..formulations.classification.hard_margin import HardMargin
from ..formulations.classification.nu import Nu
from ..formulations.classification.penalised import Penalised
from ..learning.batches import Settled, Sides
from ..learning.calibration import Calibration, log_probabilities
from ..learning.held_out import held_out_leads, levelling_of
from ..learning.multiclass import Reduction, Scheme
from ..learning.scoring import Functions, in_blocks
from ..learning.weights import Narrowed
from ..solution import Solution
from .base import BaseSVM, unstretched
from .effort import Effort

# Our Gaussian kernel levels off near 1e-261 where LIBSVM's underflows to 0. Far from every support vector, the sign of
# what those values sum to must not cast a vote. This is above any such sum, and far below a margin's rounding.
NO_VOTE = 1e-200


class _Pairs(Reduction):
    """The pairs of classes, solved by an `Effort`. `multipliers` has each row's αy against each class."""

    def __init__(self, scheme: Scheme, data: TrainingData, effort: Effort) -> None:
        super().__init__(scheme, data)
        self.effort = effort
        self.multipliers = np.zeros((len(data.y), len(data.classes)))
        self.spent: dict[Sides, tuple[int, Certificate]] = {}

    def solve(self, narrowed: Narrowed, starts: Iterator[Solution]) -> tuple[Functions, list[Certificate]]:
        """The effort is told of the pairs in their order, whichever finished first."""
        solved = super().solve(narrowed, starts)
        for sides in self.problems:
            self.effort.record(*self.spent[sides])
        return solved

    def _settled(self, data: TrainingData) -> dict[Sides, Settled]:
        settled = super()._settled(data) if self.effort.limit is None else {}
        for sides, answer in settled.items():
            self._keep(sides, answer.rows, answer.coef, answer.steps, answer.certificate)
        return settled

    def _solution(self, sides: Sides, samples: Samples, start: Candidate | None) -> Solution:
        solution, steps = self.effort.attempt(self.scheme.formulation, samples)
        self._keep(sides, solution.support, unstretched(solution)[solution.support], steps, solution.certificate)
        return solution

    def _keep(self, sides: Sides, rows: Array, coef: Array, steps: int, certificate: Certificate) -> None:
        negative, positive = sides
        assert negative is not None  # which stands for all the other classes
        self.multipliers[rows, np.where(self.data.y[rows] == positive, negative, positive)] = coef
        self.spent[sides] = steps, certificate

    def dual_coef(self, support: Array) -> Array:
        """αy, with a column for each of these rows and a row for each class but its own."""
        is_rival = self.data.y[support, None] != np.arange(len(self.data.classes))
        return self.multipliers[support][is_rival].reshape(len(support), len(self.data.classes) - 1).T


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSVC(ClassifierMixin, BaseSVM):
    """A classifier, less its formulation."""

    probability: bool | str = False
    class_weight: dict[object, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: int | np.random.RandomState | None = None

    def _formulation(self) -> Formulation:
        raise NotImplementedError

    def _weighted(self, data: TrainingData) -> TrainingData:
        """The data with `class_weight_` applied."""
        raise NotImplementedError

    def _wants_probabilities(self) -> bool:
        """scikit-learn 1.9 spells its default "deprecated", which `get_params` may carry over."""
        return bool(self.probability) and self.probability != "deprecated"

    def fit(self, X: GivenSamples, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve and certify the problem of each pair of classes, and return the classifier."""
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise InputError(f'decision_function_shape must be "ovr" or "ovo", not {self.decision_function_shape!r}')
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        data = self._training_data(X, labels, sample_weight, "classification")
        effort = self._effort(data)
        given = np.unique(labels)
        self.class_weight_ = compute_class_weight(self.class_weight, classes=given, y=labels)
        self.class_weight_ = self.class_weight_[given.searchsorted(data.classes)]
        data = self._weighted(data)
        scheme = Scheme("ovo", self._formulation(), "auto", effort.tol)
        pairs = _Pairs(scheme, data, effort)
        functions, _ = pairs.solve(Narrowed(data), iter(()))
        self._calibration = None
        if self._wants_probabilities():
            levelling = levelling_of(data, functions)
            rows, leads = held_out_leads(scheme, data, functions, levelling, None)
            self._calibration = Calibration.of(leads, data.y[rows], data.weights[rows], levelling)
        self._functions = functions
        self.classes_ = data.classes
        self.n_support_ = functions.counts.astype(np.int32)
        self.n_iter_ = np.array(effort.steps)
        self.intercept_ = self._sign * functions.b
        w = None if functions.w is None else self._sign * functions.w.T
        self._keep(data, effort, functions.support, self._sign * pairs.dual_coef(functions.support), w)
        return self

    @property
    def _sign(self) -> int:
        """Our functions are positive for the later class. scikit-learn's are for the earlier, unless there are two."""
        return 1 if len(self.classes_) == 2 else -1

    def _values(self, X: GivenSamples) -> Array:
        samples = self._new_samples(X)
        values = in_blocks(self._functions, samples, len(self.intercept_))
        values[np.abs(values) < NO_VOTE] = 0
        return values

    def decision_function(self, X: GivenSamples) -> Array:
        """For two classes, one score, positive for the second. Otherwise a column for each class, or pair if "ovo"."""
        values = self._values(X)
        if self.decision_function_shape == "ovo" and len(self.classes_) > 2:
            return self._sign * values
        return self._functions.scores(values)

    def predict(self, X: GivenSamples) -> Array:
        """The class that wins most pairs. A tie goes to the first or, with `break_ties`, to the greatest score."""
        check_is_fitted(self, "support_")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError('break_ties must be False with decision_function_shape="ovo", which scores no class')
        values = self._values(X)
        if self.break_ties and len(self.classes_) > 2:
            return self.classes_[self._functions.scores(values).argmax(axis=1)]
        later_wins = values >= 0  # LIBSVM gives a value of 0 to the later class
        if len(self.classes_) == 2:
            return self.classes_[later_wins[:, 0].astype(int)]
        wins = np.rint(self._functions.scores(later_wins.astype(float)))  # less the fraction that settles ties
        return self.classes_[wins.argmax(axis=1)]

    @available_if(_wants_probabilities)
    def predict_proba(self, X: GivenSamples) -> Array:
        """The probability of each of `classes_`, in columns, calibrated as `SVMClassifier` does it."""
        return np.exp(self.predict_log_proba(X))

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: GivenSamples) -> Array:
        """The logarithm of `predict_proba`."""
        values = self._values(X)
        if self._calibration is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False: fit again")
        return log_probabilities(self._calibration(self._functions.leads(self._calibration.levelling(values))))


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(BaseSVC):
    """`Penalised(C)` for each pair of classes, spelt as `sklearn.svm.SVC`.

    Parameters
    ----------
    C : the penalty on each unit of slack. Infinity is `HardMargin`.
    kernel : "rbf", "linear", "poly", "sigmoid", "precomputed", a function of two sets of samples, or a `Kernel`.
    degree, gamma, coef0 : the named kernel's settings. gamma is a number, "scale" or "auto".
    tol : the relative duality gap to prove, if that is less than 1e-6.
    max_iter : the most SMO steps for each problem, or -1. Running out gives a `ConvergenceWarning` with the gap.
    cache_size : megabytes for kernel columns.
    verbose : whether to print the certificates.
    class_weight : a dict of factors on C, or "balanced".
    probability : whether to calibrate `predict_proba`, by five more fits.
    decision_function_shape, break_ties : see `decision_function` and `predict`.
    shrinking, random_state : these have no effect. Shrinking is always safe, and the folds are always the same.

    Attributes
    ----------
    certificates_ : the proof for each pair of classes. `fit_status_` is 0 exactly when all are optimal.
    n_iter_ : each pair's SMO steps. The polish and the interior-point solver take none.
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, coef_, intercept_, shape_fit_ :
        as in scikit-learn.
    """

    C: float = 1.0

    def _formulation(self) -> Formulation:
        return HardMargin() if math.inf == self.C else Penalised(self.C)

    def _weighted(self, data: TrainingData) -> TrainingData:
        if not (np.isfinite(self.class_weight_) & (self.class_weight_ > 0)).all():
            raise InputError(f"each class_weight must be a positive number, and they are {self.class_weight_}")
        return data.derived(weights=data.weights * self.class_weight_[data.y])


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(BaseSVC):
    """`Nu(nu)` for each pair of classes, spelt as `sklearn.svm.NuSVC`. The rest is as for `SVC`.

    Parameters
    ----------
    nu : at most this share of a pair's rows are margin errors, and at least this share are support vectors.
    class_weight : as in scikit-learn, it sets `class_weight_` and does not change the fit. Use `sample_weight`.
    """

    nu: float = 0.5

    def _formulation(self) -> Formulation:
        return Nu(self.nu)

    def _weighted(self, data: TrainingData) -> TrainingData:
        return data
