"""The samples that an estimator is given: checked by scikit-learn's conventions, and against the training data."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._util.arrays import Matrix
from .._util.frames import GivenSamples, with_columns
from ..core.data import Learns, TrainingData
from ..errors import InputError
from ..kernels.base import Kernel, require_same_shape
from .scaling import Scaling

ESTIMATOR_NAMES = {"classification": "SVMClassifier", "regression": "SVMRegressor", "one-class": "SVMOutlierDetector"}


class NotNumbers(InputError, TypeError):
    """scikit-learn's users expect a TypeError when X holds objects that are neither numbers nor text."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """The form of the training data. `X` is one blank sample, so that no more of them is kept than is needed."""

    kernel: Kernel
    feature_names: tuple[str, ...] | None
    X: Matrix
    scaling: Scaling | None

    @classmethod
    def of(cls, data: TrainingData, scaling: Scaling | None) -> "Inputs":
        """The form of these data, which `scaling` has been applied to."""
        shape = (1, *data.X.shape[1:])
        blank = sparse.csr_array(shape) if sparse.issparse(data.X) else np.zeros(shape)
        if data.X.dtype == object:
            cells = ["" if isinstance(cell, str) else 0.0 for cell in data.X[:1].flat]
            try:
                blank = data.kernel.check(np.array(cells, object).reshape(shape))
            except InputError:  # only certain texts will do, such as the names of a graph's nodes
                blank = data.X[:1].copy()
        return cls(data.kernel, data.feature_names, blank, scaling)

    @property
    def width(self) -> int:
        """The number of features. A sequence is one."""
        return self.X.shape[1] if self.X.ndim == 2 else 1

    def checked(self, X: GivenSamples, estimator: str) -> Matrix:
        """New samples in the training data's form, not yet scaled. `estimator` is the name to use in an error."""
        samples = self.kernel.check(with_columns(X, self.feature_names))
        if samples.ndim == self.X.ndim == 2 and samples.shape[1] != self.width:  # in scikit-learn's words
            raise InputError(
                f"X has {samples.shape[1]} features, but {estimator} is expecting {self.width} features as input"
            )
        require_same_shape(samples, self.X.shape[1:])
        return samples

    def scaled(self, samples: Matrix) -> Matrix:
        """Checked samples, standardised if the training data were."""
        return self.scaling(samples) if self.scaling else samples


def checked_data(
    X: GivenSamples,
    y: ArrayLike | None,
    kernel: Kernel,
    sample_weight: ArrayLike | None,
    learns: Learns = "classification",
) -> TrainingData:
    """The training data, or an `InputError` of the type and wording that scikit-learn fixes for a few faults."""
    needs_y = learns != "one-class"
    if needs_y and y is None:
        raise InputError(f"{ESTIMATOR_NAMES[learns]} requires y to be passed, but the target y is None")
    try:
        data = TrainingData.check(X, y, kernel, sample_weight, learns)
    except InputError as error:
        if str(error).startswith(("X must hold real numbers", "X has no features")):
            _raise_in_the_usual_words(X, error)
        raise
    if needs_y and np.asarray(y).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected. It is taken as one value for each row"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    return data


def _raise_in_the_usual_words(X: GivenSamples, error: InputError) -> None:
    from sklearn.utils.validation import check_array

    try:
        check_array(X, accept_sparse=True, dtype=np.float64)
    except TypeError as theirs:
        raise NotNumbers(str(error)) from theirs
    except ValueError as theirs:
        if str(theirs).startswith(("Complex", "Found array")):
            raise InputError(str(theirs).splitlines()[0]) from None
