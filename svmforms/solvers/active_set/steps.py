"""A feasible active-set method for the box dual on a working set, compiled.

The free rows must all have the same residual r = target − Kβ, which is then b. The basis holds free rows that
are affinely independent, with the Cholesky factor of their block of G = K + shift·11ᵀ. A Newton step equalises
their residuals or runs one of them into a bound. A row that depends on the basis gives a direction with no
curvature instead, which is followed to a bound. One row comes or goes at a time, so the objective never rises.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ..._util.arrays import EPSILON, Array
from ..._util.machine import compiled, compiled_part

OUTSIDE, INSIDE, BARRED = range(3)  # a row's relation to the basis
DIRECTION, CHANGE, ONES, SPARE = range(4)  # the rows of the working memory
UNBOUNDED = 1e300  # stands for infinity, but times 0 it is 0
BELOW_ANY_RESIDUAL = -1e100  # where the search for the largest residual starts
MOVE_ROUNDING = 8 * EPSILON  # of a move in w, relative to the sum of its terms' sizes
CANCELLED = 1e-7  # a squared distance under this share of the largest Kᵢᵢ has lost half of its digits
FEATURE_NOISE = 1e-22  # in a refined squared distance through features: a distance with five digits above rounding
GRAM_NOISE = 16 * EPSILON  # in one through K, where nothing is squared after the rounding
LONGEST_NEWTON = 2.0  # a Newton step's length is 1 but for rounding
EQUAL_SHARE = 1 / 8  # of the noise: residuals this close are equal, and leave the rest of it for the other rows


class State(NamedTuple):
    """A working set's problem, its current point, and its basis. The steps change it in place."""

    K: Array  # with the ridge on its diagonal
    features: Array  # no columns where there are none to carry w in
    ridge: Array
    lower: Array
    upper: Array
    beta: Array
    residual: Array
    w: Array
    shift: float
    status: Array
    basis: Array
    size: Array  # of the basis, as an array of one so that it can change
    factor: Array  # lower triangular
    vectors: Array  # working memory, with the rows DIRECTION, CHANGE, ONES and SPARE
    move: Array  # the change in w along the current direction


@register_jitable
def new_state(
    K: Array, features: Array, ridge: Array, lower: Array, upper: Array, beta: Array, residual: Array, w: Array
) -> State:
    """The state with these fields, and an empty basis."""
    n = len(K)
    shift = 0.0
    for k in range(n):
        shift = max(shift, K[k, k])
    status = np.zeros(n, np.int64)
    basis = np.zeros(n + 1, np.int64)
    size = np.zeros(1, np.int64)
    memory = np.empty((n, n)), np.zeros((4, n + 1)), np.zeros(features.shape[1])
    return State(K, features, ridge, lower, upper, beta, residual, w, shift or 1.0, status, basis, size, *memory)


@compiled_part
def dot(a: Array, b: Array, n: int) -> float:
    """a[:n]·b[:n]."""
    total = 0.0
    for k in range(n):
        total += a[k] * b[k]
    return total


@compiled_part
def add(target: Array, factor: float, source: Array, n: int) -> None:
    """target[:n] += factor·source[:n]."""
    for k in range(n):
        target[k] += factor * source[k]


@compiled_part
def fill(target: Array, value: float, n: int) -> None:
    """target[:n] = value."""
    for k in range(n):
        target[k] = value


@compiled_part
def forward(L: Array, x: Array, n: int) -> None:
    """Replace x by L⁻¹x, in the first n places."""
    for i in range(n):
        x[i] = (x[i] - dot(L[i], x, i)) / L[i, i]


@compiled_part
def backward(L: Array, x: Array, n: int) -> None:
    """Replace x by L⁻ᵀx, in the first n places."""
    for i in range(n - 1, -1, -1):
        x[i] /= L[i, i]
        add(x, -x[i], L[i], i)


