"""The certificate's verdict on an answer that came from outside the package."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ...certifying import certify
from ...errors import Infeasible
from ...solving import data_for, solve
from ..adapters import Returned
from ..families import Family
from ..problems import Problem
from .timing import gap_of


def gap_of_answer(problem: Problem, answer: Returned, is_alpha: bool, tol: float) -> float:
    """The least gap of any reading of the answer. It is infinite if that is no classifier, or if none is feasible."""
    formulation = problem.formulation
    vector, b = answer
    if problem.feasible is False or not np.isfinite([*vector, b]).all() or (abs(b) > tol and not formulation.intercept):
        return math.inf
    least = math.inf
    with suppress(Infeasible):
        for read, level in _readings(problem, (vector, b * formulation.intercept), is_alpha):
            alpha, w = (read, None) if is_alpha else (None, read)
            proof = certify(
                formulation, problem.X, problem.y, alpha=alpha, w=w, b=level, kernel=problem.kernel, tol=tol
            )
            least = min(least, gap_of(proof))
    return least


def _readings(problem: Problem, answer: Returned, is_alpha: bool) -> Iterator[Returned]:
    """The answer, and the same from each other convention that `verify` allows and `certify` does not know."""
    yield answer
    vector, b = answer
    family = Family.of(problem.formulation)
    if not family.is_a("Nu", "OneClass", "SVDD"):
        return
    data = data_for(problem.formulation, problem.X, problem.y, problem.kernel, None)
    if family.is_a("SVDD"):  # with R² in place of b = (R² − ‖c‖²)/2
        centre_norm2 = vector @ data.kernel(data.X) @ vector if is_alpha else vector @ vector
        if math.isfinite(centre_norm2):
            yield vector, (b - centre_norm2) / 2
    else:  # LIBSVM's α is at most 1, where the printed one is at most 1/n, or 1/(νn) for one class
        factor = len(data.y) * (vars(problem.formulation)["nu"] if family.is_a("OneClass") else 1)
        yield vector / factor, b / factor


def gap_of_denial(problem: Problem) -> float:
    """0 if the problem is as infeasible as a solver says, and otherwise infinite. With no proof, `NotCertified`."""
    if problem.feasible is not None:
        return math.inf if problem.feasible else 0.0
    try:
        solve(problem.formulation, problem.X, problem.y, kernel=problem.kernel)
    except Infeasible:
        return 0.0
    return math.inf
