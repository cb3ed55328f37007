"""Sequential minimal optimisation, in two levels. It shares no optimisation code with the cvxpy path."""

from dataclasses import dataclass

from ...forms import BoxDual, Candidate
from ...parameters import require_number
from ..base import Solver, Stalled, Task
from ..standard import solve_standard
from .descent import Descent


@dataclass
class SMO(Solver):
    """`cache_mb` caps the store of kernel columns, which is used where they cost more to compute than to fetch."""

    cache_mb: float = 1000

    finish_within = (1000, 100)

    def validate(self) -> None:
        require_number("cache_mb", self.cache_mb, zero=True)

    def solve(self, task: Task) -> Candidate:
        answer, accuracy, failures = task.start, task.tol, 0

        def solve_box(box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
            return Descent(box, start, self.cache_mb * 1e6, task.rescue, single=failures < 3).solve(accuracy)

        while True:
            try:
                answer = solve_standard(task, solve_box, answer, accuracy)
            except Stalled as stall:
                return stall.candidate
            if (
                task.worth_finishing(answer, self)
                or failures == 5
                or (verdict := task.judge(answer)).certificate.optimal
            ):
                return answer
            # Resume from the certificate's own scores, which are free of float32's errors.
            answer, accuracy, failures = verdict.candidate, accuracy / 2 / 4**failures, failures + 1
