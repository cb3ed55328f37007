"""The outer level of SMO: choose blocks, shrink the rows that have settled, and keep the residuals up to date."""

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import LONGEST_CALL
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ..active_set.polish import MOST_FREE
from ..base import Stalled
from .cache import SINGLE, KernelSupply
from .shrinking import Survey
from .steps import MOST_ROWS, measure, optimise, step_nanoseconds

# The sizes and gains were found by timing. A factor of two either way changes a fit's time by a few per cent.
SMALL = 400  # a problem of no more rows is one block, in float64
HELD_FOR_A_SEARCH = 800  # rows, up to which they are one block, since each box of the search uses it again
BLOCK = 512  # the most rows of a block that is chosen from among others
BLOCK_GAIN = 10.0  # how far a block's violation must fall before the other rows are consulted
LEVEL_GAIN = 30.0  # the same, for the rows that shrinking kept
SAMPLE_GAIN = 4.0  # the same, for a random sample
MOST_GAIN = 1e4  # the same, where no row is left out: by then the gap is worth measuring again
SHRINKS_TO = 0.6  # of the rows. Keeping more saves less than updating the others afterwards costs
FEWEST_KEPT = 128  # rows, by shrinking
SAMPLED_FROM = 8  # blocks' worth of rows, from which a sample finds the boundary's rough shape first
SAMPLE = 0.25  # of the rows
EARLY = 1 / 16  # while fewer of the rows than this are support vectors, sampling pays
HELD_WHOLE = 3  # rows for each free one, up to which they are all worked on as one block
FIRST_BLOCK = 256  # rows, while all of them violate alike and the choice among them is blind
BLOCK_SHARE = 0.5  # of the rows, at most
SLEEP_FROM = 0.25  # of the scores' scale: the violation from which rows may sleep
SLEEP_DISTANCE = 2.0  # violations from the margin, beyond which they do
STAYING_AWAKE = 0.75  # of the rows, at most, or the others are not worth a sleep
NOISE_MARGIN = 8  # a violation within this many times the expected rounding error is no violation
TRUSTED = 100  # a violation this many times float32's error can be followed without recomputing the residuals
AIMED_ABOVE = 20  # and a goal is set no lower than this many times that error

# Steps, counted with a call's overhead, and what the polish costs in the same unit.
CALL_STEPS = 50
FIRST_STEPS = 1000
STEPS_FOR_EACH_ROW = 20  # ordinary problems take fewer
POLISH_FLOPS_IN_A_STEP = 1500
CRAWL = 2e7  # with no polish to come, SMO goes on for this many steps, and a hundred times the usual for each row


