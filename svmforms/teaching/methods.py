"""Six methods for one problem, written to be read.

The primal is: minimise ½‖w‖² + CΣ max(0, 1 − yᵢ(w·φ(xᵢ) + b)). Its dual is: maximise Σαᵢ − ½αᵀQα subject to
0 ≤ αᵢ ≤ C and yᵀα = 0, where Qᵢⱼ = yᵢyⱼKᵢⱼ. An infinite C is the hard margin.

Each method takes the Gram matrix K, the labels y of ±1 and C, and yields its iterates. It holds w as Σ αᵢyᵢφ(xᵢ), so it
takes any kernel. None decides whether it has succeeded: `trace` asks the certificate.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, Array
from ..solvers.hill_climbing import centred, climb_steps, step_length
from ..verification.textbook import smo_steps

BARRIER_SHRINKS = 3  # μ falls by this factor: slowly enough to see the path, which then takes about 15 steps
CENTRED = 1e-3  # a Newton step that moves no α by more than this share of its way to a bound ends the centring
MOST_NEWTON_STEPS = 200  # for one μ. A step can double α, so these reach any scale, and then only rounding is left


class Iterate(NamedTuple):
    """The multipliers after one step, the method's own columns of the table, and its b if it keeps one."""

    alpha: Array
    notes: dict[str, float | str]
    b: float | None = None


def smo(K: Array, y: Array, C: float, tol: float = EPSILON) -> Iterator[Iterate]:
    """Sequential minimal optimisation: the best move for the worst pair. The method itself is `smo_steps`."""
    for i, j, unclipped, clipped, alpha, b, violation in smo_steps(K, y, C, tol):
        stops = [f"α[{k}] = {'C' if alpha[k] else 0}" for k in (i, j) if clipped < unclipped and alpha[k] in (0, C)]
        move: dict[str, float | str] = {"unclipped": unclipped, "clipped": clipped, "stopped by": ", ".join(stops)}
        after = {"alpha_i": alpha[i], "alpha_j": alpha[j], "violation": violation}
        yield Iterate(alpha, {"i": i, "j": j, **move, **after}, b)


def projected_gradient(K: Array, y: Array, C: float) -> Iterator[Iterate]:
    """Hill climbing: a step up the dual's gradient, and back to the nearest feasible point. It is `climb_steps`."""
    lower = np.where(y > 0, 0.0, -C)  # on βᵢ = αᵢyᵢ
    upper = np.where(y > 0, C, 0.0)
    steps = climb_steps(K, y, lower, upper, 0.0, np.zeros(len(y)), step_length(K, C))
    next(steps)  # the start
    for beta, violation in steps:
        yield Iterate(np.abs(beta), {"violation": violation})


def admm(K: Array, y: Array, C: float) -> Iterator[Iterate]:
    """The alternating direction method of multipliers, on two copies of the dual's variables that must come to agree.

    α sees the objective and yᵀα = 0, z sees the box, and ρu is the multiplier of α = z. In turn, each copy minimises
    the augmented Lagrangian ½αᵀQα − Σα + ½ρ‖α − z + u‖². The iterate is z.
    """
    n = len(y)
    Q = y[:, None] * centred(K) * y  # the same where yᵀα = 0, and now Qy = 0, which makes that constraint easy
    rho = max(Q.trace() / n, 1 / C)  # any ρ converges. This is the mean curvature, or enough for a step to reach C
    inverse = np.linalg.inv(Q + rho * np.eye(n))  # the one matrix that every step solves with
    z = np.zeros(n)
    u = np.zeros(n)
    while True:
        alpha = inverse @ (1 + rho * (z - u))
        alpha -= y * (y @ alpha) / n
        before = z
        z = np.clip(alpha + u, 0, C)
        u = u + alpha - z
        primal_residual = float(np.abs(alpha - z).max())
        dual_residual = float(rho * np.abs(z - before).max())
        yield Iterate(z, {"primal residual": primal_residual, "dual residual": dual_residual})


