"""Time a solver at tighter and tighter tolerances. Each run starts afresh, so no solver need report its progress."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import NamedTuple

from numba.core import event

from ...certificates.certificate import Certificate
from ...core.data import TrainingData
from ...core.samples import Samples
from ...errors import NotCertified
from ...formulations.base import Formulation
from ...solvers.base import Solver
from ...solving import solve_samples

REPEATS = 3  # the quickest of so many calls is seldom one that another process disturbed
BRIEF = 1.0  # seconds: calls that take less than this in all are repeated, since timing noise is large beside them
LEAST_SECONDS = 1e-6  # about what a Python call takes. It keeps a ratio of times finite
FURTHER = (1e-1, 1e-2, 1e-3)  # times the smallest gap: tolerances for a solver whose own measure is looser than the gap


class Attempt(NamedTuple):
    """One call of a solver. The gap is found only when it is asked for, since that may take a solve of our own."""

    seconds: float
    claimed: bool  # whether the solver said that it had succeeded
    gap: Callable[[], float]


class Run(NamedTuple):
    """The quickest attempt at one tolerance, judged."""

    tol: float
    seconds: float
    gap: float
    claimed: bool


Attempter = Callable[[float], Attempt]  # one solver on one problem, from the tolerance


def gap_of(certificate: Certificate) -> float:
    """The least tolerance at which the answer is optimal: its relative gap, or its infeasibility if that is larger."""
    parts = (certificate.gap, certificate.feasibility)
    return math.inf if any(map(math.isnan, parts)) else float(max(parts))


def own_attempt(
    solver: str | Solver, formulation: Formulation, data: TrainingData, finish: bool, tol: float
) -> Attempt:
    """An attempt by a `Solver`, whose time includes its certificate. It claims success unless it is `NotCertified`."""
    start = perf_counter()
    try:
        gap = gap_of(solve_samples(formulation, Samples.of(data), solver, tol, finish).certificate)
        claimed = True
    except NotCertified as failure:
        gap = math.inf if failure.solution is None else gap_of(failure.solution.certificate)
        claimed = False
    return Attempt(perf_counter() - start, claimed, lambda: gap)


def runs_towards(gaps: Sequence[float], attempt: Attempter, repeats: int = REPEATS) -> Iterator[Run]:
    """A run for each gap that is not yet met, from the largest, until the solver stops claiming success."""
    smallest = min(gaps)
    last = None
    for tol in [*sorted(gaps, reverse=True), *(smallest * factor for factor in FURTHER)]:
        if last is not None and last.gap <= max(tol, smallest):
            continue
        last = quickest(attempt, tol, repeats, is_first=last is None)
        yield last
        if not last.claimed:
            return


def quickest(attempt: Attempter, tol: float, repeats: int, is_first: bool) -> Run:
    """The best of up to `repeats` attempts. The first on a problem may hide a start-up, so it is always repeated."""
    attempts = [_warm(attempt, tol)]
    while len(attempts) < repeats:
        if sum(one.seconds for one in attempts) >= BRIEF and not (is_first and len(attempts) == 1):
            break
        attempts.append(_warm(attempt, tol))
    best = min(attempts, key=lambda one: one.seconds)
    return Run(tol, best.seconds, best.gap(), best.claimed)


def _warm(attempt: Attempter, tol: float) -> Attempt:
    """An attempt, made again if it imported or compiled anything. Compiling that recurs is taken off its time."""
    for _ in range(2):
        modules = len(sys.modules)
        compiling: list[float] = []
        with event.install_timer("numba:compiler_lock", compiling.append):  # which is held to load from the cache too
            made = attempt(tol)
        if not compiling and len(sys.modules) == modules:
            break
    return made._replace(seconds=max(made.seconds - sum(compiling), LEAST_SECONDS))
