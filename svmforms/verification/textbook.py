"""Sequential minimal optimisation, written to be read. `solve(..., solver="smo")` is the fast one.

maximise Σαᵢ − ½ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ subject to 0 ≤ αᵢ ≤ C and Σαᵢyᵢ = 0. The classifier is f(x) = Σ αᵢyᵢk(xᵢ, x) + b.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Array, as_floats
from .._util.parameters import require_number
from ..errors import Infeasible, InputError, NotCertified

MOST_STEPS = 1_000_000  # many seconds' work, which only badly scaled features need
FIRST_VIOLATION = 2  # at α = 0, a row of one class needs b ≥ 1 and a row of the other b ≤ −1


class Step(NamedTuple):
    """One move by t: αᵢ gains yᵢt and αⱼ loses yⱼt, which leaves Σαy as it was."""

    i: int
    j: int
    unclipped: float  # the best t if α had no bounds; infinite if the two points coincide
    clipped: float  # the t that was taken
    alpha: Array  # after the step, as are the next two
    b: float
    violation: float  # of the KKT conditions, by the worst pair


def smo_steps(K: ArrayLike, y: ArrayLike, C: float, tol: float = 1e-3) -> Iterator[Step]:
    """Start from α = 0, and improve the pair that most violates the KKT conditions until none does by `tol`.

    The pair (i, j) moves by t = violation / (Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ), clipped so that both stay in [0, C].

    Parameters
    ----------
    K, y, C, tol
        As for `textbook_smo`.

    Yields
    ------
    Step
        `i`, `j`, the `unclipped` and `clipped` t, and then `alpha`, `b` and the `violation` that is left.
    """
    K, y = _checked(K, y, C, tol)
    alpha = np.zeros(len(y))
    rises_to = np.where(y > 0, C, 0.0)  # where each αᵢ stops as αᵢyᵢ rises
    falls_to = np.where(y > 0, 0.0, C)  # and as it falls
    gradient = y.copy()  # by αᵢyᵢ: yᵢ − Σⱼ αⱼyⱼKᵢⱼ, which is also the b that would put row i exactly on the margin

    def worst_pair() -> tuple[int, int]:
        """A row whose αy can rise needs b ≥ its gradient. A row whose αy can fall needs b ≤ its gradient."""
        floors = np.where(alpha != rises_to, gradient, -np.inf)
        ceilings = np.where(alpha != falls_to, gradient, np.inf)
        return int(floors.argmax()), int(ceilings.argmin())

    i, j = worst_pair()
    violation = gradient[i] - gradient[j]
    while violation > tol:  # no b satisfies both
        curvature = K[i, i] + K[j, j] - 2 * K[i, j]
        unclipped = violation / curvature if curvature > 0 else np.inf
        room_i = abs(rises_to[i] - alpha[i])
        room_j = abs(falls_to[j] - alpha[j])
        t = min(unclipped, room_i, room_j)
        if t == np.inf:
            raise Infeasible(f"rows {i} and {j} are one point with both labels, so there is no hard margin")
        alpha[i] = rises_to[i] if t == room_i else alpha[i] + y[i] * t  # land exactly on a bound, despite rounding
        alpha[j] = falls_to[j] if t == room_j else alpha[j] - y[j] * t
        gradient -= t * (K[i] - K[j])

        moved = (i, j)
        i, j = worst_pair()
        violation = gradient[i] - gradient[j]
        b = (gradient[i] + gradient[j]) / 2  # right whether or not any α is strictly between 0 and C
        yield Step(*moved, float(unclipped), float(t), alpha.copy(), float(b), max(0.0, float(violation)))


def textbook_smo(K: ArrayLike, y: ArrayLike, C: float, tol: float = 1e-3) -> tuple[Array, float]:
    """Maximise Σαᵢ − ½ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ subject to 0 ≤ αᵢ ≤ C and Σαᵢyᵢ = 0, by running `smo_steps` to its end.

    Parameters
    ----------
    K : array of shape (n, n)
        The Gram matrix.
    y : array of shape (n,)
        Labels of −1 and +1.
    C : float
        The penalty. An infinite C is the hard margin, for classes that can be separated.
    tol : float
        The largest violation of the KKT conditions to accept, in units of the margin yf(x).

    Returns
    -------
    alpha : array of shape (n,)
    b : float
        The classifier is f(x) = Σ αᵢyᵢk(xᵢ, x) + b.
    """
    for count, step in enumerate(smo_steps(K, y, C, tol)):
        if count == MOST_STEPS:
            remedy = "scale the features" if np.isfinite(C) else "there may be no hard margin, so try a finite C"
            raise NotCertified(f"the KKT violation is {step.violation:.1e} after {count:,} steps: {remedy}")
    return step.alpha, step.b


def _checked(K: ArrayLike, y: ArrayLike, C: float, tol: float) -> tuple[Array, Array]:
    K = as_floats(K, "K")
    y = as_floats(y, "y")
    require_number("C", C, infinite=True)
    require_number("tol", tol)
    if tol >= FIRST_VIOLATION:
        raise InputError(f"tol must be below {FIRST_VIOLATION}, which is the violation at α = 0, not {tol}")
    if y.ndim != 1 or set(y) != {-1, 1}:
        raise InputError("y must be a vector of −1 and +1, with both present")
    if K.shape != (len(y), len(y)):
        raise InputError(f"K must be {len(y)} × {len(y)}, with a row and a column for each label, not {K.shape}")
    return K, y
