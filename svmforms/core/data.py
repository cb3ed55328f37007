"""The user's training data, checked."""

from dataclasses import dataclass, replace
from numbers import Number
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._util.arrays import Array, Matrix, as_floats
from .._util.caching import cached_property
from .._util.frames import GivenSamples, column_names
from ..errors import InputError
from ..kernels.base import Kernel
from ..kernels.composite import as_kernel
from ..kernels.features import Linear

Learns = Literal["classification", "regression", "one-class"]

LARGEST_TARGET = 1e150  # so that the objective, which has their squares, is still a float64
MOST_COPIED = 2**20  # entries of X: a copy of this many takes about a millisecond
WHOLE_IN_FLOAT64 = 2**53  # every whole number below this is a float
MOST_EXACT_ROWS = 200  # that `exact()` takes: with more, its fractions are too long to be of use


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Every input row. `y` indexes `classes`, which are the labels with some weight, in sorted order.

    Where there are no classes, `y` holds the regression's targets, or zeros for one class. The `unrounded` fields
    hold the numbers as they were given, if any is not a float, such as 1/3.
    """

    X: Matrix
    y: Array
    weights: Array
    classes: Array
    given_kernel: Kernel
    feature_names: tuple[str, ...] | None
    unrounded_X: Array | None = None
    unrounded_weights: Array | None = None
    unrounded_y: Array | None = None

    @classmethod
    def check(
        cls,
        X: GivenSamples,
        y: ArrayLike | None,
        kernel: Kernel | None = None,
        sample_weight: ArrayLike | None = None,
        learns: Learns = "classification",
    ) -> "TrainingData":
        names = column_names(X)
        kernel = Linear() if kernel is None else as_kernel(kernel, names)
        if not isinstance(kernel, Kernel):
            raise InputError(f"kernel must be a kernel object, such as Linear() or RBF(gamma=0.5), not {kernel!r}")
        checked = kernel.check(X)
        n = checked.shape[0]
        if n == 0:
            raise InputError("X has no rows")
        is_read_again = not kernel.takes_matrix or n <= MOST_EXACT_ROWS  # by a solution's `exact` or its plots
        if is_read_again and checked.size <= MOST_COPIED:  # so that later changes to X reach neither
            checked = checked.copy()
        weights = _weights(sample_weight, n)
        unrounded = _unrounded(X, checked), _unrounded(sample_weight, weights)
        if learns == "one-class":
            return cls(checked, np.zeros(n), weights, np.zeros(0), kernel, names, *unrounded)
        if y is None:
            raise InputError(f"{learns} needs y, with a {'number' if learns == 'regression' else 'label'} for each row")
        if learns == "regression":
            targets = _targets(y, n)
            return cls(checked, targets, weights, np.zeros(0), kernel, names, *unrounded, _unrounded(y, targets))
        classes, index = _labels(y, weights)
        return cls(checked, index, weights, classes, kernel, names, *unrounded)

    @cached_property
    def kernel(self) -> Kernel:
        """The kernel, fitted to these rows."""
        return self.given_kernel.fitted(self.X, self.weights)

    def derived(self, **changes: Array) -> "TrainingData":
        """The same samples and fitted kernel with other labels or weights, as for one pair of classes or one fold."""
        data = replace(self, **changes)  # type: ignore[arg-type]
        data.__dict__["kernel"] = self.kernel
        return data

    def require_two_classes(self) -> None:
        if len(self.classes) > 2:
            shown = ", ".join(map(repr, self.classes[:5].tolist())) + (", ..." if len(self.classes) > 5 else "")
            raise InputError(f"y has {len(self.classes)} classes ({shown}): choose two, or use SVMClassifier")

    @property
    def signs(self) -> Array:
        """+1 for the label that sorts last, and −1 for the other. With no classes, it is 1 throughout."""
        return np.where(self.y == 1, 1.0, -1.0) if len(self.classes) else np.ones(len(self.y))

    @property
    def targets(self) -> Array:
        return self.signs if len(self.classes) else self.y


def _unrounded(given: object, rounded: Matrix) -> Array | None:
    """The given numbers themselves, if they are not floats and there are few enough for `exact()`."""
    if given is None or rounded.shape[0] > MOST_EXACT_ROWS or not isinstance(rounded, np.ndarray):
        return None
    if rounded.dtype != float or sparse.issparse(given) or np.asarray(given).dtype.kind not in "Oiu":
        return None
    if np.asarray(given).dtype != object and np.abs(rounded).max() < WHOLE_IN_FLOAT64:
        return None
    numbers = np.array(given, object).reshape(rounded.shape)
    return numbers if all(isinstance(number, Number) for number in numbers.flat) else None


def _targets(y: ArrayLike, n: int) -> Array:
    if np.asarray(y).dtype.kind in "US" or (
        np.asarray(y).dtype == object and any(isinstance(one, str) for one in np.ravel(y))
    ):
        raise InputError(f"y holds text, such as {str(np.ravel(y)[0])!r}, but a regression's targets must be numbers")
    targets = as_floats(y, "y").copy()
    targets = targets[:, 0] if targets.shape[1:] == (1,) else targets
    if targets.shape != (n,):
        raise InputError(f"y has shape {targets.shape}, but X has {n} rows: give one target for each")
    if not np.abs(targets).max() < LARGEST_TARGET:
        raise InputError("the targets' squares overflow float64: scale them")
    return targets


def _weights(sample_weight: ArrayLike | None, n: int) -> Array:
    if sample_weight is None:
        return np.ones(n)
    weights = as_floats(sample_weight, "sample_weight").copy()
    if weights.shape != (n,):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {n} rows")
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative at row {weights.argmin()}: {weights.min()}")
    if not weights.any():
        raise InputError("every sample_weight is zero")
    return weights


def _distinct(values: Array) -> Array:
    """`np.unique`, in a quarter of its time."""
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def _labels(y: ArrayLike, weights: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them: −1 for a label that no weighted row has."""
    try:
        labels = np.asarray(y)
        if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
            np.unique(np.asarray(y, dtype=object))  # NumPy would turn a NaN or a number among words into a word
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
        missing = labels != labels
        if labels.dtype.kind in "fO":
            missing |= np.isinf(labels) if labels.dtype.kind == "f" else np.equal(labels, np.array(None))
        is_sound = labels.shape == weights.shape and not np.count_nonzero(missing)
        classes = _distinct(labels[weights > 0]) if is_sound else labels
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold labels of one kind, with none missing: {error}") from None
    if labels.shape != weights.shape:
        raise InputError(f"y has shape {labels.shape}, but X has {len(weights)} rows: give one label for each")
    if not is_sound:
        raise InputError(f"y holds {labels[missing][0]} at row {missing.argmax()}: a label cannot be NaN or infinite")
    if len(classes) < 2:
        some = "" if weights.all() else " with a positive weight"
        raise InputError(f"y has only one class{some} ({classes.tolist()[0]!r}), and a classifier needs two")
    index = np.minimum(classes.searchsorted(labels), len(classes) - 1)
    return classes, np.where(classes[index] == labels, index, -1)
