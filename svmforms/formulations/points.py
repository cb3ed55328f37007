"""A classifier and its multipliers as the certificate has measured them, for a formulation to turn into bounds."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array
from .._util.balls import Ball
from .._util.caching import cached_property
from ..core.box import BoxDual
from ..core.samples import Samples


@dataclass(eq=False)
class DualPoint:
    """Each ball holds its quantity at one β that is exactly feasible for `box`, and is within rounding of `beta`."""

    samples: Samples
    box: BoxDual
    beta: Array
    linear: Ball  # targetᵀβ − ½Σ ridge·β², which for a hinge is Σα
    quadratic: Ball  # ‖Σβφ‖², which is αᵀQα
    total: Ball  # Σβ
    drift: float  # a bound on Σ|that β − `beta`|, beyond scaling it all down by a rounding error
    longest: float  # at least the largest ‖φ(xᵢ)‖
    weights: tuple[Array, Array] | None  # Σβφ, and a bound on each entry's error, where the features are explicit

    @cached_property
    def penalty(self) -> Ball:
        """The C of a hinge's box."""
        return Ball(self.box.penalty)


@dataclass(eq=False)
class PrimalPoint:
    """The classifier f = scores + b, on the rows. Both are from the Gram matrix's origin."""

    dual: DualPoint
    scores: Array
    b: float
    residuals: Array  # target − f, for each piece
    error: Array  # a bound on the error of each residual
    norm2: Ball  # ‖w‖²
    intercept: Ball  # b again, with what the scores already hold of it
    w: Array | None

    @cached_property
    def cost(self) -> Ball:
        """The loss of all the rows."""
        return self.dual.box.pieces.cost(self.residuals, self.error, self.dual.samples.rounding)

    @cached_property
    def slack(self) -> Ball:
        """S = Σξ, by weight, where the loss is a hinge."""
        return self.cost / self.dual.penalty

    @cached_property
    def shortfall(self) -> float:
        """A bound on 1 − the least margin, where the loss is a hinge. It is 0 if no margin is below 1."""
        worst = float((self.dual.box.y * self.residuals + self.error).max())
        return 0.0 if worst <= 0 else float(np.nextafter(worst, np.inf))
