"""OSQP on a cone program that has no curved cone. Its status is never consulted."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._util.arrays import Array
from ..._util.interrupts import interruptible, seconds_left
from ...core.candidate import ConicPoint
from ...core.cones import ConeProgram

# One tight tolerance is slower than these, and worse.
LADDER: tuple[float, ...] = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10)
# OSQP's step size ρ, and its iterations. On conditioned data a fixed 1 usually beats OSQP's own adaptation (None).
STEP_SIZES: tuple[tuple[float | None, int], ...] = ((1.0, 3000), (None, 1500))
MOST_WORK = 5e9  # iterations × entries, for one step size: about ten seconds
FEWEST_ITERATIONS = 1000
CROWDED = 30  # entries in a row, as with a kernel, from which OSQP's own adaptation of ρ beats a fixed 1
# OSQP scales an objective by its linear term. With none, the multipliers stay large, and a large fixed ρ usually finds
# the active set in a quarter of the iterations. If iterations are costly, that is tried first, from a loose tolerance.
NO_LINEAR_TERM = (5.0, 400)
LOOSE = 1e-2
NANOSECONDS_AN_ENTRY = 1e3
SETTINGS = {
    "verbose": False,
    "polish_refine_iter": 50,
    "check_dualgap": False,  # the certificate does that
    "eps_prim_inf": 1e-15,  # and feasibility is decided elsewhere, with a witness
    "eps_dual_inf": 1e-15,
}

# A step size for each row. The numbers were found on hard problems, where a factor of three either way changes little.
SCHEDULES = ((25, 1.0, 10.0), (100, 1.6, 30.0))  # iterations in a round, OSQP's relaxation α, and the factor on μ
MOST_ROUNDS = 150
MOST_FACTORISING = 1e10  # rough operations over a schedule's rounds: about ten seconds
MOST_CHANGE = 3.0  # of a row's ρ, or fall in μ, from one round to the next
RHO_RANGE = (1e-12, 1e8)  # the second is times the row's multiplier
LEAST_CURVATURE = 1e-100  # for a variable that nothing constrains
DIVERGED = 1e28  # OSQP takes a bound of 1e30 for infinity
ROW_SETTINGS = {
    "rho_is_vec": False,
    "scaling": 0,
    "sigma": 1e-12,
    "polishing": False,
}


class _Data(NamedTuple):
    """OSQP's form: minimise ½xᵀPx + qᵀx subject to lower ≤ Ax ≤ upper.

    OSQP prints a line when its polishing finds no active constraint, whatever it is told. So one more variable is held
    at 0 by an equality, which is always active.
    """

    P: sparse.csc_matrix
    q: Array
    A: sparse.csc_matrix
    lower: Array
    upper: Array

    @classmethod
    def of(cls, program: ConeProgram) -> "_Data":
        upper = np.append(program.b, 0)
        lower = upper.copy()
        lower[program.cones.zero : -1] = -np.inf
        return cls(_bordered(program.P), np.append(program.q, 0), _bordered(program.A), lower, upper)

    @property
    def entries(self) -> int:
        return self.P.nnz + self.A.nnz


def _bordered(M: sparse.csc_matrix) -> sparse.csc_matrix:
    """M with one more row and column, which meet in a 1."""
    rows, columns = M.shape
    parts = np.append(M.data, 1.0), np.append(M.indices, rows), np.append(M.indptr, M.nnz + 1)
    return sparse.csc_matrix(parts, (rows + 1, columns + 1))


@cache
def _algebra() -> str:
    """OSQP would otherwise try to import each of its back ends for every solver that it makes."""
    import osqp

    return str(osqp.default_algebra())


class _Osqp:
    def __init__(self, data: _Data, rho: float | None, **settings: float) -> None:
        import osqp

        self.nanoseconds = NANOSECONDS_AN_ENTRY * data.entries
        self.solver = osqp.OSQP(algebra=_algebra())
        if rho is not None:  # given to `setup` itself, ρ would be set twice, with a factorisation each time
            self.solver.update_settings = partial(self.solver.update_settings, rho=rho, adaptive_rho=False)
        interruptible(partial(self.solver.setup, *data, **settings, **SETTINGS), self.nanoseconds)
        vars(self.solver).pop("update_settings", None)

    def run(self, eps: float, iterations: int) -> tuple[Array, Array, int]:
        """x, the multipliers, and the iterations that were taken."""
        import osqp

        self.solver.update_settings(
            eps_abs=eps, eps_rel=eps, max_iter=iterations, time_limit=min(max(seconds_left(), 1e-9), 1e9)
        )
        result = interruptible(partial(self.solver.solve, raise_error=False), self.nanoseconds)
        if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:
            raise KeyboardInterrupt
        return result.x, result.y, result.info.iter


def osqp_points(program: ConeProgram, patient: bool) -> Iterator[ConicPoint]:
    """Better and better points, on the whole."""
    import osqp

    data = _Data.of(program)
    try:
        for x, y in _row_by_row(data) if patient else _ladder(data):
            yield ConicPoint(x[:-1], y[:-1])
    except osqp.OSQPException:  # a factorisation failed
        return


def _ladder(data: _Data) -> Iterator[tuple[Array, Array]]:
    """Tighter and tighter tolerances, each warm-started by the last, for each step size in turn."""
    ladder = LADDER
    step_sizes = STEP_SIZES
    if data.entries > CROWDED * len(data.upper):
        ladder = LADDER if data.q.any() else (LOOSE, *LADDER)
        step_sizes = STEP_SIZES[::-1] if data.q.any() else (NO_LINEAR_TERM, *STEP_SIZES[::-1])
    for rho, left in step_sizes:
        solver = _Osqp(data, rho, alpha=1.8, polishing=True)
        left = min(left, FEWEST_ITERATIONS + int(MOST_WORK / data.entries))
        for eps in ladder:
            x, y, taken = solver.run(eps, left)
            yield x, y
            left -= taken
            if left <= 0:
                break


def _row_by_row(data: _Data) -> Iterator[tuple[Array, Array]]:
    """Short runs of OSQP, between which each constraint gets its own step size, by scaling its row.

    ADMM is blind to the variables' scales, so on badly scaled data it is the step sizes that hold it back. Each run
    solves for the correction to the last point, which keeps its digits. Its columns have unit length, so that
    OSQP's σ stays above the rounding of its factorisation.
    """
    rounds = min(MOST_ROUNDS, int(MOST_FACTORISING * len(data.upper) / data.entries**2))
    for iterations, relaxation, caution in SCHEDULES:
        x = np.zeros(len(data.q))
        y = np.zeros(len(data.upper))
        rho = np.ones(len(y))
        mu = np.finfo(float).tiny
        for _ in range(rounds):
            scale = np.sqrt(rho)
            at = data.A @ x
            if not np.abs(scale * (data.upper - at)).max() < DIVERGED:
                break
            rows = sparse.diags(scale) @ data.A
            unit = sparse.diags(
                1 / np.sqrt(data.P.diagonal() + np.ravel(rows.multiply(rows).sum(axis=0)) + LEAST_CURVATURE)
            )
            P = sparse.csc_matrix(unit @ data.P @ unit)
            A = sparse.csc_matrix(rows @ unit)
            q = unit @ (data.q + data.P @ x)
            correction = _Data(P, q, A, (data.lower - at) * scale, (data.upper - at) * scale)
            solver = _Osqp(correction, 1.0, alpha=relaxation, **ROW_SETTINGS)
            solver.solver.warm_start(x=np.zeros(len(x)), y=y / scale)
            step, scaled, _ = solver.run(np.finfo(float).tiny, iterations)
            moved = np.mean((scaled - y / scale) ** 2 + (A @ step) ** 2)
            mu = max(caution * moved, mu / MOST_CHANGE)
            x = x + unit @ step
            y = scaled * scale
            yield x, y
            rho = _step_sizes(data, x, y, rho, mu)


@np.errstate(all="ignore")
def _step_sizes(data: _Data, x: Array, y: Array, rho: Array, mu: float) -> Array:
    """Multiplier over slack, as on an interior-point method's central path, where their product is μ.

    μ follows the size of the last move, so the step sizes are alike while the active set is in doubt, and part as it
    settles.
    """
    lean = np.where(data.lower == data.upper, np.abs(y), y - rho * np.maximum(data.upper - data.A @ x, 0))
    spread = np.sqrt(lean**2 + 4 * mu * rho) + np.abs(lean)
    multiplier = np.where(lean > 0, spread / 2, 2 * mu * rho / spread)
    wanted = np.fmin(multiplier**2 / mu, RHO_RANGE[1] * multiplier)
    return np.fmax(np.clip(wanted, rho / MOST_CHANGE, rho * MOST_CHANGE), RHO_RANGE[0])
