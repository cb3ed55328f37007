"""Run the cases, mark them, and shrink each kind of failure."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np

from .adapters import Adapter, Function, Submission, adapt, gives_alpha
from .calling import Caller, CallResult
from .cases import Case
from .conditions import has_conditions
from .families import CannotJudge, GivenFormulation
from .marks import credit, groups_of
from .objective import takes_kernels
from .options import VerifierOptions
from .report import Failure, VerificationReport
from .shrinking import shrink
from .suiting import cases_for

MOST_FAILURES = 3  # more are seldom separate faults, and would bury the first
PLAIN_CASES = 3  # the first ones, which a solver of another kind cannot pass
SAME_SUBJECT = {"sign of b": "b", "b without free rows": "b"}  # conditions that are reported as one
EXPENSIVE = {"hangs", "memory"}  # conditions that cost too much to meet on every case
MOST_EXPENSIVE = 3  # of those in one group, or before any other result, after which the rest are not run

Announce = Callable[[VerificationReport, Failure], None]  # the report so far, and the call that is about to be made


class Keywords(TypedDict, total=False):
    """Those of `verify`."""

    formulation: "GivenFormulation | None"
    kind: str | None
    strict: bool
    tol: float
    gap: float | None
    seed: int
    timeout: float


def verify(
    solver: Submission,
    *,
    formulation: "GivenFormulation | None" = None,
    kind: str | None = None,
    strict: bool = VerifierOptions.strict,
    tol: float = VerifierOptions.tol,
    gap: float | None = None,
    seed: int = VerifierOptions.seed,
    timeout: float = VerifierOptions.timeout,
) -> VerificationReport:
    """Judge a solver by feasibility and the KKT conditions, on small, degenerate problems.

    For min ½‖w‖² + CΣξᵢ, those are 0 ≤ αᵢ ≤ C and Σαᵢyᵢ = 0, with yᵢf(xᵢ) ≤ 1 where αᵢ > 0 and ≥ 1 where αᵢ < C.

    Parameters
    ----------
    solver : function, estimator or str
        Anything with a `fit` method is taken as an estimator, and text as a command: "./solver {input} {output}".
    formulation : class, instance or name
        The problem, whose settings the solver takes in place of C: `solver(K, y, budget)` for `Budget`. By default it
        is an estimator's own, and otherwise `Penalised`.
    kind : {"dual", "primal", "linear-dual", "estimator"}
        "dual" is `solver(K, y, C) -> (alpha, b)`, "primal" is `solver(X, y, C) -> (w, b)`, and "linear-dual" is
        `solver(X, y, C) -> (alpha, b)`. By default it is found from the first argument's name and a trial call.
    strict : bool
        Add cases with bad scaling, large offsets and large C.
    tol : float
        How far a row's margin yf(x) may be from its condition.
    gap : float
        Judge by the objective instead, which must be within this share of the optimum. This suits stochastic methods.
    seed : int
        Chooses the drawn cases, and seeds `random` and `np.random` for each call.
    timeout : float
        Seconds for each call.

    Returns
    -------
    VerificationReport
        True if the solver passed. Otherwise it holds a `score` and each kind of failure, with the smallest input found
        for it, or else says why the solver is `unsupported`.
    """
    return run_cases(solver, VerifierOptions(kind, strict, tol, seed, timeout, formulation, gap))


def assert_verified(solver: Submission, **options: Unpack[Keywords]) -> None:
    """`verify` as a test.

    Parameters
    ----------
    solver, **options
        As for `verify`.

    Raises
    ------
    AssertionError
        With the report, unless the solver passes.
    """
    __tracebackhide__ = True
    if not (report := verify(solver, **options)):
        raise AssertionError(report)


def run_cases(solver: Submission, options: VerifierOptions, announce: Announce | None = None) -> VerificationReport:
    """`verify`, leaving the global random generators as it found them. `announce` is for a process of its own."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        return _Trial(adapt(solver, options.formulation, options.kind), options, announce).run()
    except CannotJudge as reason:
        return VerificationReport((), 0, options, unsupported=str(reason))
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def choose_kind(solver: Adapter, options: VerifierOptions, announce: Callable[[Case], None] | None = None) -> str:
    """Of the solver's possible kinds, the one that does best on a plain case whose α and w differ in length."""
    kinds = solver.kinds
    if (options.gap is not None or not has_conditions(solver.family)) and not takes_kernels(solver.family):
        kinds = tuple(kind for kind in kinds if not gives_alpha(kind))
        if not kinds:
            name = solver.family.name
            raise CannotJudge(f'α does not determine the w of {name}: give a solver(X, y, …) of the kind "primal"')
    if len(kinds) == 1:
        return kinds[0]
    linear = cases_for(solver.family, int(options.seed), options.strict, False, options.gap is not None)
    plain = next((case for case in linear if len(case.y) > case.X.shape[1] > 1), linear[0])
    merits = {}
    for kind in kinds:
        call = Caller(solver, replace(options, kind=kind), announce)
        outcome = call(plain)
        if outcome.fault is None:
            return kind
        merits[kind] = (credit(call, outcome), outcome.answer is not None)
    return max(merits, key=merits.__getitem__)


