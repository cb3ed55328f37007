"""Every step of a textbook method, with the two bounds that the certificate finds after it."""

import math
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._util.frames import GivenSamples
from .._util.machine import own_threads
from .._util.parameters import require_whole
from ..core.candidate import Candidate
from ..core.data import TrainingData
from ..core.samples import Samples
from ..errors import InputError, NotCertified, Unsupported
from ..formulations.base import Formulation
from ..formulations.classification.hard_margin import HardMargin
from ..formulations.classification.kernel_dual import KernelDual
from ..formulations.classification.penalised import Penalised
from ..kernels.base import Kernel
from ..solution import Solution
from ..solvers.base import Task
from ..solving import solve_samples
from .methods import METHODS, Iterate, smo

MOST_ROWS = 2000  # the whole Gram matrix is held, and each step is certified
MOST_STEPS = 20_000  # each keeps its own α, which with the most rows comes to 320 MB
CERTIFIED_TO = 1e-9  # far below `smo_trace`'s KKT tolerance, so that an unfinished step is not called optimal
LARGEST_TERM = 1e100  # C·k(x, x). Some methods try α = C, and the square of their scores must still be a float64
SHOWN_STEPS = 40  # a screenful


def trace(
    formulation: Formulation,
    X: GivenSamples,
    y: ArrayLike,
    *,
    method: str = "smo",
    kernel: Kernel | None = None,
    tol: float = 1e-6,
    steps: int = 5000,
) -> "Trace":
    """Run a textbook method until the certificate proves (primal − dual)/primal ≤ `tol`, and keep every iterate.

    Parameters
    ----------
    formulation : `Penalised`, `HardMargin` or `KernelDual`.
    X, y : the samples, and a label for each, of two classes.
    method : "smo", "admm", "interior" (the central path), "gradient" (projected gradient, or hill climbing),
        "subgradient" (Pegasos) or "frank-wolfe" (for a hard margin, Gilbert's algorithm).
    kernel : `Linear()` unless given.
    tol : the relative duality gap at which to stop.
    steps : the most steps to take.

    Returns
    -------
    A `Trace`, which prints as a table.

    Raises
    ------
    Infeasible : if there is no hard margin.
    """
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    task = _task(formulation, X, y, kernel, tol, steps)
    result = Trace(task, method)
    gram = task.samples.gram.uncentred() if method == "smo" else task.samples.gram  # SMO's b is in the user's origin
    if LARGEST_TERM < result.C * max(1.0, float(gram.diagonal.max())) < math.inf:
        raise InputError(f"C = {result.C:g} would overflow float64 here: scale the features, or trace HardMargin()")
    with own_threads(), suppress(np.linalg.LinAlgError):  # a matrix that rounding has made singular ends the trace
        for iterate in islice(METHODS[method](gram.whole(), task.samples.signs, result.C), steps):
            result.converged = result.add(iterate).certificate.optimal
            if result.converged:
                break
    if not result.steps:
        raise NotCertified(f"rounding left {method} with no first step: standardise the features, or use a smaller C")
    return result


def smo_trace(
    X: GivenSamples, y: ArrayLike, C: float = 1.0, *, kernel: Kernel | None = None, tol: float = 1e-3, steps: int = 1000
) -> "Trace":
    """SMO's `trace` of `Penalised(C)`, with SMO's own rule for stopping: no pair violates the KKT conditions by `tol`.

    Parameters
    ----------
    X, y, kernel, steps : as for `trace`.
    C : the penalty on slack. An infinite C is the hard margin.
    tol : the KKT violation at which to stop.

    Returns
    -------
    A `Trace`, which prints as a table.
    """
    task = _task(HardMargin() if math.inf == C else Penalised(C), X, y, kernel, CERTIFIED_TO, steps)
    result = Trace(task, "smo")
    for iterate in islice(smo(task.samples.gram.uncentred().whole(), task.samples.signs, C, tol), steps):
        result.add(iterate)
    result.converged = float(iterate.notes["violation"]) <= tol
    return result


