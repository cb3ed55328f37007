"""The soft margin with a penalty on slack."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..model import Model
from ..parameters import require_number
from ..statement import Program, Statement
from .loss import LossFormulation


@dataclass
class Penalised(LossFormulation):
    """minimise ½‖w‖² + CΣξ subject to mᵢ ≥ 1 − ξᵢ and ξ ≥ 0. A larger C allows fewer violations."""

    C: float = 1.0

    statement = Statement(
        Program("minimise ½‖w‖² + CΣξᵢ", ("mᵢ ≥ 1 − ξᵢ", "ξᵢ ≥ 0")),
        Program("maximise Σαᵢ − ½αᵀQα", ("0 ≤ αᵢ ≤ C", "yᵀα = 0")),
        "Cortes and Vapnik (1995); LIBSVM's C-SVC",
    )

    def problem(self, model: Model) -> Any:
        import cvxpy as cp

        w, margins, slack = model.w, model.margins, model.slack
        objective = cp.sum_squares(w) / 2 + float(self.C) * model.weights @ slack
        return cp.Problem(cp.Minimize(objective), [margins >= 1 - slack, slack >= 0])

    def loss(self, margins: Array) -> Array:
        return float(self.C) * np.maximum(0, 1 - margins)

    def limits(self) -> tuple[float, float]:
        return 0, self.C

    def validate(self) -> None:
        require_number("C", self.C)
