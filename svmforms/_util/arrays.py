"""Users' numbers as float64 arrays, or an error that says what is wrong with them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError

Array = NDArray[Any]  # of numbers, labels or strings
Matrix = Any  # a dense array or a CSR matrix, which SciPy gives no types for
EPSILON = float(np.finfo(np.float64).eps)
UNIT_ROUNDOFF = EPSILON / 2  # the largest relative error of one operation in float64
MEDIAN_ROWS = 16  # enough to outvote a few far values, and quick to sort
BLAS_ALONE = 8000  # entries of a matrix, up to which OpenBLAS multiplies it by a vector on one thread
BIRTHDAYS = 8  # times √n rows hold 8² × a tenth of the pairs of equal rows, which is six
FAR_MEAN = 100  # interquartile ranges from the median, at which the mean would cost the other rows two digits


def as_floats(values: object, name: str) -> Array:
    """The values as a finite float64 array of any shape, or an `InputError` that calls them `name`."""
    try:
        filled = np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else values
        array = np.asarray(filled)
        if array.dtype.kind in "cMm":
            raise TypeError(f"{array.dtype} data is not supported")
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        dtypes = getattr(values, "dtypes", {}) if hasattr(values, "select_dtypes") else {}  # of a pandas frame
        texts = [column for column, dtype in dtypes.items() if dtype.kind not in "biuf"]
        advice = f". Encode the column {texts[0]!r}, as with pandas.get_dummies, or leave it out" if texts else ""
        raise InputError(f"{name} must hold real numbers, in rows of equal length: {error}{advice}") from None
    if not all_finite(array):
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise _not_finite(name, np.atleast_1d(array)[tuple(place)], *place[:2])
    return array


def as_matrix(X: object, name: str = "X") -> Matrix:
    """A finite float64 matrix with one row for each sample. Sparse input stays sparse. Errors call it `name`."""
    matrix: Matrix = X if sparse.issparse(X) else as_floats(X, name)
    if matrix.ndim != 2:
        raise InputError(
            f"{name} must have one row for each sample, but its shape is {matrix.shape}. "
            "Reshape your data: .reshape(-1, 1) for one feature, or .reshape(1, -1) for one sample"
        )
    if matrix.shape[1] == 0:
        raise InputError(f"{name} has no features: its shape is {matrix.shape}")
    if sparse.issparse(matrix):
        matrix = matrix if matrix.format == "csr" else matrix.tocsr()
        if matrix.dtype.kind == "c":
            raise InputError(f"{name} must hold real numbers: complex data is not supported")
        if not (matrix.dtype == np.float64 and matrix.has_canonical_format):
            matrix = matrix.astype(np.float64, copy=True)
            matrix.sum_duplicates()
        if not all_finite(matrix.data):
            at = np.flatnonzero(~np.isfinite(matrix.data))[0]
            row = np.searchsorted(matrix.indptr, at, "right") - 1
            raise _not_finite(name, matrix.data[at], row, matrix.indices[at])
    return matrix


def all_finite(array: Array) -> bool:
    return np.count_nonzero(np.isfinite(array)) == array.size


def _not_finite(name: str, value: float, *place: int | np.integer) -> InputError:
    where = ", ".join(f"{axis} {index}" for axis, index in zip(("row", "column"), place, strict=False))
    return InputError(f"{name} holds {'NaN' if np.isnan(value) else 'infinity'} at {where} (counting from 0)")


def dense(X: Matrix) -> Array:
    """X as an array: X itself if it is one."""
    return X if isinstance(X, np.ndarray) else X.toarray()


def take(X: Matrix, rows: Array) -> Matrix:
    """The given rows, which are in rising order: X itself when they are all of them."""
    return X if len(rows) == X.shape[0] else X[rows]


def squared_norms(X: Matrix) -> Array:
    """‖x‖² for each row."""
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->i", X, X)
    sums = np.add.reduceat(np.append(X.data * X.data, 0.0), X.indptr[:-1])
    return np.where(np.diff(X.indptr) > 0, sums, 0.0)


def mean_row(X: Matrix, shares: Array | None = None) -> Array:
    """The rows' mean, by these shares if any. It is not left to BLAS, whose threads would spin on and hinder ours."""
    shares = np.full(X.shape[0], 1 / X.shape[0]) if shares is None else shares
    return np.einsum("i,ij->j", shares, X) if isinstance(X, np.ndarray) and X.size > BLAS_ALONE else shares @ X


