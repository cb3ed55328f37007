"""A certificate, with the classifier that it is for."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .._util.arrays import Array
from .._util.reductions import greatest, least
from ..core.candidate import Candidate
from ..core.functions import Function
from ..core.tolerances import MACHINE_ACCURACY, MARGIN_TOLERANCE
from ..formulations.points import PrimalPoint
from .certificate import Certificate

MOST_SCORE_ERROR = 1e-10  # rows are stretched clear of the margin by their error bound, which no polish would undo


@dataclass(eq=False)
class Classifier:
    """f = scores + b on the rows, with both from the Gram matrix's origin. `function` builds f for new samples."""

    scores: Array
    b: float
    intercepts: tuple[float, float]  # every b that is as good
    norm2: float  # ‖w‖²
    w: Array | None
    alpha: Array  # for each row
    coef: Array  # for each row: w = Σ coef·φ, unless the penalty is not on ‖w‖₂
    function: Callable[[], Function]
    stretch: float = 1.0  # coef = stretch·yα


@dataclass(eq=False)
class Verdict:
    """`accepted` is whether a solve may end here: the answer is optimal, and passes no limit by more than rounding."""

    certificate: Certificate
    accepted: bool
    objective: float
    candidate: Candidate  # with the scores that were recomputed
    classifier: Classifier
    point: PrimalPoint | None = None  # where the bounds are derived from the box dual
    variables: dict[str, Array] = field(default_factory=dict)  # where they are from the conic dual

    @property
    def error(self) -> float:
        return max(self.certificate.gap, self.certificate.feasibility)

    @property
    def leaves_w_open(self) -> bool:
        """Whether the proof is too weak to tell this w from 0."""
        return 1 <= self.certificate.w_error < np.inf

    @property
    def to_rounding(self) -> bool:
        """Whether it is as good as float64 allows, even if the scores are tiny, with no α merely close to 0."""
        scores = self.classifier.scores
        error = 0.0 if self.point is None else 4 * greatest(self.point.error)
        stretched_by = min(error + max(0.0, self.classifier.stretch - 1), MOST_SCORE_ERROR)
        if self.certificate.kkt > (MACHINE_ACCURACY + stretched_by) * min(1, 100 * (greatest(scores) - least(scores))):
            return False
        size = np.abs(self.candidate.alpha)
        return self.error <= MARGIN_TOLERANCE and not np.count_nonzero(size[size <= MARGIN_TOLERANCE * greatest(size)])


def better(one: Verdict, other: Verdict) -> Verdict:
    return min(one, other, key=lambda verdict: (not verdict.accepted, verdict.error))
