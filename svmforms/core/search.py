"""The second standard form: a family of box duals, and the equation that picks one of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._util.reductions import greatest
from .box import BoxDual
from .candidate import Candidate
from .samples import Samples
from .score_error import score_error
from .tolerances import BOUND_TOLERANCE, MACHINE_ACCURACY

CUSHION = 3 * MACHINE_ACCURACY  # relative: more than a search can miss its target by
SLACK_NOISE = 1e-7  # an active-set answer to a badly scaled problem can show this much slack where it has none


class Balance(NamedTuple):
    """Two numbers that are equal at the solution. `have` is the larger when `value`, the scalar, is too small."""

    value: float
    have: float
    want: float


class Search:
    """The solution of `box(value)` at the positive value where `balance` gives two equal numbers.

    Their difference should be linear in the value between the solution's breakpoints.
    """

    samples: Samples
    forgives_a_miss = False  # whether a relative miss of the target adds no more than itself to the gap
    usual_slope = 1 / 3  # of log(have/want) against the value's logarithm, in size, by which the first step goes
    least = 0.0  # the value may be no smaller. If `have` is short even there, that is the solution

    def box(self, value: float) -> BoxDual:
        raise NotImplementedError

    def balance(self, value: float, answer: Candidate, accuracy: float, tol: float) -> Balance:
        """For an answer, with its scores, of this relative accuracy. `tol` is the gap that is to be proved."""
        raise NotImplementedError

    def first_value(self, start: Candidate | None) -> float:
        raise NotImplementedError

    def start_for(self, answer: Candidate, ratio: float) -> Candidate:
        """A warm start for when the value is multiplied by this ratio."""
        return answer

    def rescored(self, answer: Candidate) -> Candidate:
        """The answer, with any scores that the balance needs computed again, since float32 may have updated them."""
        return answer


@dataclass(frozen=True)
class PathPoint:
    """A solution of the penalised problem, in four numbers."""

    C: float
    slack: float  # S = Σξ
    total: float  # Σα
    norm: float  # ‖w‖

    @classmethod
    def of(
        cls, samples: Samples, C: float, answer: Candidate, accuracy: float = 0.0, intercept: bool = True
    ) -> "PathPoint":
        """The answer must carry its scores."""
        assert answer.scores is not None
        b = BoxDual.hinge(samples, C, intercept).best_intercepts(answer.scores)[0]
        slacks = np.maximum(0, 1 - samples.signs * (answer.scores + b))
        slack = float(samples.weights @ slacks)
        total = float(answer.alpha.sum())
        worst = greatest(slacks)
        none_at_limit = samples.penalty(answer.alpha) < C * (1 - BOUND_TOLERANCE)  # only such a row can have slack
        negligible = worst <= max(2 * accuracy, SLACK_NOISE) or C * slack <= accuracy * total
        if worst <= MACHINE_ACCURACY or (none_at_limit and negligible):
            slack = 0.0
        return cls(C, slack, total, math.sqrt(answer.norm2(samples.signs)))

    @property
    def total_over_C(self) -> float:
        """Σα/C, which tends to S as C grows without end."""
        return self.total / self.C if np.inf > self.C else self.slack


@dataclass(frozen=True, eq=False)
class PenaltySearch(Search):
    """The search over C along the penalised path. `sides` gives the two numbers at a point of it."""

    samples: Samples
    sides: Callable[[PathPoint], tuple[float, float]]
    intercept: bool = True
    limits_slack: bool = (
        False  # then the answer must be provably inside that limit, so the search aims just short of it
    )

    needs_total: bool = False  # likewise, for a lower limit on Σα

    def box(self, value: float) -> BoxDual:
        return BoxDual.hinge(self.samples, value, self.intercept)

    def balance(self, value: float, answer: Candidate, accuracy: float, tol: float) -> Balance:
        have, want = self.sides(self._point(value, answer, accuracy, tol))
        if have == 0:  # with no slack, this is the solution at every C that allows its α, and the least is nearest
            value = self.samples.penalty(answer.alpha) or value
        return Balance(value, have, want)

    def rescored(self, answer: Candidate) -> Candidate:
        gram = self.samples.gram
        if not self.limits_slack or answer.scores is None or gram.features is not None:
            return answer
        support = answer.alpha.nonzero()[0]
        scores = answer.scores.copy()
        scores[support] = gram.product(support, support, (self.samples.signs * answer.alpha)[support])
        return replace(answer, scores=scores)

    def _point(self, C: float, answer: Candidate, accuracy: float, tol: float) -> PathPoint:
        point = PathPoint.of(self.samples, C, answer, accuracy, self.intercept)
        if self.needs_total:
            return replace(point, total=point.total * (1 - CUSHION))
        if not (self.limits_slack and point.slack):
            return point
        affordable = tol * point.norm**2 / (8 * C)  # a unit of slack costs C, and this costs a quarter of the gap
        if accuracy:
            return replace(point, slack=point.slack + affordable)
        error = score_error(self.samples.gram, self.samples.signs * answer.alpha, answer.w)
        rounding = 2 * float(self.samples.weights @ (error * (answer.alpha > 0))) + CUSHION * point.slack
        return replace(point, slack=point.slack + min(rounding, affordable))

    def first_value(self, start: Candidate | None) -> float:
        """The start's own C, or the one at which a row's multiplier moves its own score by about a margin."""
        if start is not None and (C := self.samples.penalty(start.alpha)) > 0:
            return C
        return 1 / (float(self.samples.gram.diagonal.mean()) or 1) / float(self.samples.weights.mean())

    def start_for(self, answer: Candidate, ratio: float) -> Candidate:
        return answer.for_penalty(self.samples.signs, ratio)