def central_path(K: Array, y: Array, C: float) -> Iterator[Iterate]:
    """The barrier method: minimise ½αᵀQα − Σα − μΣ log αᵢ − μΣ log(C − αᵢ) subject to yᵀα = 0, for ever smaller μ.

    Each iterate is the minimiser for one μ, which Newton's method finds from the last. There, each bound's multiplier
    times the distance to that bound is μ, where the KKT conditions ask for 0. So the gap is at most μ for each bound.
    """
    Q = y[:, None] * K * y
    alpha = np.where(y > 0, np.mean(y < 0), np.mean(y > 0)) * (C / 2 if np.isfinite(C) else 1 / K.trace())
    mu = float(np.abs(alpha * (Q @ alpha - 1)).max())  # enough for the barrier to hold α near the start
    b = 0.0  # the multiplier of yᵀα = 0
    for t in count(1):
        newton_steps = 0
        share = np.inf
        while share > CENTRED and newton_steps < MOST_NEWTON_STEPS:
            if t == 1:  # α may have far to grow, and a μ that is small beside it would skip the path
                mu = max(mu, float(alpha.mean()))
            gradient = Q @ alpha - 1 + b * y - mu / alpha + mu / (C - alpha)
            hessian = Q + np.diag(mu / alpha / alpha + mu / (C - alpha) / (C - alpha))
            downhill, along_y = np.linalg.solve(hessian, np.c_[-gradient, y]).T
            change = y @ (alpha + downhill) / (y @ along_y)  # of b, so that the step keeps yᵀα = 0
            step = downhill - change * along_y
            b += change
            share = np.abs(step / np.minimum(alpha, C - alpha)).max()
            alpha = alpha + step / (1 + share)  # damped, so that α stays strictly inside the box
            newton_steps += 1
        yield Iterate(alpha, {"mu": mu, "Newton steps": newton_steps})
        mu /= BARRIER_SHRINKS
        if mu < EPSILON * alpha.mean():  # only rounding is left
            return


def subgradient(K: Array, y: Array, C: float) -> Iterator[Iterate]:
    """Pegasos, with every row in each batch: w ← w − η(w − CΣ yᵢφ(xᵢ)), summed over the rows inside the margin.

    The bracket is a subgradient of the primal, with b at its best for w. The objective is strongly convex, so a length
    η that falls as 1/t needs no tuning. A step need not go downhill.

    A hard margin has no such subgradient. Its direction is that of the v which minimises ½‖v‖² − (the least v·φ of
    class +1, less the greatest of class −1), so the same steps are taken on that.
    """
    weights = np.zeros(len(y))
    for t in count(1):
        scores = K @ (y * weights)
        vertex = worst_rows(scores, y, C)
        length = 2 / (t + 1)
        weights = weights - length * (weights - vertex)
        yield Iterate(multipliers(weights, K, y, C), _notes(vertex, length))


def frank_wolfe(K: Array, y: Array, C: float) -> Iterator[Iterate]:
    """Find the feasible set's furthest vertex along the gradient, and take the best point on the way to it.

    For a hard margin this is Gilbert's algorithm: the weights pick a point p of one class's convex hull and q of the
    other's, and ½‖p − q‖² is minimised. With a finite C, they are α, and the set is the dual's own.
    """
    is_hard = np.isinf(C)
    weights = worst_rows(np.zeros(len(y)), y, C) if is_hard else np.zeros(len(y))
    while True:
        scores = K @ (y * weights)
        vertex = worst_rows(scores, y, C)
        direction = vertex - weights
        slope = (0 if is_hard else direction.sum()) - (y * direction) @ scores
        curvature = (y * direction) @ K @ (y * direction)
        length = 0.0 if slope <= 0 else 1.0 if slope >= curvature else slope / curvature
        weights = weights + length * direction
        yield Iterate(multipliers(weights, K, y, C), _notes(vertex, length))
        if length == 0:
            return


def worst_rows(scores: Array, y: Array, C: float) -> Array:
    """C on the rows that are inside the margin when b is at its best, and 0 on the rest. It is a vertex of the dual.

    Pair the lowest scores of class +1 with the highest of class −1. No b clears a pair that is less than 2 apart.
    For a hard margin, the weight is 1 on the worst pair alone: a vertex of each hull.
    """
    order = np.argsort(y * scores, kind="stable")
    pairs = np.array(list(zip(order[y[order] > 0], order[y[order] < 0], strict=False)))
    vertex = np.zeros(len(y))
    if np.isinf(C):
        vertex[pairs[0]] = 1
    else:
        vertex[pairs[scores[pairs[:, 0]] - scores[pairs[:, 1]] < 2]] = C
    return vertex


def multipliers(weights: Array, K: Array, y: Array, C: float) -> Array:
    """α. A hard margin's weights give p and q, and w = 2(p − q)/‖p − q‖² puts those two on the margins."""
    return weights if np.isfinite(C) else 2 * weights / ((y * weights) @ K @ (y * weights))


def _notes(vertex: Array, length: float) -> dict[str, float | str]:
    return {"rows used": int(np.count_nonzero(vertex)), "step length": length}


Method = Callable[[Array, Array, float], Iterator[Iterate]]
METHODS: dict[str, Method] = {
    "smo": smo,
    "admm": admm,
    "interior": central_path,
    "gradient": projected_gradient,
    "subgradient": subgradient,
    "frank-wolfe": frank_wolfe,
}
