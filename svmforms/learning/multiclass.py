"""Many classes: by two-class problems, one against one or one against the rest, or by one joint problem."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._util.arrays import Array
from .._util.caching import cached_property
from .._util.machine import side_by_side
from .._util.parameters import require_number
from ..certificates.certificate import Certificate
from ..core.candidate import Candidate
from ..core.data import TrainingData
from ..core.functions import PreciseSum
from ..core.samples import Samples
from ..errors import InputError, SVMError
from ..formulations.base import Formulation, is_built_in
from ..kernels.base import Gram
from ..kernels.features import Linear
from ..solution import Solution
from ..solvers.base import Solver, Task
from ..solving import solve_samples
from ..warm_starts import start_from
from .batches import Settled, Sides, settle_small
from .joint_solving import JOINT, solve_joint
from .scoring import Collector, Functions
from .thread_safety import is_thread_safe
from .weights import Narrowed, Nonzeros

SCHEMES = ("ovo", "ovr", *JOINT)
FEWEST_THREADED_ROWS = 700  # of a problem. A smaller one is mostly Python, for which threads only wait on one another
MOST_THREADED_ROWS = 5000  # a larger one keeps every thread busy by itself, and may need a large cache


class Fitted(NamedTuple):
    """The functions, a certificate for each problem, and the two-class problems, unless there was a joint one."""

    functions: Functions
    certificates: list[Certificate]
    reduction: "Reduction | None"


@dataclass(frozen=True)
class Scheme:
    """How to fit any number of classes. `name` is one of `SCHEMES`; the rest are as for `solve`."""

    name: str
    formulation: Formulation
    solver: str | Solver
    tol: float

    def __post_init__(self) -> None:
        if self.name not in SCHEMES:
            raise InputError(f"multiclass must be one of {', '.join(SCHEMES)}, not {self.name!r}")

    def fit(self, data: TrainingData, starts: Iterable[Solution] = ()) -> Fitted:
        """Solve and certify every problem, or raise the first one's error. `starts` are for the problems, in order."""
        narrowed = Narrowed.of(data, self.formulation)
        fitted = self._fit(data, narrowed, starts)
        if fitted.functions.exceptions and narrowed.kept is not None:  # those are tied to the columns that they saw
            return self._fit(data, Narrowed(data), ())
        return fitted

    def _fit(self, data: TrainingData, narrowed: Narrowed, starts: Iterable[Solution]) -> Fitted:
        if self.name not in JOINT:
            reduction = Reduction(self, data)
            return Fitted(*reduction.solve(narrowed, iter(starts)), reduction)
        verdict, coef = solve_joint(self.name, self.formulation, narrowed.data, self.solver, self.tol)
        collector = Collector(narrowed)
        for function in verdict.functions:
            collector.add(function)
        return Fitted(collector.functions(data, False, coef), [verdict.certificate], None)


class Answer(NamedTuple):
    """As little of one problem's solution as will rebuild it. `w` is the candidate's, which is left without one."""

    candidate: Candidate
    w: Nonzeros | None
    solver: str
    unaided: bool
    gap_before_finish: float

    @classmethod
    def of(cls, solution: Solution, narrowed: Narrowed) -> "Answer":
        candidate = solution.candidate
        w = None if candidate.w is None else narrowed.widened(candidate.w)
        return cls(Candidate(candidate.alpha), w, solution.solver, solution.unaided, solution.gap_before_finish)

    def whole(self) -> Candidate:
        """The candidate with its w."""
        return self.candidate if self.w is None else replace(self.candidate, w=self.w.dense())


class _Solved(NamedTuple):
    """What a fit keeps of a problem that was solved by itself. The fields are as in `Settled`."""

    rows: Array
    coef: Array
    function: Collector
    certificate: Certificate
    answer: Answer | Solution


