"""A fitted model as the problems that it was meant to solve, each with the model's answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy import sparse

from ..._util.arrays import Array, Matrix, as_floats, take
from ..._util.caching import cached_property
from ...certificates.certificate import Certificate
from ...certifying import certify
from ...data.records import listing
from ...errors import InputError, NotCertified, Unsupported
from ...formulations.base import Formulation
from ...kernels.base import Gram, Kernel
from ...solution import Solution
from ...solving import solve

OPTIMUM_TOL = 1e-9  # so that the optimum's own error is far below that of any model that is not called optimal

# How functions make a prediction: pairs of classes vote, the greatest score wins, a sign marks outliers, or it is f(x).
Rule = Literal["votes", "votes with ties broken", "greatest", "sign", "value"]


@dataclass(frozen=True)
class Training:
    """What is known of how a model was fitted. A file leaves most of it out, and each of those is then None."""

    C: float | None = None
    nu: float | None = None
    epsilon: float | None = None
    class_weight: Mapping[object, float] | None = None
    sample_weight: Array | None = None
    tol: float | None = None  # the solver's own stopping tolerance, which is infinite if it ran out of iterations

    def weights(self, n: int) -> Array:
        """Each row's. As in LIBSVM, a row of negative weight is absent."""
        weights = np.ones(n) if self.sample_weight is None else as_floats(self.sample_weight, "sample_weight")
        if weights.shape != (n,):
            raise InputError(f"sample_weight has shape {weights.shape}, but X has {n} rows")
        return np.maximum(weights, 0)

    def factors(self, labels: Array) -> Array:
        """Each class's factor on C."""
        given = self.class_weight or {}
        if strays := [label for label in given if label not in labels.tolist()]:
            raise InputError(
                f"class_weight has {listing(strays)}, but the model's labels are {listing(labels.tolist())}"
            )
        return as_floats([given.get(label, 1.0) for label in labels.tolist()], "class_weight")


@dataclass(frozen=True, eq=False)
class Problem:
    """One problem, on some `rows` of X, with the model's answer in our scale: α and b, or else w and b.

    `y`, `weights` and `alpha` have an entry for each of the rows. A classifier's y is ±1.
    """

    name: str
    formulation: Formulation
    kernel: Kernel
    X: Matrix
    rows: Array
    y: Array | None
    weights: Array
    alpha: Array | None = None
    w: Array | None = None
    b: float | None = None

    def certificate(self, tol: float) -> Certificate:
        """The proof for the model's answer, with its worst row as a row of X. If it has no α, the optimum's serves."""
        alpha = self.optimum.alpha if self.alpha is None else self.alpha
        answer = {"alpha": alpha, "w": self.w, "b": self.b, "kernel": self.kernel, "sample_weight": self.weights}
        try:
            found = certify(self.formulation, self.samples(), self.y, tol=tol, **answer)  # type: ignore[arg-type]
        except InputError as error:
            if "not positive semi-definite" not in str(error):
                raise
            cause = str(error).partition(". ")[0]
            raise Unsupported(f"in {self.name}, {cause}. The problem is then not convex, and has no gap") from None
        return replace(found, worst_row=int(self.rows[found.worst_row]))

    def samples(self) -> Matrix:
        """The problem's own part of X."""
        return self._seen(take(self.X, self.rows))

    def gram(self) -> Gram:
        """The kernel's matrix on those samples."""
        return self.kernel.uncentred_gram(self.samples(), np.arange(len(self.rows)))

    def _seen(self, X: Matrix) -> Matrix:
        """Of a precomputed kernel, only the columns of the problem's own rows."""
        return X[:, self.rows] if self.kernel.takes_matrix and len(self.rows) < X.shape[1] else X

    @cached_property
    def optimum(self) -> Solution:
        """Our own certified solution, at the usual tolerance if a tighter one cannot be proved."""
        given = self.formulation, self.samples(), self.y
        try:
            return solve(*given, kernel=self.kernel, sample_weight=self.weights, tol=OPTIMUM_TOL)
        except NotCertified:
            return solve(*given, kernel=self.kernel, sample_weight=self.weights)

    def scores(self, X: Matrix) -> Array:
        """The model's f(x) for each sample."""
        if self.alpha is None:
            return X @ self.w + (self.b or 0.0)
        coef = self.alpha * self.y if self.formulation.learns == "classification" else self.alpha
        return self.gram().function(coef, self.b or 0.0)(self._seen(X))

    def optimal_scores(self, X: Matrix) -> Array:
        """The optimum's f(x). Where several intercepts are optimal, it has the one nearest to the model's."""
        optimum = self.optimum
        low, high = optimum.b_interval
        shift = 0.0 if self.b is None else min(max(self.b, low), high) - optimum.b
        return optimum.function(self._seen(X)) + shift


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model's problems, and the `rule` by which their functions choose among `labels`.

    `bias` is the value of a feature that the model adds to each sample, or −1. `notes` has what had to be assumed.
    """

    problems: list[Problem]
    labels: Array
    rule: Rule
    bias: float = -1.0
    notes: list[str] = field(default_factory=list)


def not_its_data(evidence: str) -> InputError:
    """The error for samples or settings with which the model cannot have been fitted."""
    return InputError(f"these are not the data and settings that the model was fitted with: {evidence}")


def classes_of(y: Array, labels: Array, weights: Array) -> Array:
    """Each row's place among the model's labels. A row of no weight may have another label, and its place is −1."""
    places = {label: at for at, label in enumerate(labels.tolist())}
    classes = np.array([places.get(label, -1) for label in y.tolist()])
    if set(classes[weights > 0].tolist()) != set(places.values()):
        found = list(dict.fromkeys(y[weights > 0].tolist()))
        raise not_its_data(f"its labels are {listing(labels.tolist())}, and the data's are {listing(found)}")
    return classes


def widened(X: Matrix, width: int) -> Matrix:
    """X with columns of 0 added, if it has fewer than this. A LIBSVM file does not show how many it has."""
    if not sparse.issparse(X) or X.shape[1] >= width:
        return X
    return sparse.csr_matrix((X.data, X.indices, X.indptr), (X.shape[0], width))


def with_bias(X: Matrix, bias: float) -> Matrix:
    """X with a last column of this value, unless it is negative. That is how LIBLINEAR gets a penalised intercept."""
    if bias < 0:
        return X
    column = np.full((X.shape[0], 1), bias)
    return sparse.hstack([X, column], format="csr") if sparse.issparse(X) else np.hstack([X, column])