class _Trial:
    """One solver's way through the cases."""

    def __init__(self, solver: Adapter, options: VerifierOptions, announce: Announce | None) -> None:
        self.solver = solver
        self.options = replace(options, kind=solver.kinds[0])
        self.cases: tuple[Case, ...] = ()
        self.credits: dict[Case, float] = {}
        self.found: dict[str, CallResult] = {}  # the first failure on each subject
        self.hints: list[Failure] = []

        def tell(case: Case) -> None:
            assert announce is not None
            announce(self.report(), Failure("", "", "", self.options, case, None, self._code(case, True)))

        self.tell = tell if announce else None
        self.options = replace(options, kind=choose_kind(solver, options, self.tell))

    def run(self) -> VerificationReport:
        options = self.options
        kernels = options.kind == "dual"
        self.cases = cases_for(self.solver.family, int(options.seed), options.strict, kernels, options.gap is not None)
        call = Caller(self.solver, options, self.tell)
        expensive: Counter[str] = Counter()
        for number, case in enumerate(self.cases):
            if expensive.total() == number == MOST_EXPENSIVE:
                break
            if expensive[case.group] == MOST_EXPENSIVE:
                continue
            outcome = call(case)
            self.credits[case] = credit(call, outcome)
            if outcome.fault is None:
                continue
            condition = outcome.fault.condition
            expensive[case.group] += condition in EXPENSIVE
            if not self.found and number < PLAIN_CASES:
                self.hints = _other_kind(self.solver, options)
            self.found.setdefault(SAME_SUBJECT.get(condition, condition), outcome)
        for subject in self._subjects():
            if subject != "memory":
                self.found[subject] = shrink(call, self.found[subject])
        return self.report()

    def _subjects(self) -> list[str]:
        """Those worth reporting. A poor α brings a poor b with it, and a hang is shown since it costs other cases."""
        subjects = list(self.found)
        if "not optimal" in subjects and "b" in subjects[subjects.index("not optimal") :]:
            fault = self.found["b"].fault
            if fault and fault.condition != "sign of b":
                subjects.remove("b")
        return [subject for place, subject in enumerate(subjects) if place < MOST_FAILURES or subject in EXPENSIVE]

    def _code(self, case: Case, used_random: bool) -> str:
        assert self.options.kind is not None
        return self.solver.code(self.options.kind, case, self.options.seed if used_random else None)

    def report(self) -> VerificationReport:
        failures = list(self.hints)
        for subject in self._subjects():
            case, fault, answer, used_random = self.found[subject]
            assert fault
            failures.append(Failure(*fault, self.options, case, answer, self._code(case, used_random)))
        groups = groups_of(self.cases, self.credits)
        return VerificationReport(tuple(failures), len(self.credits), self.options, groups, family=self.solver.family)


def _other_kind(solver: Adapter, options: VerifierOptions) -> list[Failure]:
    """The likeliest cause of an early failure, if the solver's first argument is named for what it is not given."""
    if not isinstance(solver, Function) or len(solver.kinds) > 1:
        return []
    if (options.kind, solver.first.upper()) == ("dual", "X"):
        message = f"takes {solver.first}, but is given the kernel matrix K"
        remedy = 'choose the kind "primal" if it returns (w, b), and "linear-dual" if it returns (alpha, b)'
    elif options.kind != "dual" and solver.first == "K":
        message = "takes K, but is given the features X"
        remedy = 'if it returns (alpha, b), choose the kind "dual"'
    else:
        return []
    return [Failure("kind", message, f"{remedy}. The other failures may follow from this", options)]