def _task(
    formulation: Formulation, X: GivenSamples, y: ArrayLike, kernel: Kernel | None, tol: float, steps: int
) -> Task:
    """The problem, once it is known that the methods take it and that it has an answer."""
    require_whole("steps", steps, MOST_STEPS)
    if isinstance(formulation, Formulation) and (
        type(formulation) not in (Penalised, HardMargin, KernelDual) or not formulation.intercept
    ):
        raise Unsupported(
            f"a trace takes Penalised, HardMargin or KernelDual, with an intercept, and not {formulation!r}. "
            "For a budget or a ν, `convert` finds the Penalised with the same answer"
        )
    samples = Samples.of(TrainingData.check(X, y, kernel), merge=False)
    if len(samples) > MOST_ROWS:
        raise InputError(f"{len(samples):,} rows are too many to trace, which takes {MOST_ROWS:,}: use a sample")
    task = Task.of(formulation, samples, tol)
    if getattr(formulation, "C", math.inf) == math.inf:
        with suppress(NotCertified):  # only a proof that there is no answer is a reason not to try
            solve_samples(formulation, samples)
    return task


class Trace:
    """A method's iterates. It has a length, and steps count from 1.

    Attributes
    ----------
    method, C : the method's name, and the limit on each α, which is infinite for a hard margin.
    steps : each iterate, with its `alpha` and the method's own `notes`.
    converged : whether the last iterate met the tolerance.
    """

    def __init__(self, task: Task, method: str) -> None:
        self.method = method
        self.C = float(getattr(task.formulation, "C", math.inf))
        self.steps: list[Iterate] = []
        self.converged = False
        self._task = task
        self._lines: list[dict[str, float | str]] = []

    def __len__(self) -> int:
        return len(self.steps)

    def add(self, iterate: Iterate) -> Solution:
        """Certify one more iterate, and give it a line of the table."""
        self.steps.append(iterate)
        solution = self._certified(iterate)
        proof = solution.certificate
        line = iterate.notes | {"b": solution.b, "primal": proof.primal, "dual": proof.dual, "gap": proof.gap}
        if math.inf == self.C:
            line["infeasibility"] = proof.feasibility
        self._lines.append(line)
        return solution

    def at(self, step: int) -> Solution:
        """The classifier after this many steps. Its certificate says how far it still is from the optimum."""
        require_whole("step", step, len(self))
        return self._certified(self.steps[step - 1])

    @property
    def last(self) -> Solution:
        """The classifier after the last step."""
        return self.at(len(self))

    def table(self) -> pd.DataFrame:
        """A line for each step: the method's own columns, then `b`, the bounds `primal` and `dual`, and their `gap`."""
        return pd.DataFrame(self._lines, pd.Index(np.arange(len(self)) + 1, name="step"))

    def _certified(self, iterate: Iterate) -> Solution:
        task = self._task
        gram = task.samples.gram
        b = iterate.b
        if b is not None and gram.origin is not None:  # the certificate's features are centred
            b += gram.origin @ (gram.features.T @ (task.samples.signs * iterate.alpha))
        verdict = task.judge(Candidate(iterate.alpha, None, b))
        return Solution(task.formulation, task.samples, verdict, f"textbook {self.method}")

    def _summary(self) -> str:
        ending = "Converged in" if self.converged else "Cut short after"
        return f"{ending} {len(self):,} step{'s' * (len(self) > 1)}, at a gap of {self._lines[-1]['gap']:.1e}"

    def __repr__(self) -> str:
        return f"{self.table().to_string(max_rows=SHOWN_STEPS, float_format='{:.4g}'.format)}\n{self._summary()}"

    def _repr_html_(self) -> str:
        return f"{self.table().to_html(max_rows=SHOWN_STEPS, float_format='{:.4g}'.format)}<p>{self._summary()}</p>"
