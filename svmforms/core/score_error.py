"""How far rounding can move a classifier's scores, from the sizes of its terms alone."""

import numpy as np

from .._util.arrays import Array, Matrix
from .._util.balls import UNDERFLOW, rounding_of
from .._util.reductions import greatest
from ..kernels.base import Gram

LOOSE = 1e3  # margins: a ‖φ‖‖w‖ this large suggests features of very different sizes, which are then worth a pass


def lengths(gram: Gram) -> Array:
    """A bound on ‖φ(xᵢ)‖ for each row, from the Gram matrix's origin."""
    if gram.features is None:
        return gram.rounding.sizes
    width = gram.features.shape[1]
    centred = np.sqrt(gram.diagonal + width * UNDERFLOW) * (1 + rounding_of(width) + gram.feature_error)
    return centred + gram.feature_error * norm_of(gram.origin) if gram.feature_error else centred


def norm_of(vector: Array) -> float:
    """A bound on the Euclidean norm."""
    return (float(vector @ vector) + len(vector) * UNDERFLOW) ** 0.5 * (1 + rounding_of(len(vector)))


def terms_in_a_score(features: Matrix, origin: Array) -> int:
    if isinstance(features, np.ndarray):
        return features.shape[1]
    return int(np.diff(features.indptr).max() + np.count_nonzero(origin))


def hyperplane_error(gram: Gram, row_lengths: Array, w: Array) -> tuple[Array, float]:
    """A bound for each row, and the factor on |b| to add to it.

    The certificate forms (φ − origin)·w + b, and the classifier φ·w + (b − origin·w). Each of those three products is
    within γ·Σ|terms| of its exact value, and Cauchy and Schwarz bound that sum without a pass over the data.
    """
    rounding = 2 * rounding_of(terms_in_a_score(gram.features, gram.origin) + 2)
    terms = row_lengths * norm_of(w)
    if greatest(terms) > LOOSE:
        terms = abs(gram.features) @ np.abs(w) + len(w) * UNDERFLOW
    offset = float(np.abs(gram.origin) @ np.abs(w))
    return (terms + 2 * offset) * (rounding + 2 * gram.feature_error), rounding


def score_error(gram: Gram, coef: Array, w: Array | None) -> Array:
    """The bound that the certificate will try first, less the intercept's share."""
    if gram.features is None:
        return gram.times_error(coef)
    return hyperplane_error(gram, lengths(gram), gram.features.T @ coef if w is None else w)[0]


def diagonal_error(gram: Gram) -> Array:
    """A bound on the error of each ‖φ(xᵢ)‖², from the Gram matrix's origin."""
    sizes = lengths(gram)
    if gram.features is None:
        return (2 * gram.rounding.relative + rounding_of(2)) * sizes**2 + gram.indefiniteness
    moved = gram.feature_error * (sizes + norm_of(gram.origin))
    return rounding_of(terms_in_a_score(gram.features, gram.origin) + 3) * sizes**2 + 3 * moved * (sizes + moved)
