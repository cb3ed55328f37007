"""Support vector regression in which the tube's width is a variable."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.balls import Ball, ball, dot
from ..._util.parameters import require_number, require_share
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...core.pieces import UnitLoss, middle, quantile
from ...core.samples import Samples
from ...core.search import Balance, Search
from ..derived import DerivedFormulation
from ..points import DualPoint, PrimalPoint
from ..statement import Program, Statement
from ..variables import ConditionedVariables, Variables

if TYPE_CHECKING:
    import cvxpy as cp

NARROW = 0.01  # of the targets' spread. The search is over ε plus this, so that ε = 0 is an ordinary point of it


@dataclass
class NuSVR(DerivedFormulation):
    """minimise ½‖w‖² + C(νnε + Σξ) subject to |yᵢ − f(xᵢ)| ≤ ε + ξᵢ, ξ ≥ 0 and ε ≥ 0, as LIBSVM scales it.

    The ε that it finds is `solution.epsilon`.

    Parameters
    ----------
    C : the penalty on each unit by which a target lies outside the tube.
    nu : while ε > 0, at most this share of the rows lie outside the tube, and at least this share are support vectors.
    """

    C: float = 1.0
    nu: float = 0.5

    learns = "regression"
    power = 2
    statement = Statement(
        Program("minimise ½‖w‖² + C(νnε + Σξᵢ)", ("|yᵢ − f(xᵢ)| ≤ ε + ξᵢ", "ξᵢ ≥ 0", "ε ≥ 0")),
        Program("maximise yᵀβ − ½βᵀKβ", ("−C ≤ βᵢ ≤ C", "Σβᵢ = 0", "Σ|βᵢ| ≤ Cνn")),
        "Schölkopf, Smola, Williamson and Bartlett (2000); LIBSVM's ν-SVR",
    )

    def problem(self, model: Variables) -> "cp.Problem":
        import cvxpy as cp

        epsilon = cp.Variable(name="epsilon")
        loss = float(self.nu) * model.weights.sum() * epsilon + model.weights @ model.slack
        edge = epsilon + model.slack
        constraints = [model.residuals <= edge, -model.residuals <= edge, model.slack >= 0, epsilon >= 0]
        return cp.Problem(cp.Minimize(cp.sum_squares(model.w) / 2 + float(self.C) * loss), constraints)

    def read(self, model: ConditionedVariables, solved: "cp.Problem") -> Candidate:
        above, below = map(model.multipliers, solved.constraints[:2])
        return model.candidate(above - below, model.w.value)

    def standard_form(self, samples: Samples) -> BoxDual | Search | None:
        return _TubeSearch(self, samples)

    def box(self, samples: Samples, alpha: Array) -> BoxDual:
        """The two edges' pieces, with no room between them: the bounds add ε themselves."""
        return BoxDual.of(samples, UnitLoss.tube(self.C, 0))

    def edges(self, samples: Samples, residuals: Array) -> tuple[tuple[float, float], tuple[float, float]]:
        """Every best place for the tube's lower edge, b − ε, and its upper: each has a weight of νn/2 beyond it."""
        beyond = float(self.nu) * samples.size / 2
        residuals = residuals[: len(samples)]
        return quantile(residuals, samples.weights, beyond), quantile(residuals, samples.weights, samples.size - beyond)

    def intercepts(self, dual: DualPoint, scores: Array, residuals: Array) -> tuple[float, float]:
        lower, upper = self.edges(dual.samples, residuals)
        return (lower[0] + upper[0]) / 2, (lower[1] + upper[1]) / 2

    def tube(self, point: PrimalPoint) -> tuple[float, float]:
        """Every best ε for this w and b."""
        samples = point.dual.samples
        distances = np.abs(point.residuals[: len(samples)])
        low, high = quantile(distances, samples.weights, (1 - float(self.nu)) * samples.size)
        return max(0.0, low), high

    def kkt_residuals(self, point: PrimalPoint) -> Array:
        return _from_edges(point, middle(*self.tube(point)))

    def primal(self, point: PrimalPoint) -> Ball:
        epsilon = middle(*self.tube(point))
        error = point.error + EPSILON * np.abs(point.residuals)
        outside = replace(point, residuals=_from_edges(point, epsilon), error=error).cost
        return point.norm2 / 2 + self._allowance(point.dual.samples) * epsilon + outside

    def dual(self, point: DualPoint) -> Ball:
        """A row's two pieces share a target, so only their sum is spent. β is scaled down to its allowance."""
        coef = point.box.by_row(point.beta)
        spent = dot(coef, np.sign(coef)) + Ball(0, point.drift + 2 * EPSILON * float(np.abs(point.beta).sum()))
        scale = (self._allowance(point.samples) / spent).min(Ball(1)) if spent > 0 else Ball(0)
        return scale * point.linear - scale * scale * point.quadratic / 2

    def _allowance(self, samples: Samples) -> Ball:
        return ball(self.C) * ball(self.nu) * samples.size_ball

    def validate(self) -> None:
        require_number("C", self.C)
        require_share("nu", self.nu)


def _from_edges(point: PrimalPoint, epsilon: float) -> Array:
    return point.residuals + np.where(point.dual.box.pieces.upper > 0, -epsilon, epsilon)


@dataclass(eq=False)
class _TubeSearch(Search):
    """For the ε at which ε-SVR's Σ|β| is Cνn."""

    formulation: NuSVR
    samples: Samples

    forgives_a_miss = True
    usual_slope = 1.5

    def __post_init__(self) -> None:
        self.least = NARROW * float(np.ptp(self.samples.targets)) or 1.0

    def box(self, value: float) -> BoxDual:
        return BoxDual.of(self.samples, UnitLoss.tube(self.formulation.C, value - self.least))

    def balance(self, value: float, answer: Candidate, accuracy: float, tol: float) -> Balance:
        coef = answer.alpha.reshape(2, -1).sum(axis=0)
        allowance = float(self.formulation.C) * float(self.formulation.nu) * self.samples.size
        return Balance(value, float(np.abs(coef).sum()), allowance)

    def first_value(self, start: Candidate | None) -> float:
        """The best ε for the start's scores. With none, half of that for w = 0, since a fit explains some spread."""
        scores = None if start is None else start.scores
        lower, upper = self.formulation.edges(self.samples, self.samples.targets - (0 if scores is None else scores))
        return self.least + max(0.0, middle(*upper) - middle(*lower)) / (4 if scores is None else 2)