@compiled_part
def image(s: State, count: int) -> float:
    """CHANGE = Kd for the direction d on the first `count` places of the basis. Returns the curvature dᵀKd.

    Through features this is accurate however small it is, and a move in w that is only rounding is dropped.
    """
    d = s.vectors[DIRECTION]
    change = s.vectors[CHANGE]
    n, p = s.features.shape
    curvature = 0.0
    rounding = 0.0
    fill(change, 0.0, n)
    if p == 0:
        for k in range(count):
            add(change, d[k], s.K[s.basis[k]], n)
        for k in range(count):
            curvature += d[k] * change[s.basis[k]]
        return curvature
    fill(s.move, 0.0, p)
    for k in range(count):
        i = s.basis[k]
        add(s.move, d[k], s.features[i], p)
        change[i] = s.ridge[i] * d[k]
        curvature += change[i] * d[k]
        rounding += abs(d[k])
    length2 = dot(s.move, s.move, p)
    if length2 <= (MOVE_ROUNDING * rounding) ** 2 * s.shift:
        fill(s.move, 0.0, p)
        return curvature
    for i in range(n):
        change[i] += dot(s.features[i], s.move, p)
    return curvature + length2


@compiled_part
def balance(s: State, m: int, count: int) -> None:
    """Make the direction sum to zero by a multiple of G⁻¹1, which moves the basis's residuals all alike."""
    d = s.vectors[DIRECTION]
    ones = s.vectors[ONES]
    fill(ones, 1.0, count)
    excess = dot(d, ones, count)
    forward(s.factor, ones, m)
    total = dot(ones, ones, m)
    backward(s.factor, ones, m)
    add(d, -excess / total, ones, m)


@compiled_part
def drop(s: State, k: int) -> None:
    """Take place k out of the basis, and restore the factor by Givens rotations."""
    L = s.factor
    m = s.size[0] - 1
    cosines = s.vectors[ONES]
    sines = s.vectors[SPARE]
    s.status[s.basis[k]] = OUTSIDE
    s.size[0] = m
    for i in range(k, m):
        s.basis[i] = s.basis[i + 1]
        for j in range(k):
            L[i, j] = L[i + 1, j]
        carried = L[i + 1, k]
        for j in range(k, i):
            L[i, j] = cosines[j] * carried + sines[j] * L[i + 1, j + 1]
            carried = cosines[j] * L[i + 1, j + 1] - sines[j] * carried
        L[i, i] = np.sqrt(carried * carried + L[i + 1, i + 1] * L[i + 1, i + 1])
        cosines[i] = carried / L[i, i]
        sines[i] = L[i + 1, i + 1] / L[i, i]


@compiled_part
def step(s: State, count: int, longest: float) -> tuple[int, float]:
    """Follow the direction downhill to the minimum or a bound. Returns that bound's place, or −1, and how far."""
    d = s.vectors[DIRECTION]
    curvature = image(s, count)
    slope = 0.0
    b = s.residual[s.basis[0]]
    for k in range(count):
        slope += d[k] * (s.residual[s.basis[k]] - b)
    sign = 1.0 if slope >= 0 else -1.0
    t = min(abs(slope) / curvature, longest) if curvature > 0 else longest
    blocker = -1
    for k in range(count):
        i = s.basis[k]
        room = s.upper[i] - s.beta[i] if sign * d[k] > 0 else s.beta[i] - s.lower[i]
        if room < t * abs(d[k]):
            t = room / abs(d[k])
            blocker = k
    if t >= UNBOUNDED:
        return -1, 0.0
    for k in range(count):
        i = s.basis[k]
        moved = s.beta[i] + sign * t * d[k] if k != blocker else s.upper[i] if sign * d[k] > 0 else s.lower[i]
        s.beta[i] = min(max(moved, s.lower[i]), s.upper[i])
    add(s.residual, -sign * t, s.vectors[CHANGE], len(s.beta))
    add(s.w, sign * t, s.move, len(s.w))
    return blocker, t


