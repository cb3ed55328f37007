"""A classifier with its multipliers and its certificate."""

import math
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Array, Matrix
from .._util.caching import cached_property
from .._util.display import Facts
from .._util.frames import GivenSamples, with_columns
from ..certificates.uniqueness import support_is_unique
from ..certificates.verdict import Verdict
from ..core.samples import Samples
from ..core.tolerances import BOUND_TOLERANCE, MARGIN_TOLERANCE
from ..formulations.base import Formulation
from ..formulations.derived import known_dual
from ..kernels.base import Kernel, require_same_shape
from ..kernels.features import FeatureKernel

if TYPE_CHECKING:
    import pandas as pd

    from ..certificates.exact.answer import ExactSolution
    from .kkt.report import KKT


class Solution(Facts):
    """f(x) = w·φ(x) + b, scaled so that the margin lies at yf = 1. Per-row values follow the input's order.

    A formulation of your own that defines `problem` keeps that problem's scale.

    Attributes
    ----------
    w, b : the classifier. `w` is None unless the kernel is linear in explicit features.
    b_interval : every optimal intercept, of which `b` is the middle.
    alpha : each row's multiplier, unsigned for a hinge.
    coef : each row's coefficient in w = Σ coefᵢφ(xᵢ), which is stretch·αᵢyᵢ.
    stretch : 1, or just over 1 so that no margin rounds to below 1, or 0 where w = 0.
    objective, margin, total_slack : the formulation's own objective, 1/‖w‖, and Σξ by weight.
    rho : where the printed problem has the margin, so that its w is rho·w: ν's ρ, ISLR's M, and otherwise 1.
    variables : for a problem of your own, the value of each of its cvxpy variables, by name.
    certificate, solver : the proof, and the name of the solver that was run.
    unaided : whether that solver reached the tolerance before any polish. `gap_before_finish` is the gap it reached.
    """

    def __init__(
        self, formulation: Formulation, samples: Samples, verdict: Verdict, solver: str, own: Verdict | None = None
    ) -> None:
        classifier = verdict.classifier
        self.data = samples.data
        self.formulation = formulation
        self.kernel = samples.data.kernel
        self.solver = solver
        self.certificate = verdict.certificate
        self.unaided = (own or verdict).accepted
        self.gap_before_finish = (own or verdict).error
        self.objective = verdict.objective
        self.variables = verdict.variables
        self.candidate = verdict.candidate  # in the solver's rows, to warm-start a neighbouring problem

        self.function = classifier.function()
        self.alpha = samples.map.spread(classifier.alpha)
        self.coef = samples.map.spread(classifier.coef)
        self.stretch = classifier.stretch
        self.w = classifier.w if isinstance(self.kernel, FeatureKernel) else None
        self.b = float(self.function.b)
        self.b_interval = tuple(self.b + (end - classifier.b) for end in classifier.intercepts)
        self.margin = 1 / math.sqrt(classifier.norm2) if classifier.norm2 > 0 else math.inf
        self._map = samples.map
        self._scores = classifier.scores + classifier.b

        point = verdict.point
        derived = known_dual(formulation)
        self.rho = 1.0 if point is None or derived is None else derived.primal_form.margin_level(point)
        self._pieces = None if point is None else point.dual.box.pieces
        self._residuals = None if point is None or derived is None else derived.primal_form.kkt_residuals(point)
        scale = 1.0 if point is None or samples.has_classes else point.dual.box.score_scale
        self._level = max(MARGIN_TOLERANCE * scale, 2 * self.certificate.kkt)  # within which a row is at a kink

    @property
    def classes(self) -> Array:
        """The two labels. The second is +1."""
        return self.data.classes

    @property
    def beta(self) -> Array | None:
        """w/‖w‖: the β of An Introduction to Statistical Learning, whose margin M is `margin`."""
        return None if self.w is None else self.w * (self.margin if self.margin < math.inf else 0.0)

    @property
    def beta_0(self) -> float:
        """b/‖w‖, which goes with `beta`."""
        return self.b * self.margin if self.b else 0.0

    @cached_property
    def support(self) -> Array:
        """The indices of the support vectors: the rows whose coefficient in w is not 0. Where w = 0, there are none."""
        return self.coef.nonzero()[0]

    @cached_property
    def support_is_unique(self) -> bool:
        """False if the rows on the margin are dependent, so that another optimal α may have another support."""
        if self._pieces is None or self._residuals is None or self.margin == math.inf:
            return True
        at_kink = (np.abs(self._residuals) <= self._level) & (self._pieces.ridge == 0)
        rows = np.isin(self._map.place, self._pieces.row[at_kink]).nonzero()[0]
        return support_is_unique(self.data, rows, self.formulation.intercept)

    @cached_property
    def scores(self) -> Array:
        """f(x) for each row."""
        scores = self._scores[self._map.place]
        absent = (self._map.place < 0).nonzero()[0]
        if len(absent):
            scores[absent] = self.function(self.data.X[absent])
        return scores

    @cached_property
    def margins(self) -> Array:
        """yf(x) for each row."""
        return self.data.signs * self.scores

    @property
    def slack(self) -> Array:
        """max(0, 1 − yf(x)) for each row."""
        return np.maximum(0, 1 - self.margins)

    @cached_property
    def total_slack(self) -> float:
        """Σξ, by weight."""
        return float(self.data.weights @ self.slack)

    @property
    def errors(self) -> int:
        """How many of the training rows, of those with any weight, are misclassified."""
        wrong = (self._scores[self._map.place] > 0) != (self.data.y == 1)
        return int(np.count_nonzero(wrong & (self._map.place >= 0)))

    def decision_function(self, X: GivenSamples) -> Array:
        """f(x) for each sample. It is positive for the label that sorts last."""
        return self.function(new_samples(self.data, X))

    def predict(self, X: GivenSamples) -> Array:
        """The label of each sample."""
        return self.classes[(self.decision_function(X) > 0).astype(int)]

    def exact(self) -> "ExactSolution":
        """The optimum as fractions, verified without rounding. A float is read as the decimal that it prints as."""
        from ..certificates.exact.solving import solve_exactly

        return solve_exactly(self.formulation, self.data, self.alpha, self.objective, self.certificate.tol)

    def kkt(self, *, tol: float | None = None, **candidate: ArrayLike) -> "KKT":
        """The Lagrangian L = objective + Σ multiplier·constraint, every multiplier, and each KKT condition's residual.

        The numbers are in the scale of the printed problem, and are fractions where those are exact.

        Parameters
        ----------
        tol : the residual that a condition may have, relative to the size of its terms. By default it is 1e-6, or
            for a certified solution that misses that, the square root of its certificate's tolerance.
        candidate : someone's answer, to check in place of this one: `w` or `alpha`, and any other variable or
            multiplier by name, such as `b`, `slack` or `mu`. Whatever is left out is chosen in its favour.

        Returns
        -------
        A `KKT`, which prints as text, has `to_latex()`, and is true if every condition holds.
        """
        from .kkt.checking import check

        return check(self, {name: value for name, value in candidate.items() if value is not None}, tol)

    def table(self) -> "pd.DataFrame":
        """A data frame with each row's label, α, margin yf(x), slack and KKT case."""
        import pandas as pd

        margins = self.margins
        on = np.abs(margins - 1) <= self._level
        cases = {
            "absent": self._map.place < 0,
            "on the margin": on & ~(self._at_limit() & (margins < 1 - MARGIN_TOLERANCE)),
            "outside the margin": margins > 1,
            "inside the margin": margins > 0,
        }
        case = np.select(list(cases.values()), list(cases), "misclassified")
        label = pd.Series(self.classes[self.data.y]).where(self.data.y >= 0)
        return pd.DataFrame({"label": label, "alpha": self.alpha, "margin": margins, "slack": self.slack, "case": case})

    def _at_limit(self) -> Array:
        """For each input row, whether its multiplier is as large as it may be."""
        if self._pieces is None:
            return np.zeros(len(self.alpha), bool)
        limits = np.bincount(self._pieces.row, np.maximum(self._pieces.upper, -self._pieces.lower))
        return self.alpha >= self._map.spread(np.minimum(limits, np.finfo(float).max)) * (1 - BOUND_TOLERANCE)

    def _geometry(self) -> dict[str, str]:
        return {"margin": f"{self.margin:.6g}"}

    def _shown(self, value: float, interval: tuple[float, ...]) -> str:
        low, high = interval
        return f"{value + 0.0:.6g}" + (
            f" (any in [{low + 0.0:.6g}, {high + 0.0:.6g}])" if high - low > self._level else ""
        )

    def _facts(self) -> dict[str, str]:
        w = {} if self.w is None else {"w": np.array2string(self.w + 0.0, precision=6, threshold=8, max_line_width=200)}
        by = self.solver
        if not self.unaided and self.certificate.optimal:
            by = f"the polish, after {self.solver} stopped at a gap of {self.gap_before_finish:.1e}"
        count = f"{len(self.support)} of {len(self.alpha)} rows" + ("" if self.support_is_unique else " (not unique)")
        return {
            "problem": f"{self.formulation!r} with {self.kernel!r}, by {by}",
            **w,
            "b": self._shown(self.b, self.b_interval),
            "objective": f"{self.objective:.10g}",
            **self._geometry(),
            "support": f"{count}, with a total slack of {self.total_slack:.6g}",
            "certificate": str(self.certificate),
        }


class Trained(Protocol):
    """What new samples are checked against."""

    @property
    def kernel(self) -> Kernel: ...

    @property
    def feature_names(self) -> tuple[str, ...] | None: ...

    @property
    def X(self) -> Matrix: ...


def new_samples(data: Trained, X: GivenSamples) -> Matrix:
    """Samples to classify, checked against the training data. A data frame's columns are matched by name."""
    samples = data.kernel.check(with_columns(X, data.feature_names))
    require_same_shape(samples, data.X.shape[1:])
    return samples
