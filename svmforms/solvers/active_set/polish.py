"""The polish: active-set steps from any feasible point to machine precision. It is a complete solver in itself."""

import numpy as np

from ..._util.arrays import EPSILON, Array, dense
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import LONGEST_CALL
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ..base import Stalled
from .steps import new_state, run

MOST_FREE = 4000  # rows of the basis, whose factor is dense: 128 MB, and some seconds to build
VIOLATORS = 128  # the fewest brought in from each side in one round, so that a round's own cost is well spread
MOST_FEATURE_ENTRIES = 20_000_000  # in the dense copy of the working rows through which w is carried
STEPS_FOR_EACH_ROW = 100  # a row comes and goes a few times at most, so this many means cycling
FEWEST_STEPS = 2000
NOISE_MARGIN = 4  # a violation within this many times the expected rounding error is no violation
CARRIED_ROUNDINGS = 100  # w may differ from Σβφ by this many of that sum's rounding errors, and still be kept


@np.errstate(over="ignore")  # then all is noise, and it ends
def polish_box(box: BoxDual, start: Candidate | None, accuracy: float = 0.0) -> Candidate:
    """Solve on the free rows and the worst violators, update every residual, and repeat until nothing improves."""
    gram = box.gram
    pieces = box.pieces
    w = None
    if start is None or gram.features is None:
        beta, scores = box.warm(start)
    else:  # the scores will come from w
        beta = box.snap_to_bounds(box.y * start.alpha)
        w = start.w
    rows = np.arange(0)
    previous = np.inf
    idle_rounds = 0
    steps = FEWEST_STEPS + STEPS_FOR_EACH_ROW * len(beta)
    while True:
        checkpoint()
        w = _carried(box, beta, w)
        scores = scores if w is None else gram.features @ w
        residual = box.shifted_target - scores - pieces.ridge * beta
        rising = np.where(beta < pieces.upper, residual, -np.inf)
        falling = np.where(beta > pieces.lower, residual, np.inf)
        top = rising.argmax()
        bottom = falling.argmin()
        violation = rising[top] - falling[bottom]
        noise = _noise(box, beta, w, scores, top)
        seen = len(rows) == len(beta) or (top in rows and bottom in rows)
        idle_rounds = idle_rounds + 1 if seen and violation > previous / 2 else 0
        if not violation > NOISE_MARGIN * noise or idle_rounds == 2 or steps <= 0:
            break
        rows = _working_set(box, rising, falling, rows)
        previous = violation
        before = beta.copy()
        w, taken = solve_rows(box, rows, beta, residual, w, max(noise, EPSILON * violation), steps)
        beta = box.snap_to_bounds(beta)
        steps = steps - taken if seconds_left() else 0
        if gram.features is None:
            scores = box.rescored(beta, before, scores)
    answer = Candidate(box.y * beta + 0.0, w, None, scores)
    if steps <= 0:
        raise Stalled(answer)
    return answer


def solve_rows(
    box: BoxDual, rows: Array, beta: Array, residual: Array, w: Array | None, noise: float, steps: int
) -> tuple[Array | None, int]:
    """Optimise β over the given rows, in place. Returns the new w, if it could be carried, and the steps used."""
    gram = box.gram
    pieces = box.pieces
    m = len(rows)
    carry = w is not None and m * len(w) <= MOST_FEATURE_ENTRIES
    features = dense(gram.features[rows]) if carry else np.empty((m, 0))
    K = gram.block(rows, rows)
    K.flat[:: m + 1] += pieces.ridge[rows]
    limits = pieces.ridge[rows], pieces.lower[rows], pieces.upper[rows]
    state = new_state(K, features, *limits, beta[rows], residual[rows], np.array(w if carry else ()))
    batch = min(STEPS_FOR_EACH_ROW * m // 5, 1 + int(LONGEST_CALL / (m * max(m, features.shape[1]))))
    taken = 0
    while not run(state, noise, batch) and taken < min(steps, STEPS_FOR_EACH_ROW * m) and seconds_left():
        checkpoint()
        taken += batch
    beta[rows] = state.beta
    return state.w if carry else None, taken + m // 4 + 1


def _carried(box: BoxDual, beta: Array, w: Array | None) -> Array | None:
    """w, for as long as it differs from Σ βᵢφ(xᵢ) by no more than that sum's rounding."""
    if box.gram.features is None:
        return None
    summed = box.gram.features.T @ beta
    rounding = CARRIED_ROUNDINGS * EPSILON * (np.abs(beta) @ np.sqrt(box.gram.diagonal))
    return w if w is not None and (w - summed) @ (w - summed) <= rounding**2 else summed


def _noise(box: BoxDual, beta: Array, w: Array | None, scores: Array, row: np.intp) -> float:
    """The rounding error to expect in the residual of a row on the margin."""
    diagonal = box.gram.diagonal
    size = np.sqrt(diagonal.mean() * (beta**2 @ diagonal))
    if w is not None:  # which spares the digits that the terms of Kβ lose in cancelling
        size = np.sqrt(diagonal.mean() * (w @ w)) + min(box.score_scale, size)
    return 2 * float(box.gram.precision * size + EPSILON * abs(box.shifted_target[row] - scores[row]))


def _working_set(box: BoxDual, rising: Array, falling: Array, last: Array) -> Array:
    """The free rows, the latest first if they are too many, and the worst violators on each side."""
    n = len(rising)
    free = np.isfinite(rising) & np.isfinite(falling)
    most = min(MOST_FREE, 2 * (box.most_rank + VIOLATORS))
    if free.sum() > most:
        priority = np.where(free, np.abs(rising - np.median(rising[free])), -1)
        priority[last[free[last]][: most // 2]] = np.inf
        free = np.zeros(n, bool)
        free[np.argpartition(priority, n - most)[n - most :]] = True
    chosen = free.copy()
    count = max(VIOLATORS, int(free.sum()) // 4)
    for violations in (rising - falling.min(), rising.max() - falling):
        wanted = ((violations > 0) & ~free).nonzero()[0]
        chosen[wanted if len(wanted) <= count else wanted[np.argpartition(-violations[wanted], count)[:count]]] = True
    return chosen.nonzero()[0]
