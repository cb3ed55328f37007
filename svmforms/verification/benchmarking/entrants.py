"""Give a problem to any sort of solver, time the call, and have the certificate judge the answer."""

import inspect
import math
import random
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ..._util.arrays import Array
from ...core.data import TrainingData
from ...errors import Infeasible, InputError, NotCertified, Unsupported
from ...formulations.base import Formulation
from ...kernels.features import Linear
from ...solvers.base import Solver
from ...solving import data_for
from ..adapters import Adapter, Faulted, Returned, Submission, adapt, gives_alpha, read_answer, vector_name
from ..calling import survived
from ..command import PLACEHOLDER, Command
from ..estimators import EstimatorAdapter, Model, _fresh, _set, _settings_of
from ..families import CannotJudge, Family, Settings
from ..isolation import FIRST_POLL
from ..options import VerifierOptions
from ..problems import Problem
from ..verifier import choose_kind
from .judging import gap_of_answer, gap_of_denial
from .timing import REPEATS, Attempt, Attempter, own_attempt

GivenSolver: TypeAlias = Solver | Submission  # text is a name, such as "smo", a Python file or a command
Call = Callable[[float], tuple[Returned, float]]  # from the tolerance to an answer and its seconds

IMPLIED = {"budget": "Budget", "nu": "Nu", "C": "Penalised"}  # the formulation of a solver that takes this setting
START_UP = 60.0  # seconds that a program may take on a few rows, beyond the time limit: MATLAB's start takes tens
FEW_ROWS = 4  # of each class, in the problem on which a program's start-up is timed


def is_command(solver: object) -> bool:
    return isinstance(solver, str) and "{" in solver


@dataclass
class Entrant:
    """A solver in its own process.

    Attributes
    ----------
    mixed : whether the problems are of several formulations, so that it is to be given only those of its own.
    timeout, finish, kind, tol : as for `benchmark`.
    """

    solver: GivenSolver
    mixed: bool
    timeout: float
    finish: bool
    kind: str | None
    tol: float
    _kinds: dict[tuple[str, bool], str] = field(default_factory=dict)  # by formulation and intercept

    @property
    def is_own(self) -> bool:
        return isinstance(self.solver, Solver | str) and not is_command(self.solver)

    @property
    def takes_tolerance(self) -> bool:
        """Whether it leaves its tolerance to us. Any other solver runs at the settings that it was given."""
        if isinstance(self.solver, Solver | str):
            return self.is_own or "{tol}" in str(self.solver)
        tol = _parameters(self.solver).get("tol")
        return tol is not None and tol.default is tol.empty

    def attempter(self, problem: Problem) -> Attempter:
        """Its attempts raise `CannotJudge` if it does not take the problem, and `Faulted` if it hangs or fails."""
        data = data_for(problem.formulation, problem.X, problem.y, problem.kernel, None)
        if self.is_own:
            assert isinstance(self.solver, Solver | str)
            attempt: Attempter = partial(own_attempt, self.solver, problem.formulation, data, self.finish)
        elif list(_parameters(self.solver))[:1] == ["problem"]:
            kind = "primal" if isinstance(data.kernel, Linear) else "dual"
            attempt = partial(self._judged, partial(self._call_with_problem, problem, data, kind), problem, kind)
        else:
            kind, call = self._adapted(problem.formulation, data)
            attempt = partial(self._judged, call, problem, kind)
        return partial(self._survived, attempt, problem)

    def _survived(self, attempt: Attempter, problem: Problem, tol: float) -> Attempt:
        def call() -> Attempt:
            start = perf_counter()
            try:
                return attempt(tol)
            except Infeasible:
                return Attempt(perf_counter() - start, True, partial(gap_of_denial, problem))
            except NotCertified:
                return Attempt(perf_counter() - start, False, lambda: math.inf)
            except Unsupported as reason:
                raise CannotJudge(str(reason)) from None

        random.seed(0)
        np.random.seed(0)
        made, fault = survived(call, self.timeout, alone=True, keeps_time=is_command(self.solver))
        if fault is not None:
            raise Faulted(fault)
        assert made is not None
        return made

    def _judged(self, call: Call, problem: Problem, kind: str, tol: float) -> Attempt:
        """To return is to claim success, unless with a warning such as scikit-learn's `ConvergenceWarning`."""
        with warnings.catch_warnings(record=True, action="always") as warned:
            answer, seconds = call(tol)
        claimed = not any(one.category.__name__ == "ConvergenceWarning" for one in warned)
        return Attempt(seconds, claimed, partial(gap_of_answer, problem, answer, gives_alpha(kind), min(tol, self.tol)))

    def _at(self, tol: float) -> Submission:
        """The solver with its tolerance filled in."""
        assert not isinstance(self.solver, Solver)
        if isinstance(self.solver, str):
            return self.solver.replace("{tol}", f"{tol:.12g}")
        return partial(self.solver, tol=tol) if self.takes_tolerance and callable(self.solver) else self.solver

    def _call_with_problem(self, problem: Problem, data: TrainingData, kind: str, tol: float) -> tuple[Returned, float]:
        function = self._at(tol)
        assert callable(function)
        y = None if problem.y is None else data.targets.copy()
        given = replace(problem, X=data.X.copy(), y=y, feasible=None)  # so that it cannot change what it is judged on
        start = perf_counter()
        result = function(given)
        seconds = perf_counter() - start
        size = data.X.shape[0 if gives_alpha(kind) else 1]
        return read_answer(result, vector_name(kind), size, problem.formulation.intercept), seconds

    def _adapted(self, formulation: Formulation, data: TrainingData) -> tuple[str, Call]:
        """The kind of a solver that `verify` takes, and the way to call it on these data."""
        family = Family.of(formulation)
        settings: Settings = dict(family.values)  # type: ignore[arg-type]
        self._require_its_own(family)
        adapter = self._adapter(formulation, self.tol)
        if missing := [name for name in family.varied if name not in adapter.family.arguments]:
            raise CannotJudge(f"it does not take the {missing[0]} of {family.name}")
        key = family.name, family.intercept
        if key not in self._kinds:
            trial = VerifierOptions(timeout=self.timeout + START_UP * adapter.keeps_time)
            self._kinds[key] = choose_kind(adapter, trial, announce=lambda case: None)
        kind = self._kinds[key]
        is_linear = isinstance(data.kernel, Linear)
        if not is_linear and isinstance(adapter, _TimedEstimator) and adapter.takes_precomputed:
            kind = "dual"
        if not is_linear and kind != "dual":
            raise CannotJudge("it takes the features X, so it cannot be given a kernel")
        y = np.ones(len(data.y)) if family.learns == "one-class" else data.targets

        def matrix() -> tuple[Array, float]:
            """K or X, and the seconds that K took, which are counted since other solvers compute their own."""
            if kind != "dual":
                return data.X.toarray() if sparse.issparse(data.X) else data.X, 0.0
            start = perf_counter()
            return data.kernel(data.X), perf_counter() - start

        start_up = _start_up(adapter, kind, y, settings) if isinstance(adapter, Command) else 0.0

        def call(tol: float) -> tuple[Returned, float]:
            adapter = self._adapter(formulation, tol)
            given, kernel_seconds = matrix()
            start = perf_counter()
            answer = adapter.solve(kind, given, y, settings, self.timeout + start_up)
            seconds = perf_counter() - start
            if isinstance(adapter, Command):
                seconds = max(adapter.seconds - start_up, FIRST_POLL)
            elif isinstance(adapter, _TimedEstimator):
                seconds = adapter.fitted_at - start
            return answer, seconds + kernel_seconds

        return kind, call

    def _adapter(self, formulation: Formulation, tol: float) -> Adapter:
        if hasattr(self.solver, "fit"):
            return _TimedEstimator.of(self.solver, formulation)
        try:
            return adapt(self._at(tol), formulation, self.kind)
        except InputError as reason:  # as when a command lacks one of this formulation's settings
            raise CannotJudge(str(reason)) from None

    def _require_its_own(self, family: Family) -> None:
        """Refuse a problem that it was not written for, lest a solver of C be blamed for its answer to a budget."""
        named: Collection[str]
        if hasattr(self.solver, "fit"):
            recognised = EstimatorAdapter.of(self.solver, None).family
            own = recognised.name
            named = recognised.arguments
        else:
            named = PLACEHOLDER.findall(self.solver) if isinstance(self.solver, str) else _parameters(self.solver)
            usual = "HardMargin" if callable(self.solver) and len(set(named) - {"tol"}) == 2 else "Penalised"
            own = next((IMPLIED[name] for name in IMPLIED if name in named), usual)
        if stray := [name for name in IMPLIED if name in named and name not in family.arguments]:
            raise CannotJudge(f"it takes {stray[0]}, which {family.name} does not have")
        if self.mixed and same_problem(own) != same_problem(family.name):
            raise CannotJudge(f"among several formulations it is taken to solve {own}, and not {family.name}")