class Descent:
    """SMO on one box dual. β is feasible throughout, and `residual` is target − Kβ on the rows being worked on.

    If it is `impatient`, it gives up with `Stalled` once another method would be quicker.
    """

    def __init__(
        self, box: BoxDual, start: Candidate | None, supply: KernelSupply, impatient: bool, most_steps: float = np.inf
    ) -> None:
        self.box = box
        self.supply = supply
        self.impatient = impatient
        self.most_steps = most_steps
        self.rows = supply.rows
        self.lower = box.pieces.lower
        self.upper = box.pieces.upper
        self.ridge = box.pieces.ridge
        self.target = box.shifted_target
        self.beta, scores = box.warm(start)
        self.residual = self.target - scores - self.ridge * self.beta
        self.awake = self.rows
        self.asleep: list[tuple[Array, Array, Array]] = []  # rows, those that stayed awake, and the latter's β then
        self.sleep_from = SLEEP_FROM * box.score_scale
        self.steps = 0
        self.calls = 0
        self.moved_in_float32 = 0.0  # Σ(Δβ)² over the updates since the last refresh
        self.unit_noise = box.gram.precision * float(box.gram.diagonal.sum()) / len(self.rows)

    def solve(self, accuracy: float, needs_scores: bool = True) -> Candidate:
        """Descend until the duality gap is at most `accuracy`, relative to the objective and to ‖w‖².

        Unless it `needs_scores`, the rows that are asleep at the end are left for the certificate to check.
        """
        box = self.box
        if len(self.rows) <= SMALL and not self.beta.any():  # the last digits are cheap, if they come readily
            scores = min(box.score_scale, self.unit_noise / EPSILON * box.multiplier_scale)
            self.work_on(self.rows, self.rows, 4 * EPSILON * scores or 1)
        offset = box.constant + box.shift * (box.total or 0)
        while True:
            point = self.beta, self.residual, self.lower, self.upper, self.target, self.ridge
            top, bottom, excess = measure(*point, box.gram.diagonal, offset, box.can_stretch, accuracy)
            violation = top - bottom
            float32_error = self.unit_noise * SINGLE / EPSILON * self.moved_in_float32**0.5
            floor = NOISE_MARGIN * (self.unit_noise * float(self.beta @ self.beta) ** 0.5 + EPSILON * abs(top))
            goal = max(violation / min(max(2 * excess, 2), MOST_GAIN), floor)
            if float32_error > goal / NOISE_MARGIN and (violation < TRUSTED * float32_error or excess <= 1):
                self.refresh(top, bottom, 4 * float32_error + 2 * max(violation, 0))
            elif excess > 1 and violation > floor:
                self.descend(self.awake, max(goal, min(AIMED_ABOVE * float32_error, violation / 2)))
            elif not self.asleep:
                return Candidate(box.y * self.beta + 0.0, scores=self.target - self.residual - self.ridge * self.beta)
            elif needs_scores:
                self.wake()
            else:
                return Candidate(box.y * self.beta + 0.0)

    def descend(self, rows: Array, goal: float) -> None:
        """Bring the violation among these rows down to `goal`, by working on some of them and updating the rest."""
        block = rows[:0]
        with self.supply.cached(rows):
            while (survey := self.survey(rows)).violation > goal:
                self.check_patience()
                violation = survey.violation
                if len(rows) <= SMALL or self.supply.holds(rows):
                    self.work_on(rows, rows, max(goal, violation / MOST_GAIN))
                    continue
                if rows is self.awake and self.put_to_sleep(survey):
                    rows = self.awake
                    continue
                kept, others, gain = self.shrink(rows, survey)
                if len(kept) < SHRINKS_TO * len(rows):
                    before = self.beta[kept]
                    self.descend(kept, max(goal, violation / gain))
                    self.update(others, kept, self.beta[kept] - before)
                elif len(rows) <= min(HELD_WHOLE * survey.free, MOST_ROWS):
                    self.work_on(rows, rows, max(goal, violation / MOST_GAIN))
                else:
                    block = self.choose(rows, survey, block)
                    self.work_on(block, rows, max(goal, violation / BLOCK_GAIN))

    def survey(self, rows: Array) -> Survey:
        return Survey.of(rows, self.beta, self.residual, self.lower, self.upper)

    def shrink(self, rows: Array, survey: Survey) -> tuple[Array, Array, float]:
        """The rows to go on with, the others, and how far the violation must fall before those are looked at again."""
        kept, others = survey.unsettled(rows, FEWEST_KEPT)
        is_early = survey.support < EARLY * len(rows) and len(kept) >= SHRINKS_TO * len(rows)
        if is_early and len(rows) > SAMPLED_FROM * BLOCK:
            chosen = _sample(survey) | (self.beta[rows] != 0)
            return rows[chosen], rows[~chosen], SAMPLE_GAIN
        return kept, others, LEVEL_GAIN

    def put_to_sleep(self, survey: Survey) -> bool:
        """Near the end, put to sleep the rows that are much further from the margin than anything has still to move.

        Their β is held, and their residuals are not updated until they `wake`. Returns whether enough of them slept.
        """
        if not survey.violation < self.sleep_from:
            return False
        distance = SLEEP_DISTANCE * survey.violation
        awake, sleepers = survey.within(self.awake, survey.bottom - distance, survey.top + distance)
        if len(awake) > STAYING_AWAKE * len(self.awake):
            return False
        if not self.asleep:
            self.lower = self.lower.copy()
            self.upper = self.upper.copy()
        self.lower[sleepers] = self.upper[sleepers] = self.beta[sleepers]
        self.asleep.append((sleepers, awake, self.beta[awake]))
        self.awake = awake
        return True

    def wake(self) -> None:
        """Bring every sleeping row up to date, once."""
        for sleepers, awake, before in self.asleep:
            self.residual[sleepers] -= self.supply.product(sleepers, awake, self.beta[awake] - before)
        self.asleep = []
        self.awake = self.rows
        self.lower = self.box.pieces.lower
        self.upper = self.box.pieces.upper
        self.sleep_from /= LEVEL_GAIN  # in case any was wrong to sleep

    def choose(self, rows: Array, survey: Survey, last: Array) -> Array:
        """The worst violators on each side, with up to half of the block kept from the last one's free rows."""
        size = min(BLOCK, int(len(rows) * BLOCK_SHARE) if survey.support else FIRST_BLOCK, len(rows) // 2)
        kept = last[(self.beta[last] > self.lower[last]) & (self.beta[last] < self.upper[last])]
        kept = kept[:: 1 + 2 * len(kept) // (size + 1)]
        count = max(1, (size - len(kept)) // 2)
        chosen = np.zeros(len(self.rows), bool)
        chosen[kept] = True
        chosen[rows[(-survey.rising).argpartition(count)[:count]]] = True
        chosen[rows[survey.falling.argpartition(count)[:count]]] = True
        return chosen.nonzero()[0]

    def work_on(self, block: Array, rows: Array, goal: float) -> None:
        """Take SMO steps within the block, and bring the residuals of `rows`, which include it, up to date."""
        checkpoint()
        K = self.supply.block(block)
        before = self.beta[block]
        most = STEPS_FOR_EACH_ROW * len(block) // 2
        if block is rows:
            most = int(min(LONGEST_CALL / step_nanoseconds(len(block)), FIRST_STEPS + self.effort + 2 * most))
        most = int(max(0, min(most, self.most_steps - self.steps)))
        just_under = 0.9 * goal  # so that the block's own rounding does not leave it just over
        self.calls += 1
        self.steps += optimise(K, block, self.beta, self.residual, self.lower, self.upper, just_under, most)
        change = self.beta[block] - before
        self.update(rows, block, change)
        if block is not rows and self.box.has_ridge:
            self.residual[block] -= self.ridge[block] * change

    def update(self, rows: Array, changed: Array, change: Array) -> None:
        self.residual[rows] -= self.supply.product(rows, changed, change)
        if self.supply.dtype == np.float32:
            self.moved_in_float32 += change @ change

    def refresh(self, top: float, bottom: float, band: float) -> None:
        """Now that float32's errors begin to matter, recompute the residuals near the margin in float64."""
        support = self.beta.nonzero()[0]
        near, _ = self.survey(self.awake).within(self.awake, bottom - band, top + band)
        scores = self.box.gram.product(near, support, self.beta[support])
        self.residual[near] = self.target[near] - scores - self.ridge[near] * self.beta[near]
        self.moved_in_float32 = 0.0

    @property
    def effort(self) -> int:
        return self.steps + CALL_STEPS * self.calls

    def check_patience(self) -> None:
        n = len(self.rows)
        usual = STEPS_FOR_EACH_ROW * n
        if self.steps >= self.most_steps or not seconds_left():
            raise Stalled(Candidate(self.box.y * self.beta + 0.0))
        if self.effort < FIRST_STEPS + usual:
            return
        free = min(self.box.most_rank, int(np.count_nonzero((self.beta > self.lower) & (self.beta < self.upper))))
        polish = free**2 * (free + n / 10) / POLISH_FLOPS_IN_A_STEP
        if (self.impatient and free < MOST_FREE and self.effort > usual + polish) or self.effort > CRAWL + 100 * usual:
            raise Stalled(Candidate(self.box.y * self.beta + 0.0))


def _sample(survey: Survey) -> Array:
    """Some of the rows at random, with the worst pair."""
    chosen = np.random.default_rng(0).random(len(survey.rising)) < SAMPLE
    chosen[[survey.rising.argmax(), survey.falling.argmin()]] = True
    return chosen
