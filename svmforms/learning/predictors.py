"""The part of each estimator that predicts. It needs no scikit-learn, which takes longer to import than all else."""

from typing import ClassVar

import numpy as np

from .._util.arrays import Array, Matrix, all_finite
from .._util.frames import GivenSamples, are_positions
from ..certificates.certificate import Certificate
from ..core.data import Learns
from ..data.records import Schema
from ..errors import InputError
from ..kernels.base import Kernel
from .calibration import Calibration
from .inputs import Inputs
from .scoring import Functions, in_blocks


class Predictor:
    """Fitted functions, and the form of the samples that they take."""

    learns: ClassVar[Learns]
    _numbers: ClassVar[tuple[str, ...]] = ()  # the names of the fitted numbers that are kept beside the functions

    certificates_: list[Certificate]
    schema_: Schema | None  # how `svmforms fit` read its file

    def predict(self, X: GivenSamples) -> Array:
        """A prediction for each sample."""
        raise NotImplementedError

    def _keep(self, inputs: Inputs, functions: Functions, certificates: list[Certificate]) -> None:
        self.certificates_ = certificates
        self.schema_ = None
        self._inputs = inputs
        self._functions = functions

    def _scored(self, X: GivenSamples) -> Array:
        self._require_fitted()
        samples = self._inputs.checked(X, type(self).__name__)
        scaling = self._inputs.scaling
        width = len(self._functions.b) + (len(scaling.mean) if scaling and scaling.centres else 0)
        return in_blocks(self._block_scores, samples, width)

    def _block_scores(self, samples: Matrix) -> Array:
        values = self._functions(self._inputs.scaled(samples))
        if not all_finite(values):
            raise InputError("a score overflows float64: X is far out of the training data's range")
        return self._scores(values)

    def _scores(self, values: Array) -> Array:
        """The scores that the functions' values stand for."""
        return values[:, 0]

    def _require_fitted(self) -> None:
        if "certificates_" not in self.__dict__:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    @property
    def _fitted(self) -> Functions:
        self._require_fitted()
        return self._functions

    @property
    def kernel_(self) -> Kernel:
        """The kernel, with what it learnt from the data."""
        return self._fitted.kernel

    @property
    def n_features_in_(self) -> int:
        """The number of features that it was fitted to."""
        self._require_fitted()
        return self._inputs.width

    @property
    def feature_names_in_(self) -> Array:
        """The training frame's column labels, as text."""
        self._require_fitted()
        names = self._inputs.feature_names
        if names is None or are_positions(names):
            raise AttributeError("feature_names_in_ exists only after fitting to a data frame with named columns")
        return np.array(names, object)


class ClassPredictor(Predictor):
    """What `SVMClassifier` predicts with."""

    learns = "classification"

    classes_: Array
    _calibration: Calibration | None

    def decision_function(self, X: GivenSamples) -> Array:
        """A score for each class, the greatest of which is predicted. Two classes have one, positive for the second."""
        return self._scored(X)

    def _scores(self, values: Array) -> Array:
        if self._calibration is None:
            return self._functions.scores(values)
        return self._calibration(self._functions.leads(self._calibration.levelling(values)))

    def predict(self, X: GivenSamples) -> Array:
        """A label for each sample: that of its greatest score."""
        return self.labels_of(self.decision_function(X))

    def labels_of(self, scores: Array) -> Array:
        """The labels that these values of `decision_function` stand for. A tie goes to the one that sorts first."""
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


class TargetPredictor(Predictor):
    """What `SVMRegressor` predicts with."""

    learns = "regression"
    _numbers = ("epsilon_",)

    def predict(self, X: GivenSamples) -> Array:
        """f(x) for each sample."""
        return self._scored(X)


class OutlierPredictor(Predictor):
    """What `SVMOutlierDetector` predicts with."""

    learns = "one-class"
    _numbers = ("offset_",)

    def decision_function(self, X: GivenSamples) -> Array:
        """`score_samples` less `offset_`, which is negative for an outlier."""
        return self._scored(X)

    def predict(self, X: GivenSamples) -> Array:
        """+1 for an inlier, which a sample on the boundary is, and −1 for an outlier."""
        return self.labels_of(self.decision_function(X))

    def labels_of(self, scores: Array) -> Array:
        """The predictions that these values of `decision_function` stand for."""
        return np.where(scores >= 0, 1, -1)


PREDICTORS = {kind.learns: kind for kind in (ClassPredictor, TargetPredictor, OutlierPredictor)}
