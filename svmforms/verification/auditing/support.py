"""Which rows of the training data are a model's support vectors."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..._util.arrays import Array, Matrix, dense
from ...data.model_files import KernelModel
from .problems import not_its_data, widened

FILE_DIGITS = 8  # LIBSVM writes a support vector's values with this many significant digits
SAME_VALUE = 1e-5  # of a feature's largest: a pipeline's `transform` may round in float32 otherwise than its fit did


def listed_rows(model: KernelModel, support: Array, X: Matrix, weights: Array, classes: Array | None) -> Array:
    """scikit-learn's `support_`, checked. It may count only the rows of positive weight, so that is tried too."""
    present = weights.nonzero()[0]
    readings = [present[support]] if support.max(initial=0) < len(present) < len(weights) else []
    for rows in [*readings, support]:
        if not len(wrong := np.flatnonzero(_differs(model, rows, X, classes) | (weights[rows] == 0))):
            return rows
    raise not_its_data(
        f"{len(wrong):,} of its {len(support):,} support vectors differ from their rows in features, label or weight, "
        f"such as row {support[wrong].min()}. The rows must be in the same order, and scaled in the same way"
    )


def _differs(model: KernelModel, rows: Array, X: Matrix, classes: Array | None) -> Array:
    wrong = np.zeros(len(rows), bool) if classes is None else classes[rows] != _classes(model)
    if model.vectors.shape[0]:  # a precomputed kernel leaves none
        vectors = sparse.csr_array(model.vectors) if sparse.issparse(X) else dense(model.vectors)
        limits = SAME_VALUE * dense(abs(vectors).max(axis=0)).ravel()
        changes = sparse.coo_array(X[rows] - vectors)
        wrong[changes.row[np.abs(changes.data) > limits[changes.col]]] = True
    return wrong


def _classes(model: KernelModel) -> Array:
    return np.repeat(np.arange(len(model.counts)), model.counts)


def found_rows(model: KernelModel, X: Matrix, classes: Array | None, targets: Array | None) -> Array:
    """The row of each support vector in a file, found by its values, so that the rows may be in any order.

    Rows of a regression can have the same features and different targets. A larger coefficient goes with a larger one.
    """
    n = X.shape[0]
    if model.kernel == "precomputed":
        serials = dense(model.vectors[:, :1]).ravel().astype(int)
        if serials.max(initial=0) > n:
            raise not_its_data(f"a support vector has the serial number {serials.max():,}, but there are {n:,} rows")
        return listed_rows(replace(model, vectors=np.zeros((0, 0))), serials - 1, X, np.ones(n), classes)
    twins = defaultdict(list)
    keys = list(_keys(_as_written(X), np.zeros(n, int) if classes is None else classes))
    for row in range(n) if targets is None else targets.argsort(kind="stable"):
        twins[keys[row]].append(row)
    wanted = list(_keys(_as_written(widened(model.vectors, 1)), _classes(model)))
    rows = np.full(len(wanted), -1)
    for at in np.argsort(-np.abs(model.coef[0]), kind="stable"):
        if left := twins[wanted[at]]:
            rows[at] = left.pop(-1 if targets is not None and model.coef[0, at] > 0 else 0)
    if (rows < 0).any():
        raise not_its_data(
            f"{np.count_nonzero(rows < 0):,} of its {len(rows):,} support vectors are not among the rows with their "
            "label. If it was fitted to a scaled file, give that one"
        )
    return rows


def _as_written(X: Matrix) -> Matrix:
    """X, rounded as a model file has it."""
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    values, places = np.unique(X.data, return_inverse=True)
    X.data = np.array([f"{value:.{FILE_DIGITS}g}" for value in values.tolist()], float)[places]
    return X


def _keys(X: Matrix, classes: Array) -> Iterator[tuple[int, bytes, bytes]]:
    indices = X.indices.astype(np.int64)
    for label, start, end in zip(classes.tolist(), X.indptr[:-1].tolist(), X.indptr[1:].tolist(), strict=True):
        yield label, indices[start:end].tobytes(), X.data[start:end].tobytes()
