"""The outer level of SMO: choose blocks, shrink the rows that have settled, and keep the residuals up to date."""

import numpy as np

from ...arrays import EPSILON, Array
from ...forms import BoxDual, Candidate
from ...kernels.base import Gram
from ...machine import LONGEST_CALL
from ..base import Stalled
from ..finish import MOST_FREE
from .cache import ColumnCache
from .steps import optimise, survey

BLOCK = 512  # rows of one block
WHOLE = 1024  # this many rows, or fewer, are one block
BLOCK_GAIN = 10.0  # how far a block's violation must fall before the other rows are consulted
LEVEL_GAIN = 30.0  # the same, for the rows that shrinking kept
BAND = 0.0
SHRINK = 0.6
SINGLE = float(np.finfo(np.float32).eps)


class Descent:
    """SMO on one box dual. β is feasible throughout, and `residual` is y − Kβ on the rows being worked on."""

    def __init__(self, box: BoxDual, start: Candidate | None, cache_bytes: float, rescue: bool, single: bool) -> None:
        self.box, self.rescue, self.rows = box, rescue, np.arange(len(box.y))
        self.lower, self.upper = box.signed
        self.beta, scores = _warm(box, start)
        self.residual = box.target - scores - box.ridge * self.beta
        self.dtype = np.float32 if single and _single_resolves(box) else np.float64
        self.gram: Gram | ColumnCache = box.gram
        self.cache_bytes = cache_bytes
        self.steps, self.drift = 0, 0.0  # drift: Σ(Δβ)² of the updates that were made in float32
        self.scale = float(box.gram.diagonal.mean())
        self.held: tuple[Array, Array] | None = None

    def solve(self, accuracy: float) -> Candidate:
        """Descend until the duality gap is at most `accuracy`, relative to the objective and to ‖w‖²."""
        while True:
            rising, falling = self.survey(self.rows)
            violation = rising.max() - falling.min()
            excess = self.excess(rising, falling, violation, accuracy)
            floor = 8 * (self.noise(EPSILON, float(self.beta @ self.beta)) + EPSILON * abs(rising.max()))
            goal = max(violation / min(max(2 * excess, 2), 1e4), floor)
            if self.drift and self.refresh(rising, falling, violation, goal, excess):
                continue
            if excess <= 1 or violation <= floor:
                return self.candidate()
            self.descend(
                self.rows,
                max(goal, 20 * self.noise(SINGLE, self.drift))
                if violation > 40 * self.noise(SINGLE, self.drift)
                else goal,
            )

    def descend(self, rows: Array, goal: float) -> None:
        """Bring the violation among these rows down to `goal`, by working on some of them and updating the rest."""
        if (
            self.gram is self.box.gram
            and len(rows) > WHOLE
            and ColumnCache.pays(self.gram, rows, self.dtype, self.cache_bytes)
        ):
            self.gram = ColumnCache(self.gram, rows, self.dtype)
            self.descend(rows, goal)
            self.gram = self.gram if rows is self.rows else self.box.gram
            return
        last = rows[:0]
        while True:
            rising, falling = self.survey(rows)
            top, bottom = rising.max(), falling.min()
            if not top - bottom > goal:
                return
            self.check_patience()
            unsettled = (rising > bottom - BAND * (top - bottom)) | (falling < top + BAND * (top - bottom))
            if len(rows) > WHOLE and np.count_nonzero(unsettled) < SHRINK * len(rows):
                some, before = rows[unsettled], self.beta[rows[unsettled]]
                self.descend(some, max(goal, (top - bottom) / LEVEL_GAIN))
                self.update(rows[~unsettled], some, before)
            else:
                some = last = rows if len(rows) <= WHOLE else self.choose(rows, rising, falling, last)
                before = self.beta[some]
                self.optimise(some, max(goal, (top - bottom) / (1e4 if some is rows else BLOCK_GAIN)), some is rows)
                self.update(rows, some, before)

    def choose(self, rows: Array, rising: Array, falling: Array, last: Array) -> Array:
        """The worst violators on each side, with up to half of the block kept from the last one's free rows."""
        kept = last[(self.beta[last] > self.lower[last]) & (self.beta[last] < self.upper[last])]
        kept = kept[:: 1 + 2 * len(kept) // (BLOCK + 1)]
        count = (BLOCK - len(kept)) // 2
        sides = np.argpartition(-rising, count)[:count], np.argpartition(falling, count)[:count]
        return np.unique(np.concatenate([kept, rows[sides[0]], rows[sides[1]]]))

    def optimise(self, rows: Array, goal: float, whole: bool) -> None:
        if self.held is None or self.held[0] is not rows:
            K = self.gram.block(rows, rows, self.dtype)
            K.flat[:: len(rows) + 1] += self.box.ridge[rows]
            self.held = rows, K
        first = int(self.survey(rows)[0].argmax())
        beta, memory = self.beta[rows], np.empty((4, len(rows)), self.dtype)
        memory[0] = self.residual[rows] - self.residual[rows[first]]
        most = (
            min(int(2 * LONGEST_CALL / (50 + len(rows))), 1000 + self.steps + 20 * len(rows)) if whole else 10 * BLOCK
        )
        self.steps += 50 + optimise(
            self.held[1], beta, self.lower[rows], self.upper[rows], memory, first, 0.9 * goal, most
        )
        self.beta[rows] = beta

    def update(self, rows: Array, changed: Array, before: Array) -> None:
        """Bring these rows' residuals up to date, through only the columns whose β moved."""
        change = self.beta[changed] - before
        moved = change.nonzero()[0]
        if self.held is not None and self.held[0] is rows:
            self.residual[rows] -= change.astype(self.dtype) @ self.held[1]
        else:
            self.residual[rows] -= self.gram.product(rows, changed[moved], change[moved], self.dtype)
            if self.box.ridge[0] > 0 and self.held is not None and self.held[0] is changed:
                self.residual[changed] -= self.box.ridge[changed] * change
        if self.dtype == np.float32:
            self.drift += change @ change

    def refresh(self, rising: Array, falling: Array, violation: float, goal: float, excess: float) -> bool:
        """Once float32's errors begin to matter, recompute the residuals near the margin in float64."""
        noise = self.noise(SINGLE, self.drift)
        if noise < goal / 8 or (violation > 100 * noise and excess > 1):
            return False
        band = 4 * noise + 2 * max(violation, 0)
        near = self.rows[(rising > falling.min() - band) | (falling < rising.max() + band)]
        support, box = self.beta.nonzero()[0], self.box
        scores = box.gram.product(near, support, self.beta[support])
        self.residual[near], self.drift = box.target[near] - scores - box.ridge[near] * self.beta[near], 0.0
        return True

    def excess(self, rising: Array, falling: Array, violation: float, accuracy: float) -> float:
        """The duality gap, as a multiple of what is allowed."""
        if not violation > 0:
            return 0.0
        box, beta, r = self.box, self.beta, self.residual
        free = rising == falling
        b = r[free].mean() if free.any() else rising.max() - violation / 2
        up, down = np.maximum(rising - b, 0), np.maximum(b - falling, 0)
        if box.ridge[0] > 0:
            gap = (up + down) ** 2 @ (0.5 / box.ridge)
        else:
            gap = up @ (self.upper - beta) + down @ (beta - self.lower)
        if violation < accuracy:  # stretching the classifier by that much would put every row right
            gap = min(gap, violation * np.abs(beta).sum())
        objective, norm2 = beta @ (box.target + r) / 2, beta @ (box.target - r - box.ridge * beta)
        negligible = accuracy * (beta**2 @ box.gram.diagonal)  # a ‖w‖² below this is as good as zero
        allowed = accuracy * min(objective, max(10 * norm2, negligible) or objective)
        return float(gap / allowed) if allowed > 0 else np.inf

    def noise(self, epsilon: float, squares: float) -> float:
        """The error in a residual that was summed, at this precision, from coefficients with these squares."""
        return float(epsilon * self.box.gram.precision / EPSILON * self.scale * np.sqrt(squares))

    def check_patience(self) -> None:
        """Give up once the finish would be quicker or, if there is none to come, after a very long crawl."""
        n, features = len(self.rows), self.box.gram.features
        if self.steps < 1000 + 30 * n:
            return
        free = np.count_nonzero((self.beta > self.lower) & (self.beta < self.upper))
        if features is not None and self.box.ridge[0] == 0:
            free = min(free, features.shape[1])
        quick = self.rescue and free < MOST_FREE and self.steps > 30 * n + free**2 * (free + n / 10) / 300
        if quick or self.steps > 2e7 + 2000 * n:
            raise Stalled(Candidate(self.box.y * self.beta + 0.0))

    def survey(self, rows: Array) -> tuple[Array, Array]:
        return survey(rows, self.beta, self.residual, self.lower, self.upper)

    def candidate(self) -> Candidate:
        box = self.box
        return Candidate(box.y * self.beta + 0.0, scores=box.target - self.residual - box.ridge * self.beta)


def _warm(box: BoxDual, start: Candidate | None) -> tuple[Array, Array]:
    """A feasible β at or near the start, and Kβ."""
    if start is None:
        return np.zeros(len(box.y)), np.zeros(len(box.y))
    beta = box.y * box.settled(start.alpha)
    if start.scores is None or start.w is not None:
        return beta, box.gram.times(beta)
    change = beta - box.y * start.alpha
    change[np.abs(change) <= 1e-14 * np.abs(beta)] = 0
    return beta, start.scores + box.gram.times(change)


def _single_resolves(box: BoxDual) -> bool:
    """Whether float32 is worth using, and its errors would stay far below the margin."""
    gram, largest = box.gram, float(box.gram.diagonal.max())
    error = SINGLE * gram.precision / EPSILON * largest * box.reach.max()
    return len(gram) > BLOCK and gram.features is None and 1e-12 < largest < 1e12 and 1e-25 < error < 5e-3
