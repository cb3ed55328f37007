"""How long each solver takes to reach each gap."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from numpy.typing import ArrayLike

from .._util.frames import GivenSamples
from ..errors import InputError
from ..formulations.base import Formulation
from ..kernels.base import Kernel
from ..solvers.base import Solver
from ..solving import data_for
from ..verification.benchmarking.timing import own_attempt, runs_towards

TOLERANCES = [10.0**-digits for digits in range(1, 10)]  # beyond these, rounding decides more than the solver


class Race(dict[str, tuple[list[float], list[float]]]):
    """For each solver, the seconds and the gap of each of its runs, as `plots.gap_against_time` takes them."""

    def table(self) -> pd.DataFrame:
        """A line for each run."""
        lines = [(name, *run) for name, runs in self.items() for run in zip(*runs, strict=True)]
        return pd.DataFrame(lines, columns=["solver", "seconds", "gap"])


def race(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike,
    *,
    kernel: Kernel | None = None,
    solvers: Sequence[str | Solver] = ("hill-climbing", "smo", "osqp"),
) -> Race:
    """Time each solver at tolerances from 0.1 down to 1e-9, and note the gap that the certificate finds.

    Every run starts afresh and has no polish, so a solver needs no way to report its progress, and none is believed.
    A solver skips the tolerances that it has already met, and drops out at the first that it misses.
    These are `benchmark`'s runs, made in this process and with no time limit.

    Parameters
    ----------
    formulation, X, y, kernel : the problem, as for `solve`.
    solvers : their names, or `Solver` objects.

    Returns
    -------
    For each solver, the seconds and the gap of each run.
    """
    if isinstance(solvers, str) or not solvers:
        raise InputError(f'solvers must be a list of one or more, such as ["smo", "osqp"], not {solvers!r}')
    data = data_for(formulation, X, y, kernel, None)
    result = Race()
    for solver in solvers:
        runs = list(runs_towards(TOLERANCES, partial(own_attempt, solver, formulation, data, False)))
        result[str(solver)] = [run.seconds for run in runs], [run.gap for run in runs]
    return result
