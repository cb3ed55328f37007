"""The whole regularisation path: the exact solution of `Penalised(C)` for every C."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Array
from .._util.caching import cached_property
from .._util.frames import GivenSamples
from .._util.machine import own_threads
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.data import TrainingData
from ..core.samples import Samples
from ..core.search import PathPoint
from ..errors import InputError, NotCertified
from ..formulations.classification.budget import Budget
from ..formulations.classification.nu import Nu
from ..formulations.classification.penalised import Penalised
from ..kernels.base import Kernel
from ..solution import Solution
from ..solvers.base import Solver, Task
from ..solvers.homotopy import Segment
from ..solvers.homotopy.scans import INSIDE, ON
from ..solving import solve_samples
from .segments import PATH_TOL, Segments

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 3000  # with a kernel, the path then has some thousands of segments, and K takes 72 MB
PLACES = np.array(["outside", "on", "inside"])


def regularisation_path(
    X: GivenSamples, y: ArrayLike, *, kernel: Kernel | None = None, sample_weight: ArrayLike | None = None
) -> "Path":
    """The solution of `Penalised(C)` for every C. The arguments are as for `solve`.

    α and w are linear in C between breakpoints, at each of which a row enters or leaves the margin.

    Returns
    -------
    A `Path`, each of whose segments has been proved optimal.
    """
    data = TrainingData.check(X, y, kernel, sample_weight)
    samples = Samples.of(data, merge=False)
    if len(samples) > MOST_ROWS:
        raise InputError(f"{len(samples):,} rows are too many for the path, which takes {MOST_ROWS:,}: solve at each C")
    return Path(replace(samples, data=replace(data, X=data.X.copy())))  # which `at` will need as it is now


class _Stored(NamedTuple):
    """A segment: where it starts, each row's place along it, and α and its slope on the rows that are free."""

    start: PathPoint
    places: Array
    alpha: Array
    slope: Array


class Path:
    """`breakpoints` holds the values of C, `events` what happens at each, and `at` gives certified solutions.

    `limit` is the C up to which it is proved, which is infinite if that is all of it.
    """

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self._segments: list[_Stored] = []
        self.limit = 0.0
        with own_threads(), suppress(NotCertified):
            for segment in Segments(samples, whole=True).walk():
                self._keep(segment)
                self.limit = segment.C + segment.length
        self._C = np.array([segment.start.C for segment in self._segments])
        self._slack = np.minimum.accumulate([segment.start.slack for segment in self._segments])

    def _keep(self, segment: Segment) -> None:
        alpha = segment.start.alpha
        places = segment.places
        if self._segments and np.array_equal(places, self._segments[-1].places):
            return
        total = float(alpha.sum())
        norm2 = segment.start.norm2(self.samples.signs)
        slack = max(0.0, total - norm2) / segment.C if segment.C else 2 * self.samples.smaller_class
        start = PathPoint(segment.C, slack if INSIDE in places else 0.0, total, norm2**0.5)
        self._segments.append(_Stored(start, places, alpha[segment.free], segment.slope.alpha[segment.free]))

    @property
    def breakpoints(self) -> Array:
        """The values of C at which the path turns, in rising order."""
        return self._C[1:]

    def at(self, *, C: float | None = None, budget: float | None = None, tol: float = PATH_TOL) -> Solution:
        """The solution of `Penalised(C)` or `Budget(budget)`, certified to `tol`. Past `limit`, it is solved anew."""
        if C is not None and budget is None:
            return solve_samples(Penalised(C), self.samples, _OnPath(self), tol)
        if budget is not None and C is None:
            return solve_samples(Budget(budget), self.samples, _OnPath(self), tol)
        raise InputError("give either C or budget")

    def _alpha(self, C: float) -> Array:
        segment = self._segments[int(self._C.searchsorted(C, "right")) - 1]
        signs = self.samples.signs
        alpha = np.where(segment.places == INSIDE, C * self.samples.weights, 0)
        alpha[segment.places == ON] = segment.alpha + (C - segment.start.C) * segment.slope
        return signs * BoxDual.hinge(self.samples, C).make_feasible(signs * alpha) + 0.0

    @cached_property
    def events(self) -> "pd.DataFrame":
        """A data frame with a line for each row that enters or leaves the margin, and where it comes from or goes."""
        import pandas as pd

        lines = []
        for last, segment in zip(self._segments, self._segments[1:], strict=False):
            for i in (last.places != segment.places).nonzero()[0]:
                before = last.places[i]
                after = segment.places[i]
                event = "enters" if after == ON else "leaves" if before == ON else "crosses"
                lines.append((segment.start.C, self.samples.map.rows[i], event, PLACES[before], PLACES[after]))
        return pd.DataFrame(lines, columns=["C", "row", "event", "from", "to"])

    def table(self) -> "pd.DataFrame":
        """A data frame with a line for each breakpoint: C, the budget and ν that match it, and the margin."""
        import pandas as pd

        lines = []
        for (start, places, *_), slack in zip(self._segments[1:], self._slack[1:], strict=True):
            margin = 1 / start.norm if start.norm else np.inf
            nu = Nu.parameter_at(start, self.samples.size)
            lines.append((start.C, slack, nu, margin, *np.bincount(places, minlength=len(PLACES))))
        return pd.DataFrame(lines, columns=["C", "budget", "nu", "margin", *PLACES])

    def __repr__(self) -> str:
        short = f"stops at C = {self.limit:.6g}, where float64 gives out"
        if not self._segments:
            return f"A path that {short}"
        span = f", from C = {self._C[1]:.6g} to {self._C[-1]:.6g}" if len(self.breakpoints) else ""
        slack = f"the total slack falls from {self._slack[0]:.6g} to {self._slack[-1]:.6g}"
        return f"A path with {len(self.breakpoints)} breakpoints{span}; {slack}" + f". It {short}" * (
            self.limit < np.inf
        )


class _OnPath(Solver):
    """It reads α off the stored segments."""

    polish_within = (0, 0)

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def name(self) -> str:
        return "path"

    def solve(self, task: Task) -> Candidate:
        path = self.path
        formulation = task.formulation
        if not path._segments:
            return Candidate(np.zeros(len(task.samples)))
        if isinstance(formulation, Budget):
            return Candidate(
                path._alpha(np.interp(-float(formulation.budget), -path._slack, path._C) or path._C[-1] or 1)
            )
        assert isinstance(formulation, Penalised)
        return Candidate(path._alpha(float(formulation.C)))