class Reduction:
    """The two-class problems of some data. Two classes make one problem, whichever the scheme."""

    def __init__(self, scheme: Scheme, data: TrainingData) -> None:
        self.scheme = scheme
        self.data = data
        self.pairwise = scheme.name == "ovo" or len(data.classes) == 2
        classes = range(len(data.classes))
        self.problems: list[Sides] = [*combinations(classes, 2)] if self.pairwise else [(None, one) for one in classes]
        self._gram: Gram | None = None  # only during `solve`
        self._answers: list[Settled | Answer | Solution] = []

    def _samples(self, data: TrainingData, negative: int | None, positive: int) -> Samples:
        if len(data.classes) == 2:
            return Samples.of(data)
        if negative is None:
            return Samples.of(data.derived(y=(data.y == positive) * 1, classes=np.array([False, True])))
        y = np.where(data.y == positive, 1, np.where(data.y == negative, 0, -1))
        return Samples.of(
            data.derived(y=y, weights=data.weights * (y >= 0), classes=data.classes[[negative, positive]])
        )

    def _sharing_gram(self, samples: Samples) -> Samples:
        """Against the rest, every problem has the same rows, unless it has merged some."""
        if self.pairwise or len(samples) < np.count_nonzero(self.data.weights):
            return samples
        self._gram = samples.gram if self._gram is None else self._gram
        return samples.with_gram(self._gram)

    def solve(self, narrowed: Narrowed, starts: Iterator[Solution]) -> tuple[Functions, list[Certificate]]:
        """Every problem's function and certificate. The solvers are given the `narrowed` data."""
        data = self.data
        results = self._results(narrowed, starts)
        self._gram = None
        collector = Collector(narrowed)
        for result in results:
            if isinstance(result, Settled):
                collector.add_kernel_sum(result.b)
            else:
                collector.extend(result.function)
        self._answers = [result if isinstance(result, Settled) else result.answer for result in results]

        rows = np.concatenate([result.rows for result in results])
        sides = np.array([(negative or 0, positive) for negative, positive in self.problems])
        negative, positive = sides.T.repeat([len(result.rows) for result in results], axis=1)
        columns = np.where(data.y[rows] == positive, negative, positive - 1) if self.pairwise else positive
        coef = np.zeros((len(data.y), len(data.classes) - self.pairwise))
        coef[rows, columns] = np.concatenate([result.coef for result in results])
        return collector.functions(data, self.pairwise, coef), [result.certificate for result in results]

    def _results(self, narrowed: Narrowed, starts: Iterator[Solution]) -> list[Settled | _Solved]:
        """Warm starts are taken in turn. Without them, small problems go in batches, and others side by side."""
        first = next(starts, None)
        if first is not None or len(self.problems) == 1:
            starts = starts if first is None else chain([first], starts)
            return [self._solved(narrowed, sides, next(starts, None)) for sides in self.problems]
        results: dict[Sides, Settled | _Solved] = {**self._settled(narrowed.data)}
        left = [sides for sides in self.problems if sides not in results]
        jobs = [partial(self._solved, narrowed, sides, None) for sides in left]
        solved = side_by_side(jobs) if self._gains_from_threads() else [job() for job in jobs]
        results.update(zip(left, solved, strict=True))
        return [results[sides] for sides in self.problems]

    def _settled(self, data: TrainingData) -> dict[Sides, Settled]:
        scheme = self.scheme
        require_number("tol", scheme.tol)
        return (
            settle_small(data, self.problems, scheme.formulation, scheme.tol)
            if scheme.solver in ("auto", "smo")
            else {}
        )

    def _solution(self, sides: Sides, samples: Samples, start: Candidate | None) -> Solution:
        scheme = self.scheme
        return solve_samples(scheme.formulation, samples, scheme.solver, scheme.tol, start=start)

    def _gains_from_threads(self) -> bool:
        """Whether the problems run only this package's code, and mostly outside Python, in little memory each."""
        data = self.data
        rows = len(data.y) * (2 / len(data.classes) if self.pairwise else 1)
        is_ours = is_built_in(type(self.scheme.formulation)) and isinstance(self.scheme.solver, str)
        is_light = rows <= MOST_THREADED_ROWS or (isinstance(data.kernel, Linear) and sparse.issparse(data.X))
        return rows >= FEWEST_THREADED_ROWS and is_light and is_ours and is_thread_safe(data.kernel)

    def _solved(self, narrowed: Narrowed, sides: Sides, earlier: Solution | None) -> _Solved:
        """One problem's result, or an error that names the classes."""
        scheme = self.scheme
        samples = self._sharing_gram(self._samples(narrowed.data, *sides))
        start = None if earlier is None else start_from(earlier, scheme.formulation, samples)
        try:
            solution = self._solution(sides, samples, start)
        except SVMError as error:
            labels = self.data.classes.tolist()
            negative, positive = sides
            if len(labels) > 2:
                rival = "the rest" if negative is None else repr(labels[negative])
                error.args = (f"{labels[positive]!r} against {rival}: {error}",)
            raise
        function = Collector(narrowed)
        function.add_solution(solution)
        answer = Answer.of(solution, narrowed) if _can_be_rebuilt(solution, samples) else solution
        return _Solved(solution.support, solution.coef[solution.support], function, solution.certificate, answer)

    @cached_property
    def solutions(self) -> list[Solution]:
        """Built on demand, since each has arrays as long as the whole data, and there may be thousands."""
        return list(self.rebuilt())

    def rebuilt(self) -> Iterator[Solution]:
        """Each problem's solution in turn."""
        for sides, answer in zip(self.problems, self._answers, strict=True):
            if isinstance(answer, Solution):
                yield answer
                continue
            task = Task.of(self.scheme.formulation, self._samples(self.data, *sides), self.scheme.tol)
            if isinstance(answer, Settled):
                alpha = np.bincount(task.samples.map.place[answer.rows], np.abs(answer.coef))
                answer = Answer(Candidate(alpha), None, "smo", True, answer.certificate.gap)
            solution = Solution(task.formulation, task.samples, task.judge(answer.whole()), answer.solver)
            solution.unaided = answer.unaided
            solution.gap_before_finish = answer.gap_before_finish
            yield solution


def _can_be_rebuilt(solution: Solution, samples: Samples) -> bool:
    """Whether judging its α and w again, with the usual Gram matrix, gives the same solution."""
    other_features = solution.candidate.w is not None and samples.gram.features is None
    return not (other_features or isinstance(solution.function, PreciseSum) or solution.candidate.conic)
