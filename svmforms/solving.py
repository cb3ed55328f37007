"""Choose a solver, run it, polish its answer and certify it, going on to stronger means until there is a proof."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._util.frames import GivenSamples
from ._util.interrupts import checkpoint, ctrl_c_kept, seconds_left, time_limited
from ._util.machine import WORTH_A_THREAD, own_threads
from ._util.parameters import require_number
from .certificates.verdict import Verdict, better
from .core.box import BoxDual
from .core.candidate import Candidate
from .core.data import TrainingData
from .core.samples import Samples
from .errors import InputError, NotCertified
from .formulations.base import Formulation
from .formulations.declared import checked_problem
from .formulations.loss import loss_alone
from .formulations.variables import Variables
from .kernels.base import Kernel
from .solution import Solution, solution_of
from .solvers.active_set.polish import polish_box
from .solvers.active_set.precise import polish_precisely
from .solvers.base import Solver, Stalled, Task
from .solvers.choice import choose, fallbacks, named, scout_for, worth_retrying
from .solvers.declarative import Cvxpy
from .solvers.declarative.holding import judge_classifier
from .solvers.standard import solve_standard
from .warm_starts import start_from

if TYPE_CHECKING:
    import cvxpy as cp

USEFUL_START = 0.1  # an answer with a larger gap is no nearer to the optimum's active set than β = 0 is
LARGE_TERMS = 1e6  # α·max Kᵢᵢ, from which rounding is the likely reason for a gap
NEARLY = 1e-2  # a gap below this is worth offering as a tolerance


def solve(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike | None = None,
    *,
    kernel: Kernel | None = None,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    sample_weight: ArrayLike | None = None,
    finish: bool = True,
    time_limit: float | None = None,
    start: Solution | None = None,
) -> Solution:
    """The function f(x) = w·φ(x) + b that solves the formulation, with a proof that it does.

    Parameters
    ----------
    formulation : the problem, such as `Penalised(C=1)`.
    X : the samples: an array, a list of rows, a data frame or a sparse matrix, or whatever the kernel takes.
    y : any two labels. The one that sorts last is +1. A regression takes numbers, and a one-class problem nothing.
    kernel : `Linear()` unless given.
    solver : "auto", which tries the fastest first, or a name such as "smo" or "osqp", or a `Solver`.
    tol : the relative duality gap to prove.
    sample_weight : a weight of 2 is a repeated row, and 0 an absent one.
    finish : False leaves the solver unaided, without the polish that can supply its last digits.
    time_limit : seconds, after which the solve ends in `NotCertified`, with the best solution so far.
    start : an earlier solution to start from, as after adding rows or changing C.

    Returns
    -------
    A `Solution`, whose `certificate` is optimal.

    Raises
    ------
    Infeasible : if it is proved that no classifier meets the constraints.
    NotCertified : if there is no proof either way.
    InputError : if the data or a setting cannot be used.
    """
    if time_limit is not None:
        require_number("time_limit", time_limit, infinite=True)
    with time_limited(time_limit):
        samples = Samples.of(data_for(formulation, X, y, kernel, sample_weight))
        warm = None if start is None else start_from(start, formulation, samples)
        return solve_samples(formulation, samples, solver, tol, finish, start=warm)


def data_for(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike | None,
    kernel: Kernel | None,
    sample_weight: ArrayLike | None,
) -> TrainingData:
    """The data, with y checked as the formulation needs it."""
    return TrainingData.check(X, y, kernel, sample_weight, getattr(formulation, "learns", "classification"))


def program(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike | None = None,
    *,
    kernel: Kernel | None = None,
    sample_weight: ArrayLike | None = None,
) -> "cp.Problem":
    """The formulation's problem as plain cvxpy, in the user's own coordinates. The arguments are as for `solve`.

    Returns
    -------
    An unsolved `cvxpy.Problem`, whose value will be `solve`'s objective. Its `var_dict` has "w", "b" and "slack", or
    "alpha" for a dual problem, with an entry for each row of positive weight. With a kernel, w weighs the columns of a
    factor of K.
    """
    samples = Samples.of(data_for(formulation, X, y, kernel, sample_weight), merge=False)
    task = Task.of(formulation, samples, 1.0)
    if task.derived is None:
        task.conic_judge  # noqa: B018  (which refuses a problem that means nothing with this kernel)
    return checked_problem(task.formulation, Variables(samples, task.formulation.intercept))


class Outcome(NamedTuple):
    """What one solver came to. `own` is the verdict on its answer before any polish."""

    task: Task
    solver: str
    verdict: Verdict
    own: Verdict


def solve_samples(
    formulation: Formulation,
    samples: Samples,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    finish: bool = True,
    *,
    start: Candidate | None = None,
    patient: bool = False,
    precise: bool = True,
) -> Solution:
    """`solve`, for data that are already checked.

    `start` is a warm start, for the solvers that can use one. A `patient` solver runs to `tol` by itself, though the
    polish is there to follow. Unless `precise`, the polish stays in float64.
    """
    task = Task.of(formulation, samples, tol, finish and not patient, start)
    needs_a_box = task.derived is None and solver != "auto" and not isinstance(named(solver), Cvxpy)
    if needs_a_box and (loss := loss_alone(formulation)) is not None:
        return _by_its_loss(task, solve_samples(loss, samples, solver, tol / 4, finish, patient=patient))
    obvious = None if task.derived is None else task.derived.check(task.samples)
    chosen = choose(solver, task)
    gram = task.samples.gram  # a stored kernel is checked now, while BLAS still has its threads
    checkpoint()
    with own_threads() if len(gram) ** 2 * gram.cost > WORTH_A_THREAD else ctrl_c_kept():
        if obvious is not None:
            verdict = task.judge(obvious)
            return certified(Outcome(task, chosen.name, verdict, verdict))
        chosen, answer = _scouted(task, chosen) if solver == "auto" else (chosen, None)
        best = _attempt(task, chosen, finish, answer)
        if not best.verdict.accepted and seconds_left():
            task.require_feasible()
            for outcome in _further(best, chosen, solver == "auto", finish, finish and precise):
                if better(best.verdict, outcome.verdict) is outcome.verdict:
                    best = outcome
                if best.verdict.accepted or not seconds_left():
                    break
        return certified(best, finish, solver == "auto")


def _scouted(task: Task, chosen: Solver) -> tuple[Solver, Candidate | None]:
    """Coordinate descent and its answer, if that comes quickly. Otherwise it leaves the chosen solver a warm start."""
    if (scout := scout_for(chosen, task)) is not None:
        try:
            return scout, scout.descend(task)
        except Stalled as stall:
            task.start = stall.candidate
    return chosen, None


def _attempt(task: Task, solver: Solver, finish: bool, answer: Candidate | None = None) -> Outcome:
    answer = answer or solver.solve(task)
    verdict = own = _judged(task, answer)
    if own.accepted:  # a tiny gap can hide an error in a search's scalar, or in a w that is carried apart from α
        has_its_scalar = isinstance(task.form, BoxDual) or answer is task.searched_exactly
        is_exact = has_its_scalar and answer.w is None and own.to_rounding
        may_be_zero = finish and task.samples.gram.features is not None and own.leaves_w_open
        wanted = may_be_zero or (not is_exact and task.worth_polishing(answer, solver))
    else:
        wanted = finish
    if task.form is None and task.derived is not None:  # a vertex needs no polish, and no solver is its own
        wanted = wanted and solver.name not in ("highs", choose("auto", task).name)
    if wanted and seconds_left() and (answer := polished(task, own.candidate)) is not own.candidate:
        verdict = _judged(task, answer)
        verdict = verdict if verdict.accepted else better(own, verdict)
    return Outcome(task, solver.name, verdict, own)


def _judged(task: Task, answer: Candidate) -> Verdict:
    if task.derived is not None or answer.conic is not None:
        return task.judge(answer)
    gram = task.samples.gram
    coef = task.samples.signs * answer.alpha
    w = answer.w if gram.features is None or answer.w is not None else gram.features.T @ coef
    b = answer.b if answer.b is None or w is None else answer.b - float(gram.origin @ w)
    return judge_classifier(task, coef, w, b)


def _further(first: Outcome, chosen: Solver, auto: bool, finish: bool, precise: bool) -> Iterator[Outcome]:
    """After a failure: the same kernel through explicit features, then the other solvers, then higher precision."""
    task = first.task
    if task.derived is not None and (explicit := task.samples.gram.explicit()) is not None:
        task = Task.of(task.formulation, task.samples.with_gram(explicit), task.tol, task.will_polish)
        yield _attempt(task, chosen, finish)
    others = fallbacks(task, chosen) if auto else []
    own_first = sorted(others, key=lambda one: isinstance(one, Cvxpy) and task.samples.gram.features is None)
    quick = [one for one in own_first if task.samples.gram.features is not None or task.derived is None]
    yield from (_attempt(task, solver, finish) for solver in quick)
    if precise:
        start = first.verdict.candidate if first.verdict.error < USEFUL_START else None
        if (verdict := polish_precisely(first.task, start)) is not None:
            yield first._replace(verdict=verdict)
    yield from (_attempt(task, solver, finish) for solver in others if solver not in quick)


def polished(task: Task, answer: Candidate) -> Candidate:
    """The answer after active-set steps. Where there is no box dual, a solver that is exact or sparse stands in."""
    if task.form is None:
        return (choose("auto", task) if task.derived else Cvxpy("clarabel")).solve(task)
    try:
        return solve_standard(task, polish_box, answer, 0.0)
    except Stalled as stall:
        return stall.candidate


def _by_its_loss(task: Task, solution: Solution) -> Solution:
    """A class gave both a problem and a loss, and the loss was solved. That answer must solve the problem too."""
    samples = task.samples
    coef = samples.map.collect(solution.coef)
    verdict = judge_classifier(task, coef, solution.w, solution.b)
    stated = verdict.objective
    if verdict.accepted and abs(stated - solution.objective) <= task.tol * abs(stated):
        solution.formulation = task.formulation
        solution.variables = verdict.variables
        return solution
    there = f"has the value {stated:.10g}" if np.isfinite(verdict.certificate.primal) else "is infeasible"
    raise InputError(
        f"the problem and the loss of {task.formulation!r} differ. {solution.solver} solves the loss, whose optimum is "
        f"{solution.objective:.10g}. The problem {there} there, and its optimum is {verdict.certificate.dual:.10g}. "
        "Delete one of the two, or choose one of cvxpy's solvers, which solve the problem"
    )


def certified(outcome: Outcome, finish: bool = True, auto: bool = True) -> Solution:
    """The solution, if the verdict is that it is optimal."""
    task, solver, verdict, own = outcome
    samples = task.samples if task.derived else task.conic_judge.declaration.samples
    solution = solution_of(task.formulation, samples, verdict, solver, own)
    if verdict.accepted:
        return solution
    task.require_feasible()
    certificate = verdict.certificate
    reached = f"reached a gap of {certificate.gap:.1e} (infeasibility {certificate.feasibility:.1e})"
    advice = _advice(task, verdict, finish, auto)
    raise NotCertified(f"{solver} {reached} on {task.formulation!r}, short of tol={task.tol:g}. {advice}", solution)


def _advice(task: Task, verdict: Verdict, finish: bool, auto: bool) -> str:
    """Only what has not been tried already."""
    if not seconds_left():
        return "The time limit ran out"
    remedies = []
    if not finish:
        remedies.append("finish=True")
    if not auto:
        remedies.append('solver="auto"')
    elif not worth_retrying(task) and task.samples.gram.features is not None:
        remedies.append('solver="clarabel"')
    if np.abs(verdict.candidate.alpha).max() * task.samples.gram.diagonal.max() > LARGE_TERMS or task.derived is None:
        remedies.append("standardising the features")
    if np.abs(task.samples.targets).max() > LARGE_TERMS * np.ptp(task.samples.targets):
        remedies.append("centring the targets")
    if task.derived is not None:
        remedies.append(task.derived.softer)
    if verdict.error < NEARLY and verdict.certificate.feasibility <= verdict.certificate.gap:
        remedies.append(f"tol={10 ** np.ceil(np.log10(verdict.error or task.tol)):g}")
    return "Try " + ", or ".join(remedies)
