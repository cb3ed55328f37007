"""Run the cases, and shrink each kind of failure."""

import inspect
import random
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from .calling import Announce, Caller, Options, Outcome
from .cases import cases
from .report import Failure, VerificationReport
from .shrinking import shrink

MOST_FAILURES = 3
FURTHER_CASES = 25  # tried after the first failure, in search of other kinds
PLAIN_CASES = 3  # the first ones, which a solver of another kind cannot pass
SAME_SUBJECT = {"sign of b": "b", "b without free rows": "b"}


def verify(
    solver: Any,
    *,
    kind: str = Options.kind,
    strict: bool = Options.strict,
    tol: float = Options.tol,
    seed: int = Options.seed,
    timeout: float = Options.timeout,
) -> VerificationReport:
    """Judge a solver of the penalised soft margin by feasibility and the KKT conditions.

    `kind` is "dual" for `solver(K, y, C) -> (alpha, b)`, "primal" for `solver(X, y, C) -> (w, b)`, or "estimator" for
    a scikit-learn estimator, which is also recognised by its `fit`. `strict` adds bad scaling, large offsets and
    large C. `tol` is how far a row's margin yf(x) may be from its condition. `timeout` is in seconds for each call.
    """
    return run_cases(solver, Options(kind, strict, tol, seed, timeout))


def assert_verified(solver: Any, **options: Any) -> None:
    """`verify` as a test: raise an AssertionError that holds the report, unless the solver passes."""
    __tracebackhide__ = True
    if not (report := verify(solver, **options)):
        raise AssertionError(report)


def run_cases(solver: Any, options: Options, announce: Announce | None = None) -> VerificationReport:
    if hasattr(solver, "fit"):
        options = replace(options, kind="estimator")
    elif options.kind == "estimator" or not callable(solver):
        wanted = "an estimator with a fit method" if options.kind == "estimator" else "a function or an estimator"
        raise InputError(f"the solver must be {wanted}, but its type is {type(solver).__name__}")
    call, found = Caller(solver, options, announce), dict[str, Outcome]()
    states = random.getstate(), np.random.get_state()
    try:
        todo = cases(int(options.seed), options.strict, options.kind == "dual")
        last, mistaken = len(todo), list[Failure]()
        while (
            call.cases < last and len(found) < MOST_FAILURES and not (call.tired or found.keys() & {"hangs", "memory"})
        ):
            call.cases += 1
            outcome = call(todo[call.cases - 1])
            if outcome.fault:
                if not found and call.cases <= PLAIN_CASES:
                    mistaken = _other_kind(solver, options)
                last = min(last, call.cases + FURTHER_CASES)
                if (subject := SAME_SUBJECT.get(outcome.fault.condition, outcome.fault.condition)) not in found:
                    found[subject] = outcome if subject == "memory" else shrink(call, outcome)
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
    if "not optimal" in found and "b" in found and found["b"].fault.condition != "sign of b":  # type: ignore[union-attr]
        del found["b"]  # a poor α brings a poor b with it
    failures = (Failure(*one.fault, options, one.case, one.answer, one.random) for one in found.values() if one.fault)
    return VerificationReport((*mistaken, *failures), call.cases, options)


def _other_kind(solver: Any, options: Options) -> list[Failure]:
    """The likeliest cause of an early failure, if the solver's first argument is named for what it is not given."""
    first = ""
    with suppress(TypeError, ValueError):  # it has no signature
        first = next(iter(inspect.signature(solver).parameters), "")
    if (options.kind, first.upper()) == ("dual", "X"):
        message = f"takes {first}, but is given the kernel matrix K"
        remedy = 'if it returns (w, b), choose the kind "primal". If it returns (alpha, b), use K in place of X @ X.T'
    elif (options.kind, first) == ("primal", "K"):
        message, remedy = "takes K, but is given the features X", 'if it returns (alpha, b), choose the kind "dual"'
    else:
        return []
    return [Failure("kind", message, f"{remedy}. The other failures may follow from this", options)]
