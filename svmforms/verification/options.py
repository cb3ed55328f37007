"""The settings of `verify`, checked."""

from dataclasses import dataclass

import numpy as np

from .._util.parameters import require_number
from ..errors import InputError
from .families import GivenFormulation
from .hinges import USUAL_TOL

KINDS = ("dual", "primal", "linear-dual", "estimator")
SEEDS = 2**32  # as many as `np.random.seed` takes
LOOSEST_TOL = 0.5  # at half the margin a row is as near to the boundary as to where it belongs


@dataclass(frozen=True)
class VerifierOptions:
    """The settings of `verify`. In a report, `kind` is the one that was found."""

    kind: str | None = None
    strict: bool = False
    tol: float = USUAL_TOL
    seed: int = 0
    timeout: float = 2.0
    formulation: "GivenFormulation | None" = None
    gap: float | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in KINDS:
            raise InputError(f"kind must be one of {', '.join(KINDS)}, not {self.kind!r}")
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed < SEEDS:
            raise InputError(f"seed must be a whole number from 0 to {SEEDS - 1}, not {self.seed!r}")
        require_number("timeout", self.timeout, infinite=True)
        for name, value, whole in (("tol", self.tol, "margin"), ("gap", self.gap, "optimum")):
            if value is None and name == "gap":
                continue
            require_number(name, value)
            if value is not None and value > LOOSEST_TOL:
                raise InputError(f"{name} is a share of the {whole}, and must be at most {LOOSEST_TOL}, not {value!r}")
