"""Sequential minimal optimisation, in two levels. It shares no optimisation code with the cvxpy path."""

import math
from dataclasses import dataclass

import numpy as np

from ..._util.interrupts import seconds_left
from ..._util.parameters import require_number
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ..base import QUICK_POLISH, Solver, Stalled, Task
from ..standard import solve_standard
from . import descent as levels
from .cache import KernelSupply, single_resolves
from .descent import Descent
from .proximal import Proximal

MOST_RESUMED = 5  # times that it goes on, to a tighter accuracy, after the certificate has said no
RESUMED_IN_FLOAT32 = 3
PAIR_NANOSECONDS = 10.0  # for the steps, over the square of the number of pieces


@dataclass
class SMO(Solver):
    """Sequential minimal optimisation on the box dual: each step optimises two multipliers exactly.

    Parameters
    ----------
    cache_mb : the most memory for kernel columns, which are kept where they cost more to compute than to fetch.
    max_steps : the most steps in the whole solve. With `finish=False`, the answer is where they end.
    """

    cache_mb: float = 1000
    max_steps: int | None = None

    polish_within = QUICK_POLISH

    def validate(self) -> None:
        require_number("cache_mb", self.cache_mb, zero=True)
        if self.max_steps is not None:
            require_number("max_steps", self.max_steps, zero=True)

    def cost(self, task: Task) -> float:
        """With few features K has a low rank, along whose null space SMO crawls."""
        gram = task.samples.gram
        n = len(gram)
        rank = n if gram.features is None else min(n, gram.features.shape[1])
        pieces = len(task.form.pieces) if isinstance(task.form, BoxDual) else n
        return n * n * gram.cost + PAIR_NANOSECONDS * pieces**2 * (n / rank) ** 0.5

    def solve(self, task: Task) -> Candidate:
        return self.solve_in(task, Run(task, self.cache_mb, math.inf if self.max_steps is None else self.max_steps))

    def solve_in(self, task: Task, run: "Run") -> Candidate:
        """Descend until the certificate is satisfied or the run has no steps left."""
        answer = task.start
        accuracy = task.tol
        if run.is_search and task.will_polish and len(task.samples) <= levels.SMALL:
            try:  # the last digits are cheap, if they come readily, and spare the polish a search of its own
                exact = solve_standard(task, run.solve_box, answer, 0.0)
                if task.judge(exact).accepted:
                    task.searched_exactly = exact
                    return exact
            except Stalled as stall:
                answer = stall.candidate
        while True:
            try:
                answer = solve_standard(task, run.solve_box, answer, accuracy)
            except Stalled as stall:
                return stall.candidate
            verdict = task.judge(answer)
            if verdict.accepted or run.resumed == MOST_RESUMED or task.worth_polishing(answer, self):
                return answer
            answer = verdict.candidate  # whose scores are free of float32's errors
            accuracy /= 2 * 4**run.resumed
            run.resumed += 1


class Run:
    """What the boxes of one solve share: their kernel values, and whether they have proved to need proximal steps."""

    def __init__(self, task: Task, cache_mb: float, steps_left: float) -> None:
        self.steps_left = steps_left
        self.will_polish = task.will_polish
        self.most_bytes = cache_mb * 1e6
        self.is_search = not isinstance(task.form, BoxDual)
        self.resumed = 0
        self.supply: KernelSupply | None = None
        self.proximal: Proximal | None = None

    def solve_box(self, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
        can_condition = not self.will_polish and self.steps_left == math.inf and Proximal.takes(box)
        if self.proximal is None and not (can_condition and self.resumed > 1):
            descent = Descent(box, start, self._supply(box), self.will_polish or can_condition, self.steps_left)
            try:
                return descent.solve(accuracy, self.is_search or self.resumed > 0)
            except Stalled as stall:
                if not can_condition or not seconds_left():
                    raise
                start = stall.candidate
            finally:
                self.steps_left -= descent.steps
        self.proximal = self.proximal or Proximal(box)
        return self.proximal.solve(box, start, accuracy)

    def _supply(self, box: BoxDual) -> KernelSupply:
        single = len(box.y) > levels.SMALL and self.resumed < RESUMED_IN_FLOAT32 and single_resolves(box)
        dtype = np.float32 if single else np.float64
        if self.supply is None or self.supply.gram is not box.gram or self.supply.dtype != dtype:
            self.supply = KernelSupply(box, dtype, self.most_bytes)
            if self.is_search and len(box.y) <= levels.HELD_FOR_A_SEARCH:
                self.supply.block(self.supply.rows)
        return self.supply
