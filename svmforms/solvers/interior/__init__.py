"""An interior-point method for problems with few explicit features, where a step costs one p × p solve."""

from dataclasses import dataclass

from ...core.candidate import Candidate
from ..base import Solver, Stalled, Task
from ..normal_matrix import MOST_FEATURES
from ..standard import solve_standard
from .mehrotra import mehrotra

TIGHTER = 1e4  # than the gap that is asked for, so that it is plain which α belong on a bound


@dataclass
class Interior(Solver):
    """Mehrotra's predictor and corrector on the box dual. Its number of steps hardly depends on the data's scale."""

    def takes(self, task: Task) -> bool:
        features = task.samples.gram.features
        return task.form is not None and features is not None and features.shape[1] <= MOST_FEATURES

    def solve(self, task: Task) -> Candidate:
        try:
            return solve_standard(task, lambda box, _, accuracy: mehrotra(box, accuracy / TIGHTER), None, task.tol)
        except Stalled as stall:
            return stall.candidate
