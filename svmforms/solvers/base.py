"""What a solver is given, and what it must do."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from .._util.caching import cached_property
from .._util.interrupts import seconds_left
from .._util.parameters import Parameters, require_number
from ..certificates.box import BoxJudge
from ..certificates.conic import ConicJudge
from ..certificates.infeasibility import LeastSlack
from ..certificates.verdict import Verdict
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.samples import DENSE_ROWS, Samples
from ..core.search import PenaltySearch, Search
from ..core.tolerances import MARGIN_TOLERANCE
from ..errors import Infeasible, InputError, Unsupported
from ..formulations.base import Formulation
from ..formulations.declared import Declaration
from ..formulations.derived import DerivedFormulation, known_dual
from ..kernels.features import FeatureKernel

QUICK_POLISH = (400, 128)  # rows and free multipliers, within which the polish takes less than our quick solvers do


@dataclass(eq=False)
class Task:
    """One problem to solve.

    Attributes
    ----------
    formulation, samples, tol : the problem, its rows, and the relative gap to reach.
    form : its standard form: a `BoxDual`, a search among them, or None if only cvxpy's solvers can take it.
    will_polish : whether the polish will take over an answer that falls short, so that there is no need to crawl.
    start : a warm start, if there is one.
    """

    formulation: Formulation
    samples: Samples
    tol: float
    will_polish: bool = True
    start: Candidate | None = None
    derived: DerivedFormulation | None = None  # what knows the problem's dual, if anything does
    searched_exactly: Candidate | None = field(default=None, init=False)  # whose scalar is right to the last digits
    _judged: tuple[Candidate, Verdict] | None = field(default=None, init=False)

    @classmethod
    def of(
        cls,
        formulation: Formulation,
        samples: Samples,
        tol: float,
        will_polish: bool = True,
        start: Candidate | None = None,
    ) -> "Task":
        """Check the settings. The formulation is copied, so that a later change to it reaches no solution."""
        if not isinstance(formulation, Formulation):
            raise InputError(f"the first argument must be a formulation, such as Penalised(C=1), not {formulation!r}")
        formulation = copy.copy(formulation)
        for name, value in vars(formulation).items():
            if isinstance(value, np.floating):  # a float32 would spread to the bounds
                setattr(formulation, name, float(value))
        formulation.validate()
        if not isinstance(formulation.intercept, bool | np.bool_):
            raise InputError(f"intercept must be True or False, not {formulation.intercept!r}")
        require_number("tol", tol)
        if samples.has_classes != (formulation.learns == "classification"):
            raise Unsupported(f"{formulation!r} is for {formulation.learns}, which is not the task here")
        known = known_dual(formulation)
        if known is None:
            return cls(formulation, samples.unmerged(), tol, will_polish)
        kernel = samples.data.kernel
        if not known.rotate and not isinstance(kernel, FeatureKernel):
            raise Unsupported(f"{formulation!r} weighs each feature, so it takes Linear() but not {kernel!r}")
        derived = known.primal_form
        return cls(formulation, derived.prepared(samples), tol, will_polish, start, derived)

    @cached_property
    def form(self) -> BoxDual | Search | None:
        return None if self.derived is None else self.derived.standard_form(self.samples)

    @property
    def program(self) -> str:
        """Whether the cvxpy problem is a linear, a quadratic or a cone program."""
        return self.derived.program if self.derived else self.conic_judge.declaration.program.kind

    @cached_property
    def box_judge(self) -> BoxJudge:
        assert self.derived is not None
        return BoxJudge(self.derived, self.samples, self.form, self.tol)

    @cached_property
    def conic_judge(self) -> ConicJudge:
        return ConicJudge(Declaration(self.formulation, self.samples), self.tol)

    def judge(self, candidate: Candidate) -> Verdict:
        """The certificate's verdict. The last is remembered, since a solver's final check is usually the answer's."""
        if self._judged is None or self._judged[0] is not candidate:
            verdict = (self.box_judge if self.derived else self.conic_judge).examine(candidate)
            if verdict.certificate.optimal and not verdict.accepted and self._has_no_interior:
                verdict = replace(verdict, accepted=True)
            self._judged = candidate, verdict
        return self._judged[1]

    def remember(self, verdict: Verdict) -> Candidate:
        """The candidate that this verdict is on, which `judge` will then not examine again."""
        self._judged = verdict.candidate, verdict
        return verdict.candidate

    def estimate(self, candidate: Candidate) -> Verdict:
        """A quicker verdict, which proves nothing: it takes the candidate's own scores on trust."""
        return self.box_judge.estimate(candidate)

    def worth_polishing(self, candidate: Candidate, solver: "Solver") -> bool:
        """Whether to polish this answer even if it is certified as it is, since that costs little beside the solve."""
        most_rows, most_free = solver.polish_within
        if not self.will_polish or self.derived is None or len(self.samples) > most_rows:
            return False
        if len(candidate.alpha) <= most_free:
            return True
        share = np.abs(candidate.alpha).reshape(-1, len(self.samples)) / self.samples.weights
        free = (share != 0) & (share < share.max(axis=1, keepdims=True) * (1 - MARGIN_TOLERANCE))
        return bool(np.count_nonzero(free) <= most_free)

    @cached_property
    def _least_slack(self) -> LeastSlack:
        return LeastSlack(self.samples, self.formulation.intercept)

    @cached_property
    def _has_no_interior(self) -> bool:
        """Whether a budget is within tol of the least that works, so that no answer can be proved to lie inside it."""
        if self.derived is None or len(self.samples) > DENSE_ROWS:
            return False
        self.require_feasible()
        try:
            self._least_slack.require(self.derived.tightened(self.tol).check_feasible)
        except Infeasible:
            return True
        return False

    def require_feasible(self) -> None:
        """Raise if no classifier meets the constraints. It may take a linear program, so ask only when in doubt."""
        if (
            self.derived is not None
            and self.derived.can_be_infeasible
            and isinstance(self.form, PenaltySearch)
            and seconds_left()
        ):
            self._least_slack.require(self.derived.check_feasible)


@dataclass
class Solver(Parameters):
    """A way to propose answers. A subclass is a dataclass of settings that defines `solve`, and perhaps `takes`."""

    # The most rows, and free multipliers, for which a certified answer is polished all the same: see `worth_polishing`.
    # With 1,500 free, the polish takes about a second.
    polish_within: ClassVar[tuple[float, float]] = (np.inf, 1500)

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def takes(self, task: Task) -> bool:
        """Whether it can be given this task at all."""
        return task.form is not None

    def cost(self, task: Task) -> float:
        """Rough nanoseconds for a task that it takes, by which "auto" chooses. Infinity leaves it for a second try."""
        return math.inf

    def solve(self, task: Task) -> Candidate:
        """The best answer found, whether or not it is good enough."""
        raise NotImplementedError


class Stalled(Exception):
    """A box solver has used up its steps."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate


# From a box, a warm start, and the relative gap to reach.
BoxSolver = Callable[[BoxDual, Candidate | None, float], Candidate]
