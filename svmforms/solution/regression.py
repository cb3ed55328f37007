"""A regression function."""

from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import Array
from .._util.frames import GivenSamples
from ..certificates.verdict import Verdict
from ..core.pieces import middle
from ..core.samples import Samples
from ..core.tolerances import MARGIN_TOLERANCE
from ..formulations.base import Formulation
from ..formulations.regression.nu_svr import NuSVR
from .base import Solution

if TYPE_CHECKING:
    import pandas as pd


class RegressionSolution(Solution):
    """f(x) = w·φ(x) + b. `alpha` is signed: positive for a target above the tube, and negative for one below.

    Attributes
    ----------
    epsilon : the tube's half-width, which is 0 for a loss that has no such setting.
    epsilon_interval : for `NuSVR`, every ε that is optimal with this w and b.
    residuals, slack : y − f(x) for each row, and how far that lies outside the tube.
    errors : how many rows lie outside the tube.
    """

    def __init__(
        self, formulation: Formulation, samples: Samples, verdict: Verdict, solver: str, own: Verdict | None = None
    ) -> None:
        super().__init__(formulation, samples, verdict, solver, own)
        epsilon = float(verdict.variables.get("epsilon", getattr(formulation, "epsilon", 0)))
        self.epsilon_interval = (epsilon, epsilon)
        if isinstance(formulation, NuSVR) and verdict.point is not None:
            self.epsilon_interval = formulation.tube(verdict.point)
            allowance = formulation.C * formulation.nu * samples.size
            if (spent := float(np.abs(self.alpha).sum())) > allowance * (1 + MARGIN_TOLERANCE):
                self.alpha = self.alpha * (allowance / spent)  # as the dual bound did, which costs nothing where w = 0
        self.epsilon = middle(*self.epsilon_interval)

    @property
    def residuals(self) -> Array:
        return self.data.y - self.scores

    @property
    def slack(self) -> Array:
        return np.maximum(0, np.abs(self.residuals) - self.epsilon)

    @property
    def errors(self) -> int:
        return int(np.count_nonzero((self.slack > self._level) & (self.data.weights > 0)))

    def predict(self, X: GivenSamples) -> Array:
        """f(x) for each sample."""
        return self.decision_function(X)

    def table(self) -> "pd.DataFrame":
        """A data frame with each row's target, α, residual, slack and place."""
        import pandas as pd

        beyond = np.abs(self.residuals) - self.epsilon
        cases = {
            "absent": self.data.weights == 0,
            "on the edge": np.abs(beyond) <= self._level,
            "inside the tube": beyond < 0,
        }
        case = np.select(list(cases.values()), list(cases), "outside the tube")
        columns = {"target": self.data.y, "alpha": self.alpha, "residual": self.residuals, "slack": self.slack}
        return pd.DataFrame(columns | {"case": case})

    def _geometry(self) -> dict[str, str]:
        return {"epsilon": self._shown(self.epsilon, self.epsilon_interval)}