@compiled_part
def independent(s: State, j: int) -> bool:
    """Write row j's line of the factor, and say if it is sound. If not, DIRECTION is j less its projection."""
    L = s.factor
    m = s.size[0]
    d = s.vectors[DIRECTION]
    spare = s.vectors[SPARE]
    s.basis[m] = j
    for k in range(m):
        L[m, k] = s.K[j, s.basis[k]] + s.shift
    forward(L, L[m], m)
    distance2 = s.K[j, j] + s.shift - dot(L[m], L[m], m)
    noise = 0.0
    if distance2 < CANCELLED * s.shift:  # refine the projection, and measure what is left
        for k in range(m):
            d[k] = -L[m, k]
        backward(L, d, m)
        d[m] = 1.0
        for again in (True, True, False):
            fill(spare, 1.0, m + 1)
            total = dot(d, spare, m + 1)
            distance2 = image(s, m + 1) + s.shift * total * total
            if not (again and len(s.w)):
                break
            for k in range(m):
                spare[k] = s.vectors[CHANGE, s.basis[k]] + s.shift * total
            forward(L, spare, m)
            add(L[m], 1.0, spare, m)
            backward(L, spare, m)
            add(d, -1.0, spare, m)
        noise = (FEATURE_NOISE if len(s.w) else GRAM_NOISE) * s.shift * dot(d, d, m + 1)
    L[m, m] = np.sqrt(max(distance2, noise))
    return distance2 > noise


@compiled_part
def admit(s: State, j: int) -> bool:
    """Bring row j into the basis, or else to a bound. Returns whether anything came of it."""
    moved = False
    while not independent(s, j):
        m = s.size[0]
        balance(s, m, m + 1)
        blocker, t = step(s, m + 1, UNBOUNDED)
        moved |= t > 0
        if blocker == m:
            return moved
        if blocker < 0:
            break
        drop(s, blocker)
    s.status[j] = INSIDE
    s.size[0] += 1
    return True


@compiled_part
def spread(s: State) -> float:
    """How far the basis's residuals are from equal."""
    low = UNBOUNDED
    high = -UNBOUNDED
    for k in range(s.size[0]):
        low = min(low, s.residual[s.basis[k]])
        high = max(high, s.residual[s.basis[k]])
    return max(high - low, 0.0)


@compiled_part
def newton(s: State) -> tuple[int, float]:
    """Step towards equal residuals on the basis. Returns what `step` does."""
    m = s.size[0]
    d = s.vectors[DIRECTION]
    for k in range(m):
        d[k] = s.residual[s.basis[k]] - s.residual[s.basis[0]]
    forward(s.factor, d, m)
    backward(s.factor, d, m)
    balance(s, m, m)
    balance(s, m, m)  # again, since the first time may have cancelled most of d
    return step(s, m, LONGEST_NEWTON)


@compiled_part
def entering(s: State, threshold: float) -> int:
    """The row outside the basis that violates its condition most, or −1 if none does by `threshold`."""
    b = s.residual[s.basis[0]]
    choice = -1
    if s.size[0] == 0:
        b = BELOW_ANY_RESIDUAL
        threshold = 0.0
        for i in range(len(s.beta)):
            if s.beta[i] < s.upper[i] and s.status[i] == OUTSIDE and s.residual[i] > b:
                b = s.residual[i]
                choice = i
        return choice
    for i in range(len(s.beta)):
        violation = s.residual[i] - b
        movable = s.beta[i] < s.upper[i] if violation > 0 else s.beta[i] > s.lower[i]
        if movable and s.status[i] == OUTSIDE and abs(violation) > threshold:
            threshold = abs(violation)
            choice = i
    return choice


@compiled
def run(s: State, noise: float, steps: int) -> bool:
    """Take up to `steps` steps, and say whether the working set is solved to `noise`. It can be called again."""
    n = len(s.beta)
    waiting = 0
    before = UNBOUNDED
    newest = -1
    for _ in range(steps):
        while waiting < n and not (
            s.status[waiting] == OUTSIDE and s.lower[waiting] < s.beta[waiting] < s.upper[waiting]
        ):
            waiting += 1
        j = waiting
        width = spread(s) if waiting == n else 0.0
        waiting = min(waiting + 1, n)
        if noise * EQUAL_SHARE < width < before / 2:
            blocker, t = newton(s)
            before = width
            if blocker >= 0:
                i = s.basis[blocker]
                before = UNBOUNDED
                drop(s, blocker)
                if i == newest and t == 0:  # its violation was rounding
                    s.status[i] = BARRED
            continue
        if j == n:
            j = newest = entering(s, max(noise, 2 * width))
            if j < 0:
                return True
        before = UNBOUNDED
        if not admit(s, j):
            s.status[j] = BARRED
    return False