def same_problem(formulation: str) -> str:
    """One name for the penalised soft margin and its dual, which have the same answers."""
    return "Penalised" if formulation == "KernelDual" else formulation


@dataclass
class _TimedEstimator(EstimatorAdapter):
    """It notes when the fit ends, since reading w is no part of that, and gives K to those of scikit-learn's."""

    fitted_at: float = math.nan

    @property
    def takes_precomputed(self) -> bool:
        model = _fresh(self.estimator, dict(self.family.values))
        return type(model).__module__.startswith("sklearn") and "kernel" in _settings_of(model)

    def run(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> Returned:
        if kind != "dual":
            return super().run(kind, matrix, y, settings, timeout)
        model = _fresh(self.estimator, settings)
        _set(model, {name: settings[name] for name in self.family.arguments})
        model.set_params(kernel="precomputed").fit(matrix, y)
        self.fitted_at = perf_counter()
        coef = np.zeros(len(y))
        coef[model.support_] = model.dual_coef_.ravel()
        return coef * y if self.family.learns == "classification" else coef, model.intercept_[0]

    def _read(self, model: Model, X: Array) -> Returned:
        self.fitted_at = perf_counter()
        return super()._read(model, X)


def _parameters(solver: object) -> dict[str, inspect.Parameter]:
    """A function's. Any other solver has none."""
    if hasattr(solver, "fit") or not callable(solver):
        return {}
    try:
        return dict(inspect.signature(solver).parameters)
    except (TypeError, ValueError):  # compiled code need not have a signature
        return {}


def _start_up(command: Command, kind: str, y: Array, settings: Settings) -> float:
    """The seconds that a program takes on a problem with nothing in it, or 0 if it cannot solve that."""
    order = np.argsort(y, kind="stable")
    labels = y[np.concatenate([order[:FEW_ROWS], order[-FEW_ROWS:]])]
    trivial = np.eye(len(labels))  # as features or as K
    seconds = []
    for _ in range(REPEATS):
        if survived(partial(command.solve, kind, trivial, labels, settings, START_UP), START_UP, True, True)[1]:
            return 0.0
        seconds.append(command.seconds)
    return min(seconds)
