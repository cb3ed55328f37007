"""The active-set method's basis, kept from one segment of the path to the next.

At most breakpoints one row comes or goes. The Cholesky factor is then updated by that row, and the next slope takes one
Newton step, with one pass over the free rows of K. Whatever that leaves undone goes to the active-set steps.
"""

import numpy as np

from ..._util.arrays import Array
from ..._util.interrupts import checkpoint
from ..._util.machine import LONGEST_CALL, compiled, compiled_part
from ..active_set.polish import STEPS_FOR_EACH_ROW
from ..active_set.steps import INSIDE, OUTSIDE, State, add, backward, dot, drop, independent, new_state, run

LARGE_BASIS = 32  # rows, from which it saves time to try one plain Newton step, with no refinement


class KeptBasis:
    """Its working set is every row of K, so the steps keep every row's score up to date."""

    def __init__(self, K: Array) -> None:
        n = len(K)
        ridge, lower, upper, beta, residual = (np.zeros(n) for _ in range(5))
        self.state = new_state(K, np.empty((n, 0)), ridge, lower, upper, beta, residual, np.empty(0))

    def forget(self) -> None:
        """Start a fresh factor next time."""
        self.state.size[0] = 0

    def improve(
        self, rows: Array, lower: Array, upper: Array, beta: Array, rate: Array, noise: float, failures: int
    ) -> Array:
        """Lower βᵀKβ over these rows, in place, keeping Σβ. `rate` is Kβ, and the new one is returned.

        It takes surer means after each of the `failures` to reach the minimum: the steps, and then a fresh factor.
        """
        state = self.state
        if failures > 1:
            self.forget()
        if not _start(state, rows, lower, upper, beta, rate, not failures):
            steps = STEPS_FOR_EACH_ROW * len(rows)
            batch = min(steps, 1 + int(LONGEST_CALL / (len(rows) * len(beta))))
            while steps > 0 and not run(state, noise, batch):
                checkpoint()
                steps -= batch
        beta[:] = state.beta
        return -state.residual


@compiled
def _start(s: State, rows: Array, lower: Array, upper: Array, beta: Array, rate: Array, may_step: bool) -> bool:
    """Whether a Newton step was taken on the new problem."""
    _pose(s, rows, lower, upper, beta, rate)
    return may_step and s.size[0] >= LARGE_BASIS and _newton(s)


@compiled
def _pose(s: State, rows: Array, lower: Array, upper: Array, beta: Array, rate: Array) -> None:
    """Take the next slope's problem. Rows that met a bound leave the basis, and one that came alone joins it."""
    for i in range(len(beta)):
        s.lower[i] = lower[i]
        s.upper[i] = upper[i]
        s.beta[i] = beta[i]
        s.residual[i] = -rate[i]
        s.status[i] = OUTSIDE
    for k in range(s.size[0]):
        s.status[s.basis[k]] = INSIDE
    newcomer = -1
    newcomers = 0
    for i in rows:
        if s.status[i] == OUTSIDE:
            newcomer = i
            newcomers += 1
    for k in range(s.size[0] - 1, -1, -1):
        i = s.basis[k]
        if not lower[i] < beta[i] < upper[i]:
            drop(s, k)
    if newcomers == 1 and s.size[0] > 0 and independent(s, newcomer):
        s.status[newcomer] = INSIDE
        s.size[0] += 1


@compiled
def _newton(s: State) -> bool:
    """Equalise the basis's residuals by a step d with Σd = 0, unless that would pass a bound. Says whether it did."""
    m = s.size[0]
    basis = s.basis[:m]
    d = np.empty(m)
    for k in range(m):
        d[k] = s.residual[basis[k]] - s.residual[basis[0]]
    ones = np.ones(m)
    for k in range(m):  # two forward substitutions, for one reading of the factor
        line = s.factor[k]
        d[k] = (d[k] - dot(line, d, k)) / line[k]
        ones[k] = (ones[k] - dot(line, ones, k)) / line[k]
    add(d, -dot(d, ones, m) / dot(ones, ones, m), ones, m)
    backward(s.factor, d, m)
    excess = d.sum() / m  # which is only rounding
    for k in range(m):
        d[k] -= excess
        if not s.lower[basis[k]] <= s.beta[basis[k]] + d[k] <= s.upper[basis[k]]:
            return False
    for k in range(m):
        s.beta[basis[k]] += d[k]
    way = 1 if m % 2 else -1  # m changes by one each time, so this starts with the rows that are still in the cache
    _subtract_rows(s.residual, d[::way], s.K, basis[::way])
    return True


@compiled_part
def _subtract_rows(target: Array, coef: Array, K: Array, rows: Array) -> None:
    """target −= coef @ K[rows]. Memory delivers several rows side by side much faster than one after another."""
    grouped = len(rows) - len(rows) % 8
    for k in range(0, grouped, 8):
        a, b, c, d = K[rows[k]], K[rows[k + 1]], K[rows[k + 2]], K[rows[k + 3]]
        e, f, g, h = K[rows[k + 4]], K[rows[k + 5]], K[rows[k + 6]], K[rows[k + 7]]
        ta, tb, tc, td, te, tf, tg, th = coef[k : k + 8]
        for i in range(len(target)):
            target[i] -= ta * a[i] + tb * b[i] + tc * c[i] + td * d[i] + te * e[i] + tf * f[i] + tg * g[i] + th * h[i]
    for k in range(grouped, len(rows)):
        add(target, -coef[k], K[rows[k]], len(target))
