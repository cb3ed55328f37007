"""Solvers by name, and how "auto" chooses among them."""

import math
from collections.abc import Iterator

import numpy as np

from ..errors import InputError, Unsupported
from ..formulations.variables import fits_dense
from .base import Solver, Task
from .declarative import Cvxpy
from .hill_climbing import HillClimbing
from .interior import Interior
from .linear import Coordinate, Newton
from .linear.primal_dual import PrimalDual
from .smo import SMO

OWN: dict[str, type[Solver]] = {
    "smo": SMO,
    "coordinate": Coordinate,
    "newton": Newton,
    "interior": Interior,
    "primal-dual": PrimalDual,
    "hill-climbing": HillClimbing,
}
FEW_ROWS = 200  # up to here SMO solves a problem in one compiled call, to the last digit
FEW_ENTRIES = 10_000  # rows × features, up to which the simplex method finds a vertex in about a tenth of a second
MOST_RETRIED_WORK = 1e9  # rows × rank², for which a further solver takes no more than about ten seconds


def named(solver: str | Solver) -> Solver:
    if isinstance(solver, Solver):
        return solver
    if not isinstance(solver, str):
        raise InputError(f'solver must be a name, such as "smo" or "osqp", or a Solver, not {solver!r}')
    return OWN[solver.lower()]() if solver.lower() in OWN else Cvxpy(solver)


def choose(solver: str | Solver, task: Task) -> Solver:
    """The named solver, or the fastest that takes the task. A named solver is never replaced."""
    if solver == "auto":
        return _cheapest(task)
    chosen = named(solver)
    if not chosen.takes(task):
        others = ", ".join(dict.fromkeys(other.name for other in able(task)))
        raise Unsupported(f"{chosen.name} does not take {task.formulation!r} with this kernel. These do: {others}")
    return chosen


def _cheapest(task: Task) -> Solver:
    if PrimalDual().takes(task) and math.prod(task.samples.gram.features.shape) > FEW_ENTRIES:
        return PrimalDual()
    if task.form is None:
        return next(able(task))
    if task.samples.gram.features is None or len(task.samples) <= FEW_ROWS:
        return SMO()
    return min((solver for solver in (SMO(), Newton()) if solver.takes(task)), key=lambda solver: solver.cost(task))


def scout_for(chosen: Solver, task: Task) -> Coordinate | None:
    """Coordinate descent, if it is worth trying first.

    No formula foretells its time, which is the least of all if the problem is well conditioned. So it runs for as long
    as it promises to beat the chosen solver, which otherwise starts from where it stopped.
    """
    if not Coordinate().takes(task) or len(task.samples) <= FEW_ROWS:
        return None
    scout = Coordinate(patience=chosen.cost(task))
    return scout if scout.cost(task) < scout.patience else None


def smo_goes_first(task: Task) -> bool:
    """Whether "auto" would begin with SMO."""
    chosen = _cheapest(task)
    return isinstance(chosen, SMO) and scout_for(chosen, task) is None


def able(task: Task) -> Iterator[Solver]:
    """The solvers that take the task, in the order to try them after a failure."""
    if task.derived is None:
        names = ["clarabel", "highs" if task.program == "linear" else "osqp", "scs"]
    else:
        simplex = ["highs"] if task.program == "linear" else []
        names = ["interior", "smo", *simplex, "clarabel", "osqp", "newton", "primal-dual"]
    return (solver for solver in map(named, names) if solver.takes(task))


def fallbacks(task: Task, chosen: Solver) -> list[Solver]:
    """What "auto" tries when its choice falls short. The interior-point method costs a few times what Newton's did."""
    if worth_retrying(task):
        return [solver for solver in able(task) if solver.name != chosen.name]
    return [Interior()] if isinstance(chosen, Newton) else []


def worth_retrying(task: Task) -> bool:
    """Whether "auto" can afford to try the other solvers when its first choice falls short."""
    features = task.samples.gram.features
    n = len(task.samples)
    rank = n if features is None else min(n, features.shape[1])
    needs_simplex = PrimalDual().takes(task) and isinstance(features, np.ndarray)  # if ill-conditioned, at any cost
    return fits_dense(task.samples) and (needs_simplex or n * rank**2 <= MOST_RETRIED_WORK)
