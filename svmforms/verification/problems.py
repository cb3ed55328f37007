"""Problems on which to benchmark solvers: a hard set, a degenerate set, and `Problem` for your own."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Array
from .._util.frames import GivenSamples
from ..formulations.base import Formulation
from ..formulations.classification.budget import Budget
from ..formulations.classification.hard_margin import HardMargin
from ..formulations.classification.kernel_dual import KernelDual
from ..formulations.classification.penalised import Penalised
from ..kernels.base import Kernel
from .cases import cases
from .options import VerifierOptions

__all__ = ["Problem", "degenerate", "hard"]

PENALTIES = (1e-4, 1, 1e3, 1e6)  # from a C at which nearly every row has slack to one that is nearly a hard margin
BUDGET_SHARES = (0.001, 0.1, 0.7)  # of the way from the least feasible budget to that at which w = 0
NO_SLACK = 1e-7  # HiGHS's feasibility tolerance: data whose least total slack is below it are separable
TOO_SMALL = 0.99  # of the least feasible budget: infeasible, but not plainly so


@dataclass(frozen=True, eq=False)
class Problem:
    """One problem of a benchmark.

    Parameters
    ----------
    formulation, X, y, kernel : as for `solve`.
    name : what to call the data in a table.
    feasible : whether any classifier meets the constraints, if that is known. Otherwise it is proved when needed.
    """

    formulation: Formulation
    X: GivenSamples = field(repr=False)
    y: ArrayLike | None = field(default=None, repr=False)
    kernel: Kernel | None = None
    _: KW_ONLY
    name: str = ""
    feasible: bool | None = None


def hard(seed: int = 0) -> list[Problem]:
    """Linear problems that are badly scaled, offset, tied, contradictory, wide or barely separable.

    Each of 17 data sets is posed as `HardMargin`, as `Penalised` with C from 1e-4 to 1e6, as `KernelDual`, and as
    `Budget` with three feasible budgets and, unless it is separable, one that is just too small.

    Parameters
    ----------
    seed : chooses the drawn data.

    Returns
    -------
    About 160 problems, with y = ±1. Each one's `feasible` comes from a linear program that shares nothing with `solve`.
    """
    problems = []
    for name, X, y, well_scaled in _data_sets(VerifierOptions(seed=seed).seed):
        least = _least_slack(well_scaled, y)
        room = 2 * int(min((y > 0).sum(), (y < 0).sum())) - least
        posed: list[tuple[Formulation, bool]] = [(HardMargin(), least < NO_SLACK)]
        posed += [(Penalised(C), True) for C in PENALTIES]
        posed += [(KernelDual(10), True)]
        posed += [(Budget(least + share * room), True) for share in BUDGET_SHARES]
        if least >= NO_SLACK:
            posed += [(Budget(TOO_SMALL * least), False)]
        problems += [Problem(formulation, X, y, name=name, feasible=feasible) for formulation, feasible in posed]
    return problems


def degenerate(seed: int = 0, *, strict: bool = False) -> list[Problem]:
    """The verifier's small linear cases: ties, duplicates, contradictions, w = 0, and no free support vector.

    Parameters
    ----------
    seed : chooses the drawn cases. The first 31 are the same for every seed.
    strict : add the cases with bad scaling, large offsets and large C.

    Returns
    -------
    `Penalised` problems with y = ±1: 131 of them, or 238 if `strict`.
    """
    found = cases(int(VerifierOptions(seed=seed).seed), strict, kernels=False)
    return [
        Problem(case.formulation, case.X.copy(), case.y.copy(), name=f"{number}: {case.group}", feasible=True)
        for number, case in enumerate(found, 1)
    ]


def _data_sets(seed: int) -> Iterator[tuple[str, Array, Array, Array]]:
    """A name, X and y, and a well-scaled X that gives the same classifiers."""
    from sklearn.datasets import load_breast_cancer, load_wine

    rng = np.random.default_rng(seed)
    y = np.repeat([-1, 1], 40)
    overlap, apart = (rng.normal(size=(80, 4)) + shift * y[:, None] for shift in (0.5, 2.5))
    for name, X in {"overlapping": overlap, "separable": apart}.items():
        yield name, X, y, X
        yield f"{name} × 1e6", X * 1e6, y, X
        yield f"{name} × 1e-6", X * 1e-6, y, X
        yield f"{name} + 1e6", X + 1e6, y, X
    yield "uneven columns", overlap * [1e-3, 1, 1e2, 1e4], y, overlap
    thrice = np.tile(apart, (3, 1))
    yield "duplicates", thrice, np.tile(y, 3), thrice
    both = np.vstack([apart, apart[::8]])
    yield "contradictions", both, np.append(y, -y[::8]), both
    ties = rng.integers(0, 3, (80, 3)) + (y[:, None] > 0.0)
    yield "ties", ties, y, ties
    wide = rng.normal(size=(30, 1000))
    yield "p ≫ n", wide, y[25:55], wide
    narrow = rng.normal(size=(80, 3))
    narrow[:, 0] = y * (1e-4 + rng.exponential(size=80) * (rng.random(80) < 0.8))
    yield "margin 1e-4", narrow, y, narrow
    yield "imbalance", overlap[:43], y[:43], overlap[:43]
    for name, load, rows in [("breast cancer", load_breast_cancer, 300), ("wine", load_wine, 130)]:
        X, labels = (part[:rows] for part in load(return_X_y=True))
        yield f"{name}, unscaled", X, np.where(labels == 1, 1, -1), (X - X.mean(0)) / X.std(0)


def _least_slack(X: Array, y: Array) -> float:
    """The least Σξ of any hyperplane."""
    import cvxpy as cp

    w = cp.Variable(X.shape[1])
    b = cp.Variable()
    slack = cp.Variable(len(y), nonneg=True)
    return float(cp.Problem(cp.Minimize(cp.sum(slack)), [cp.multiply(y, X @ w + b) >= 1 - slack]).solve("HIGHS"))
