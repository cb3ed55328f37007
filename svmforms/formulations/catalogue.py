"""The built-in formulations."""

from ..contract import Formulation
from ..errors import InputError
from .budget import Budget
from .hard_margin import HardMargin
from .inverse_margin import InverseMargin
from .kernel_dual import KernelDual
from .l1 import L1
from .least_squares import LeastSquares
from .max_margin import MaxMargin
from .nearest_points import NearestPoints
from .nu import Nu
from .penalised import Penalised
from .penalised_bias import PenalisedBias
from .squared_hinge import SquaredHinge

MAIN: tuple[type[Formulation], ...] = (HardMargin, Budget, Penalised, KernelDual)
ALL: tuple[type[Formulation], ...] = (
    *MAIN,
    MaxMargin,
    InverseMargin,
    Nu,
    NearestPoints,
    SquaredHinge,
    LeastSquares,
    PenalisedBias,
    L1,
)


def by_name(name: str) -> type[Formulation]:
    """The class with this name, in any letter case, with or without hyphens or underscores."""
    for kind in ALL:
        if kind.__name__.lower() == name.lower().replace("-", "").replace("_", ""):
            return kind
    raise InputError(f"unknown formulation {name!r}: choose from {', '.join(kind.__name__ for kind in ALL)}")