def centre_of(X: Array) -> Array:
    """Each column's mean, or its median among a few rows if far values have drawn the mean away from the rest.

    The centre of a constant column is exactly its value.
    """
    n = len(X)
    few = X[:: 1 + n // MEDIAN_ROWS]
    centre = mean_row(X)
    above = (few > centre).sum(axis=0, dtype=np.uint8)
    lopsided = (np.minimum(above, len(few) - above) <= len(few) // 4).nonzero()[0]  # the mean is outside the quartiles
    if len(lopsided):
        ordered = np.sort(few[:, lopsided], axis=0)
        last = len(few) - 1
        quarter = len(few) // 4
        median = ordered[last // 2]
        is_near = np.abs(centre[lopsided] - median) < FAR_MEAN * (ordered[last - quarter] - ordered[quarter])
        centre[lopsided] = np.where(is_near, centre[lopsided], median)
    return centre


def centred(X: Matrix) -> tuple[Matrix, Array]:
    """X − origin, rounded once, and the origin: the centre of each column that has no zeros to keep sparse."""
    if isinstance(X, np.ndarray):
        origin = centre_of(X)
        return X - origin, origin
    origin = np.zeros(X.shape[1])
    shortest = np.diff(X.indptr).argmin()
    full = X.indices[X.indptr[shortest] : X.indptr[shortest + 1]]
    for row in range(0, X.shape[0], 1 + X.shape[0] // MEDIAN_ROWS):  # which usually leaves none to count
        full = np.intersect1d(full, X.indices[X.indptr[row] : X.indptr[row + 1]]) if len(full) else full
    if len(full):
        full = full[np.bincount(X.indices)[full] == X.shape[0]]
    if len(full):
        origin[full] = centre_of(X[:, full].toarray())
        X = sparse.csr_array((X.data - origin[X.indices], X.indices, X.indptr), X.shape)
    return X, origin


@lru_cache(maxsize=4)
def _random(size: int) -> Array:
    """Numbers from 1 to 2, which are the same every time. Making a generator takes as long as a small fit's steps."""
    return np.random.default_rng(0).uniform(1, 2, size)


def repeats_rows(X: Matrix, rows: Array) -> bool:
    """Whether a sample of these rows has two that look equal. If a tenth of the rows repeat, it nearly always has."""
    n = len(rows)
    draws = _random(int(BIRTHDAYS * n**0.5)) - 1
    chosen = np.zeros(n, bool)
    chosen[(draws * n).astype(int)] = True
    keys = np.sort(fingerprints(X[rows[chosen]]))
    return bool((keys[1:] == keys[:-1]).any())


def fingerprints(X: Matrix) -> Array:
    """One number for each row, which depends on its content alone."""
    direction = _random(X.shape[1])
    return np.einsum("ij,j->i", X, direction) if isinstance(X, np.ndarray) else X @ direction


def twins(X: Matrix, labels: Array | None = None) -> Array:
    """For each row, the index of one row that stands for all those equal to it, in label too if any are given."""
    key = fingerprints(X)
    if labels is not None:
        key = np.where(labels > 0, key, np.pi - key)
    order = np.argsort(key)
    fresh = np.append(True, key[order[1:]] != key[order[:-1]])
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(fresh))[np.cumsum(fresh) - 1]
    suspects = np.flatnonzero(first != np.arange(len(key)))
    differ = np.asarray((X[suspects] != X[first[suspects]]).sum(axis=1)).ravel() > 0
    if labels is not None:
        differ |= labels[suspects] != labels[first[suspects]]
    first[suspects[differ]] = suspects[differ]  # equal keys by chance
    return first
