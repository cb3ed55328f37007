"""One fit's solves, under scikit-learn's `tol`, `max_iter` and `cache_size`, with their SMO steps counted."""

import sys
import warnings
from dataclasses import dataclass
from numbers import Integral

from sklearn.exceptions import ConvergenceWarning

from .._util.parameters import require_number
from ..certificates.certificate import Certificate
from ..core.candidate import Candidate
from ..core.samples import Samples
from ..core.tolerances import USUAL_TOL
from ..errors import InputError, NotCertified
from ..formulations.base import Formulation
from ..solution import Solution
from ..solvers.base import Task
from ..solvers.choice import smo_goes_first
from ..solvers.smo import SMO, Run
from ..solving import solve_samples

LOOSEST_GAP = USUAL_TOL  # scikit-learn's usual tol of 1e-3 bounds a KKT violation, and is a poor gap
UNLIMITED = -1  # scikit-learn's max_iter for no limit


@dataclass
class CountingSMO(SMO):
    """SMO, which leaves the number of its steps in `steps`."""

    steps: int = 0

    name = "smo"

    def solve(self, task: Task) -> Candidate:
        allowed = sys.maxsize if self.max_steps is None else self.max_steps
        run = Run(task, self.cache_mb, allowed - self.steps)
        answer = self.solve_in(task, run)
        self.steps = int(allowed - run.steps_left)
        return answer


class Effort:
    """Solves problems one by one, and keeps the steps and the certificate of each."""

    def __init__(self, tol: float, max_iter: int, cache_size: float) -> None:
        require_number("tol", tol)
        require_number("cache_size", cache_size)
        if not isinstance(max_iter, Integral) or max_iter < UNLIMITED:
            raise InputError(f"max_iter must be a whole number of 0 or more, or -1 for no limit, not {max_iter!r}")
        self.tol: float = min(tol, LOOSEST_GAP)
        self.limit: int | None = None if max_iter == UNLIMITED else int(max_iter)
        self.cache_size: float = cache_size
        self.steps: list[int] = []
        self.certificates: list[Certificate] = []

    def solve(self, formulation: Formulation, samples: Samples) -> Solution:
        """`attempt`, and `record`."""
        solution, steps = self.attempt(formulation, samples)
        self.record(steps, solution.certificate)
        return solution

    def record(self, steps: int, certificate: Certificate) -> None:
        self.steps.append(steps)
        self.certificates.append(certificate)

    def attempt(self, formulation: Formulation, samples: Samples) -> tuple[Solution, int]:
        """The optimum or, if none was proved, the best solution that was found; and the steps of SMO."""
        smo = CountingSMO(self.cache_size, self.limit)
        try:
            solution = self._certified(formulation, samples, smo)
        except NotCertified as error:
            if not isinstance(error.solution, Solution):
                raise
            solution = error.solution
        return solution, smo.steps

    def _certified(self, formulation: Formulation, samples: Samples, smo: CountingSMO) -> Solution:
        """SMO goes first if it is the fastest or its steps are limited. Unless they run out, "auto" takes over."""
        start = None
        is_unlimited = self.limit is None
        if not is_unlimited or smo_goes_first(Task.of(formulation, samples, self.tol)):
            try:
                return solve_samples(formulation, samples, smo, self.tol, finish=is_unlimited, precise=False)
            except NotCertified as error:
                if smo.steps == self.limit:
                    raise
                start = error.solution.candidate if isinstance(error.solution, Solution) else None
        return solve_samples(formulation, samples, "auto", self.tol, start=start)

    def warn_if_short(self) -> None:
        """One warning for the whole fit, with the worst gap. It opens as scikit-learn's does, so filters still work."""
        short = [max(one.gap, one.feasibility) for one in self.certificates if not one.optimal]
        if not short:
            return
        reached = f"reached a gap of {max(short):.1e}, short of {self.tol:g}, so the fit is not certified"
        if self.limit in self.steps:
            message = f"Solver terminated early (max_iter={self.limit}). It {reached}: raise max_iter, or scale X"
        else:
            message = f"The solvers {reached}: scale X, or regularise more"
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
